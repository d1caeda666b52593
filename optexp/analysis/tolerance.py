"""The error budget: how strong each error may be before it costs a given accuracy."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optexp.analysis.error_sources import BY_NAME, SOURCES, Levels, Source, overrides, with_prerequisites
from optexp.config.composer import Composer
from optexp.experiment.schema import Config
from optexp.runs.loaded import LoadedRun
from optexp.support.console import say
from optexp.support.errors import BadInput

FIRST_DEVICE = 2000  # past any that `evaluate` uses, so that it can check the budget on fresh ones
LEAST_IMAGES_PER_DEVICE = 500
LEAST_DEVICES = 5
CLEAR_MARGIN = 4  # standard errors
SCALES = (0.02, 0.05, 0.08, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.7, 1.0)


class Point(NamedTuple):
    level: float
    drop: float
    error: float  # the drop's standard error
    overrides: list[str]


@dataclass(frozen=True)
class Curve:
    points: list[Point]  # from mild to severe
    tolerated: Point | None
    is_reached: bool


@dataclass(frozen=True)
class Budget:
    accuracy: float
    allowed_drop: float
    devices: int
    curves: dict[Source, Curve]
    together: Curve
    together_levels: Levels


class Trials:
    """Measures what a change of hardware costs. Each device sees its own share of the validation images."""

    def __init__(self, run: LoadedRun, allowed_drop: float, devices: int) -> None:
        self._run, self._allowed_drop, self._composer = run, allowed_drop, Composer()
        count = len(run.dataset.validation.labels)
        each = min(max(count // devices, LEAST_IMAGES_PER_DEVICE), count)
        self._shares = np.resize(np.random.default_rng(0).permutation(count), (devices, each))
        self.baseline = list(self._accuracies(run))

    def config(self, levels: Levels) -> Config:
        (edits,) = self._composer.expand(overrides(levels, self._run.optical_stages))
        return self._composer.compose(edits, self._run.config)

    def search(self, ladder: Sequence[float], levels_at: Callable[[float], Levels]) -> Curve:
        """Bisect for the most severe rung whose drop, plus its standard error, is allowed."""
        points: dict[int, Point] = {}
        passed, failed = -1, len(ladder)
        while failed - passed > 1:
            rung = (passed + failed) // 2
            point = points[rung] = self._measure(ladder[rung], levels_at(ladder[rung]))
            passed, failed = (rung, failed) if point.drop + point.error <= self._allowed_drop else (passed, rung)
        return Curve([points[rung] for rung in sorted(points)], points.get(passed), failed < len(ladder))

    def _measure(self, level: float, levels: Levels) -> Point:
        drops: list[float] = []
        for n, accuracy in enumerate(self._accuracies(self._run.with_layers(self.config(levels).layers))):
            drops.append(self.baseline[n] - accuracy)
            drop, error = np.mean(drops), np.std(drops) / math.sqrt(max(n, 1))
            margin = CLEAR_MARGIN * error
            if len(drops) >= LEAST_DEVICES and not self._allowed_drop / 2 - margin < drop < self._allowed_drop + margin:
                break
        return Point(level, float(drop), float(error), overrides(levels, self._run.optical_stages))

    def _accuracies(self, run: LoadedRun) -> Iterator[float]:
        """Device by device, so that the caller may stop early."""
        classifier, validation = run.classifier(), run.dataset.validation
        if run.config.is_noisy or len(validation.labels) > self._shares[:LEAST_DEVICES].size:
            for n, share in enumerate(self._shares):
                yield classifier.accuracy(validation.take(share), FIRST_DEVICE + n)
        else:  # the devices are alike and their shares overlap, so each image is classified once
            is_right = classifier.probabilities(validation.images).argmax(axis=1) == validation.labels
            yield from is_right[self._shares].mean(axis=1).tolist()


def error_budget(run: LoadedRun, allowed_drop: float, devices: int) -> Budget:
    run.require_optics()
    trials = Trials(run, allowed_drop, devices)
    sources = [source for source in SOURCES if source.stages(run.optical_stages)]
    curves = {}
    for number, source in enumerate(sources, start=1):
        say(f"[{number}/{len(sources) + 1}] {source.label}")
        curves[source] = _curve(trials, source, run.config)
    say(f"[{len(sources) + 1}/{len(sources) + 1}] all together")
    limits = {source.name: curve.tolerated.level for source, curve in curves.items() if curve.tolerated}
    together = trials.search(SCALES, lambda scale: _eased(limits, scale, run.config))
    levels = _eased(limits, together.tolerated.level, run.config) if together.tolerated else {}
    return Budget(float(np.mean(trials.baseline)), allowed_drop, devices, curves, together, levels)


def _curve(trials: Trials, source: Source, config: Config) -> Curve:
    def is_possible(level: float) -> bool:
        try:
            return bool(trials.config(with_prerequisites(source, level, config)))
        except BadInput:  # such as one bit for signed light
            return False

    ladder = source.ladder if is_possible(source.ladder[-1]) else source.ladder[:-1]
    return trials.search(ladder, lambda level: with_prerequisites(source, level, config))


def _eased(limits: Levels, scale: float, config: Config) -> Levels:
    levels = {name: BY_NAME[name].eased(level, scale) for name, level in limits.items()}
    if "read_noise_e" in levels:  # keep its share of full scale
        own = [layer.noise.photons for layer in config.layers.values() if layer.noise.photons]
        measured_at = with_prerequisites(BY_NAME["read_noise_e"], 0, config).get("photons") or min(own)
        photons = levels.setdefault("photons", measured_at)
        levels["read_noise_e"] = float(f"{levels['read_noise_e'] * min(photons / measured_at, 1):.3g}")
    return levels
