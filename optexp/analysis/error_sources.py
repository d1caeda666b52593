"""The panel limits and noise sources of an error budget, each with a ladder of levels from mild to severe."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from optexp.experiment.schema import Stage
from optexp.experiment.settings import NOT_IN_A_HOLOGRAM
from optexp.optics.settings import SLM
from optexp.support.errors import not_among

ROUND_NUMBERS = [round(m * 10.0**e, 7) for e in range(-5, 6) for m in (1, 1.5, 2, 3, 5, 7)]
MOST_BITS = 16


def _ladder(mild: float, severe: float) -> tuple[float, ...]:
    rungs = [rung for rung in ROUND_NUMBERS if min(mild, severe) <= rung <= max(mild, severe)]
    return tuple(sorted(rungs, reverse=mild > severe))


def rounded(level: float) -> float:
    """To the three digits that a datasheet would give."""
    return float(f"{level:.3g}")


@dataclass(frozen=True)
class Source:
    """One setting of a layer's `slm` or `noise`, under that setting's name."""

    name: str
    label: str
    unit: str
    ladder: tuple[float, ...]
    ideal: float = 0.0
    exponent: float = 1.0  # how its distance from the ideal grows with the field error that it causes
    suits: Callable[[SLM], bool] = lambda slm: True
    seldom_matters: bool = False

    @property
    def group(self) -> str:
        return "slm" if self.name in SLM.model_fields else "noise"

    @property
    def counts_bits(self) -> bool:
        return self.unit == "bits"

    @property
    def is_severe_when_low(self) -> bool:
        return self.ladder[0] > self.ladder[-1]

    def acts_on(self, stage: Stage) -> bool:
        """Whether a change of its level changes this layer."""
        return self.suits(stage.layer.slm) and self.name not in stage.layer.noise_without_effect(stage.channels)

    def needs_new_holograms(self, stage: Stage) -> bool:
        """Whether `evaluate` would fit this layer again for another level."""
        return stage.layer.is_tiled and self.group == "slm" and self.name not in NOT_IN_A_HOLOGRAM

    def can_be_tried_on(self, stage: Stage) -> bool:
        return self.acts_on(stage) and not self.needs_new_holograms(stage)

    def own_level(self, stage: Stage) -> float | None:
        """The level that the layer has, from its settings or its rig; None if it is free of this source."""
        return getattr(stage.layout.optics, self.group).changed().get(self.name)

    def between(self, start: float, end: float, share: float) -> float:
        """The level whose field error lies this share of the way from that of `start` to that of `end`."""
        error = (1 - share) * self._field_error(start) + share * self._field_error(end)
        low, high = sorted((start, end))
        return min(max(self._level_causing(error), low), high)

    def _field_error(self, level: float) -> float:
        if self.counts_bits:
            return 2.0**-level
        distance = level if math.isinf(self.ideal) else abs(level - self.ideal)
        return distance ** (1 / self.exponent)

    def _level_causing(self, field_error: float) -> float:
        if self.counts_bits:
            return min(math.ceil(-math.log2(field_error)), MOST_BITS)
        distance = field_error**self.exponent
        is_below_ideal = self.is_severe_when_low and math.isfinite(self.ideal)
        return rounded(self.ideal - distance if is_below_ideal else distance)

    def with_unit(self, text: str) -> str:
        return f"{text} {self.unit}".strip()


BITS = (12, 10, 8, 7, 6, 5, 4, 3, 2, 1)
STROKES_RAD = (12, 10, 9, 8, 7, *(halves / 2 for halves in range(13, 0, -1)))
FILL_FACTORS = (0.98, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.1)
SOURCES = (
    Source("bits", "SLM bit depth", "bits", BITS, ideal=math.inf, suits=lambda slm: not slm.is_binary),
    Source(
        "phase_range_rad",
        "phase stroke",
        "rad",
        STROKES_RAD,
        ideal=2 * math.pi,
        exponent=2 / 3,
        suits=lambda slm: slm.modulation.is_phase_only and not slm.lut,
    ),
    Source("crosstalk_px", "crosstalk σ", "px", (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, *_ladder(1, 5))),
    Source("fill_factor", "fill factor", "", FILL_FACTORS, ideal=1.0, seldom_matters=True),
    Source("zero_order", "zero order", "of the field", (*_ladder(0.01, 0.7), 0.9)),
    Source("input_bits", "input SLM bit depth", "bits", BITS, ideal=math.inf),
    Source("phase_error_rad", "pixel phase error σ", "rad", _ladder(0.02, 3)),
    Source("amplitude_error", "pixel amplitude error σ", "", _ladder(0.02, 3)),
    Source("phase_gain_error", "phase slope error σ", "", _ladder(0.005, 1)),
    Source("crosstalk_error", "relative crosstalk error σ", "", _ladder(0.01, 1)),
    Source("channel_phase_rad", "channel phase σ", "rad", _ladder(0.02, 3)),
    Source("shift_px", "filter shift", "px", _ladder(0.02, 20)),
    Source("defocus_rad", "defocus", "rad", _ladder(0.05, 20)),
    Source("aberration_rad", "aberration rms", "rad", _ladder(0.02, 3)),
    Source("scale_error", "scale error σ", "", _ladder(0.00005, 0.01)),
    Source("rotation_rad", "rotation σ", "rad", _ladder(0.00005, 0.01)),
    Source("beam_falloff", "beam falloff", "of the field", (*_ladder(0.03, 0.7), 0.9)),
    Source("flicker_rad", "flicker σ", "rad", _ladder(0.02, 3)),
    Source("speckle", "speckle", "of the power", _ladder(0.002, 1), exponent=2),
    Source("speckle_grain_px", "speckle grain", "px", _ladder(1, 20)),
    Source("photons", "light at full scale", "photons", _ladder(100_000, 0.1), ideal=math.inf, exponent=-2),
    Source("read_noise_e", "read noise", "e⁻", _ladder(1, 5000)),
    Source("camera_bits", "camera bit depth", "bits", BITS, ideal=math.inf),
)
BY_NAME = {source.name: source for source in SOURCES}


def sources_named(names: Sequence[str]) -> list[Source]:
    """In the table's order, or BadInput."""
    for name in names:
        if name not in BY_NAME:
            raise not_among("source", name, BY_NAME)
    return [source for source in SOURCES if source.name in names]
