"""Timing cases in turns, so that a change in the machine's speed falls on all alike."""

import random
import statistics
import time
from collections.abc import Callable

from optexp.support.console import progress_bars

TURN_S = 0.2
Turn = Callable[[], list[float]]  # gives some times, in ms


def timed(call: Callable[[], object]) -> Turn:
    """`call` must wait for its result. Its first two calls, which trace it and fill the allocator, are made here."""
    call()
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
    order = random.Random(0)  # a case slows the one after it, so none may always follow the same one
    with progress_bars() as bars:
        for _ in bars.track(range(rounds), description="timing"):
            for name in order.sample(list(turns), len(turns)):
                times_ms[name] += turns[name]()
    return {name: statistics.median(times) for name, times in times_ms.items()}
