"""Finding the farthest level on a ladder whose cost is allowed, in few trials."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from optexp.analysis.dials import Changes, as_overrides, with_prerequisites
from optexp.analysis.sampling import Estimate
from optexp.analysis.trials import Trials
from optexp.config.composer import Composer
from optexp.experiment.checks import require_buildable
from optexp.experiment.schema import Config
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput

NEAR_RATIO = 4  # a cost within this factor of the allowed one puts the limit about one rung away


class Point(NamedTuple):
    """One level that was tried."""

    level: float
    drop: Estimate
    changes: Changes


@dataclass(frozen=True)
class Side:
    """The levels that were tried in one direction from the run's own, nearest first."""

    points: list[Point]
    limit: Point | None  # the farthest that is allowed
    is_reached: bool  # whether a farther one costs too much


class Search:
    """Tries only levels that `evaluate` would take. Several threads may use it at once."""

    def __init__(self, run: LoadedRun, trials: Trials) -> None:
        self._run, self._trials = run, trials
        self._composer, self._composing = Composer(), threading.Lock()

    def side(
        self, ladder: Sequence[float], changes_at: Callable[[float], Changes], farthest_first: bool = False
    ) -> Side:
        """Bisect the ladder. Where even its far end is likely to be allowed, one trial can show it."""
        undecided, limit, is_reached = list(ladder), None, False
        points: list[Point] = []
        while len(undecided) > (self._trials.effort.untried_rungs if limit else 0):
            rung = self._next_rung(len(undecided), points, farthest_first)
            changes = with_prerequisites(changes_at(undecided[rung]), self._run.optical_stages)
            try:
                config = self._config(changes)
            except BadInput:  # such as one bit for signed light, or a panel that would make light
                del undecided[rung]
                continue
            points.append(Point(undecided[rung], self._trials.drop(config), changes))
            if self._trials.allows(points[-1].drop):
                limit, undecided = points[-1], undecided[rung + 1 :]
            else:
                is_reached, undecided = True, undecided[:rung]
        return Side(sorted(points, key=lambda point: ladder.index(point.level)), limit, is_reached)

    def _next_rung(self, rungs: int, points: list[Point], farthest_first: bool) -> int:
        middle, last = (rungs - 1) // 2, rungs - 1
        if not points:
            return last if farthest_first else middle
        near = [point for point in points if 1 / NEAR_RATIO < point.drop.value / self._trials.allowed_drop < NEAR_RATIO]
        if near == points[-1:]:  # only once, or a flat curve would be walked rung by rung
            return 0 if self._trials.allows(points[-1].drop) else last
        return middle

    def _config(self, changes: Changes) -> Config:
        """From the very overrides that are reported, and checked as `evaluate` checks them."""
        with self._composing:
            (edits,) = self._composer.expand(as_overrides(changes))
            config = self._composer.compose(edits, self._run.config)
        require_buildable(config, self._run.dataset, known=self._run.config)
        return config
