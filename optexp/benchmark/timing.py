"""Timing cases in turns, so that a change in the machine's speed falls on all alike."""

import statistics
import time
from collections.abc import Callable

from optexp.support.console import progress_bars

TURN_S = 0.2
Turn = Callable[[], list[float]]  # gives some times, in ms


def timed(call: Callable[[], object]) -> Turn:
    """`call` must wait for its result. Its first call, which traces it, is made here."""
    call()

    def turn() -> list[float]:
        times_ms: list[float] = []
        while sum(times_ms) < 1e3 * TURN_S:
            start = time.perf_counter()
            call()
            times_ms.append(1e3 * (time.perf_counter() - start))
        return times_ms

    return turn


def medians_ms(turns: dict[str, Turn], rounds: int) -> dict[str, float]:
    """Of all the times that each case gave in its turns."""
    times_ms: dict[str, list[float]] = {name: [] for name in turns}
    with progress_bars() as bars:
        for _ in bars.track(range(rounds), description="timing"):
            for name, turn in turns.items():
                times_ms[name] += turn()
    return {name: statistics.median(times) for name, times in times_ms.items()}
