"""The panel limits and noise sources of an error budget, each with a ladder of levels from mild to severe."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from optexp.experiment.schema import Config, Stage
from optexp.experiment.settings import Layer
from optexp.optics.settings import SLM

ROUND_NUMBERS = [round(m * 10.0**e, 6) for e in range(-3, 6) for m in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)]
READ_NOISE_PHOTONS = 1000.0  # read noise needs a full scale to be counted against

Levels = dict[str, float]


def _ladder(mild: float, severe: float) -> tuple[float, ...]:
    rungs = [rung for rung in ROUND_NUMBERS if min(mild, severe) <= rung <= max(mild, severe)]
    return tuple(sorted(rungs, reverse=mild > severe))


@dataclass(frozen=True)
class Source:
    name: str
    label: str
    unit: str
    ladder: tuple[float, ...]
    ideal: float = 0.0
    exponent: float = 1.0  # how its distance from the ideal grows with the field error that it causes
    suits: Callable[[Layer], bool] = lambda layer: True

    @property
    def group(self) -> str:
        return "slm" if self.name in SLM.model_fields else "noise"

    @property
    def more_is_better(self) -> bool:
        return self.ladder[0] > self.ladder[-1]

    def eased(self, level: float, scale: float) -> float:
        """The level at which this source causes `scale` times the error."""
        if self.name.endswith("bits"):
            return min(level + math.ceil(-math.log2(scale)), 16)
        return float(f"{self.ideal + (level - self.ideal) * scale**self.exponent:.3g}")

    def is_milder(self, level: float, than: float | None) -> bool:
        return than is not None and (level > than if self.more_is_better else level < than)

    def stages(self, stages: list[Stage]) -> list[Stage]:
        """Where it has an effect."""
        return [
            stage
            for stage in stages
            if self.suits(stage.layer) and self.name not in stage.layer.noise_without_effect(stage.channels)
        ]

    def requirement(self, level: float) -> str:
        return f"{'≥' if self.more_is_better else '≤'} {level:g} {self.unit}".strip()


BITS = (8, 7, 6, 5, 4, 3, 2, 1)
SOURCES = (
    Source("bits", "SLM bit depth", "bits", BITS, suits=lambda layer: not layer.slm.is_binary),
    Source(
        "phase_range_rad",
        "phase stroke",
        "rad",
        tuple(quarters / 4 for quarters in range(25, 1, -1)),
        ideal=2 * math.pi,
        exponent=2 / 3,
        suits=lambda layer: layer.slm.modulation.is_phase_only and not layer.slm.lut,
    ),
    Source("crosstalk_px", "crosstalk σ", "px", _ladder(0.1, 10)),
    Source("fill_factor", "fill factor", "", (0.98, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.1), ideal=1.0),
    Source("zero_order", "zero order", "of the field", _ladder(0.01, 1)),
    Source("input_bits", "input SLM bit depth", "bits", BITS),
    Source("phase_error_rad", "pixel phase error σ", "rad", _ladder(0.02, 3)),
    Source("amplitude_error", "pixel amplitude error σ", "", _ladder(0.02, 3)),
    Source("phase_gain_error", "phase slope error σ", "", _ladder(0.005, 1)),
    Source("channel_phase_rad", "channel phase σ", "rad", _ladder(0.02, 3)),
    Source("shift_px", "filter shift", "px", _ladder(0.02, 20)),
    Source("defocus_rad", "defocus", "rad", _ladder(0.05, 20)),
    Source("flicker_rad", "flicker σ", "rad", _ladder(0.02, 3)),
    Source("speckle", "speckle", "of the power", _ladder(0.002, 1), exponent=2),
    Source("speckle_grain_px", "speckle grain", "px", _ladder(1, 20)),
    Source("photons", "light at full scale", "photons", _ladder(50_000, 0.1), exponent=-2),
    Source("read_noise_e", "read noise", "e⁻", _ladder(1, 5000)),
    Source("camera_bits", "camera bit depth", "bits", (12, 10, *BITS)),
)
BY_NAME = {source.name: source for source in SOURCES}


def overrides(levels: Levels, stages: list[Stage]) -> list[str]:
    """The arguments with which `optexp evaluate` sets these levels. None eases what the run already has."""
    texts = []
    for name, level in levels.items():
        source = BY_NAME[name]
        targets = [
            stage.name
            for stage in source.stages(stages)
            if not source.is_milder(level, getattr(getattr(stage.layer, source.group), name))
        ]
        targets = ["optical"] if len(targets) == len(stages) else targets
        texts += [f"{target}.{source.group}.{name}={level:g}" for target in targets]
    return texts


def with_prerequisites(source: Source, level: float, config: Config) -> Levels:
    """One source at a level, with what it needs in order to act."""
    lacks_photons = any(layer.is_optical and not layer.noise.photons for layer in config.layers.values())
    needed = {"photons": READ_NOISE_PHOTONS} if source.name == "read_noise_e" and lacks_photons else {}
    return needed | {source.name: level}
