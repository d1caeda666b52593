"""The error budget: how far each error may be from the run's own level before it costs a given accuracy."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from optexp.analysis.dials import Dial, all_together, dials_of
from optexp.analysis.error_sources import Source
from optexp.analysis.sampling import Estimate
from optexp.analysis.search import Search, Side
from optexp.analysis.trials import Effort, Trials, effort_for, has_tiled_layer
from optexp.runs.loaded import LoadedRun
from optexp.support.console import say

THREADS = 3  # tracing a network keeps only one core busy, so other trials compute meanwhile
TOGETHER_FACTORS = (0.1, 0.25, 0.5, 0.7, 1.0, 1.4, 2.0)  # on 1/√n, the share at which n independent errors cost as one


class Window(NamedTuple):
    """Both directions of one dial."""

    milder: Side
    severe: Side


@dataclass(frozen=True)
class Budget:
    """All that `tolerance` measured."""

    accuracy: Estimate
    allowed_drop: float
    windows: dict[Dial, Window]
    together: Side | None  # None with fewer than two limits to put together
    keeps_holograms: bool


def error_budget(run: LoadedRun, allowed_drop: float, devices: int | None, sources: Sequence[Source]) -> Budget:
    """For these sources, or else for all that act on the run."""
    run.require_optics()
    stages = run.optical_stages
    dials = dials_of(stages, sources)
    say("Measuring the run's own hardware")
    trials = Trials(run, allowed_drop, effort_for(run.config, devices))
    search, windows = Search(run, trials), {}
    with ThreadPoolExecutor(THREADS) as pool, closing(trials):
        found = pool.map(partial(_window, search, trials.effort), dials)
        for number, dial in enumerate(dials, start=1):
            say(f"[{number}/{len(dials)}] {dial.label}")
            windows[dial] = next(found)
        limits = {dial: window.severe.limit.level for dial, window in windows.items() if window.severe.limit}
        together = None
        if len(limits) > 1:
            say("All together")
            shares = {min(round(factor / math.sqrt(len(limits)), 2), 1.0) for factor in TOGETHER_FACTORS}
            together = search.side(sorted(shares), lambda share: all_together(limits, share, stages))
    return Budget(trials.accuracy, allowed_drop, windows, together, has_tiled_layer(run.config))


def _window(search: Search, effort: Effort, dial: Dial) -> Window:
    milder_levels = dial.milder_levels() if effort.tries_less_noise or dial.source.group == "slm" else []
    return Window(
        milder=search.side(milder_levels, dial.set_to, farthest_first=True),
        severe=search.side(dial.severe_levels(), dial.set_to, farthest_first=dial.source.seldom_matters),
    )
