"""Where each error source stands on a run's hardware, the levels to either side, and the overrides that set them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from optexp.analysis.error_sources import BY_NAME, SOURCES, Source, rounded
from optexp.experiment.schema import Stage
from optexp.support.errors import BadInput

READ_NOISE_PHOTONS = 1000.0  # read noise needs a full scale to be counted against
NEAR_FACTORS = (0.8, 0.9, 0.95, 0.98, 1.02, 1.05, 1.1, 1.2)  # a network may need its panel's figure to a few percent

HOW_TO_TRY_A_PANEL = (
    "A tiled layer keeps its fitted holograms, so its filter panel's limits are not tried. To try one, let `evaluate` "
    "fit them again, as in `optexp evaluate RUN optical.slm.fill_factor=0.8`."
)

Changes = dict[str, dict[str, float]]  # for each layer's name, the level of each source


@dataclass(frozen=True)
class Dial:
    """One source, on the layers that have it at the same level."""

    source: Source
    layers: tuple[str, ...]
    own_level: float | None  # None where the run is free of it
    is_partial: bool  # whether it acts on other layers too

    @property
    def label(self) -> str:
        return f"{self.source.label}, {' '.join(self.layers)}" if self.is_partial else self.source.label

    @property
    def start(self) -> float:
        return self.source.ideal if self.own_level is None else self.own_level

    def severe_levels(self) -> list[float]:
        """Outwards from the run's own level, to a worse device."""
        return self._levels(are_lower=self.source.is_severe_when_low)

    def milder_levels(self) -> list[float]:
        """Outwards to a better device, which a network that has learned to need its own level may not stand."""
        return [] if self.own_level is None else self._levels(are_lower=not self.source.is_severe_when_low)

    def _levels(self, are_lower: bool) -> list[float]:
        source, levels = self.source, set(self.source.ladder)
        if source.ideal in (0, 1):
            levels.add(source.ideal)
        if self.own_level is not None and source.group == "slm" and not source.counts_bits:
            levels |= {rounded(self.own_level * factor) for factor in NEAR_FACTORS}
        beyond = [level for level in levels if level != self.start and (level < self.start) == are_lower]
        return sorted(beyond, reverse=are_lower)

    def set_to(self, level: float) -> Changes:
        return {layer: {self.source.name: level} for layer in self.layers}


def dials_of(stages: list[Stage], wanted: Sequence[Source]) -> list[Dial]:
    """For the wanted sources, or else for all that act on these layers."""
    dials = []
    for source in wanted or SOURCES:
        layers_at = defaultdict(list)
        for stage in filter(source.can_be_tried_on, stages):
            layers_at[source.own_level(stage)].append(stage.name)
        if wanted and not layers_at:
            raise _cannot_try(source, stages)
        acted_on = sum(map(source.acts_on, stages))
        dials += [Dial(source, tuple(layers), level, len(layers) < acted_on) for level, layers in layers_at.items()]
    return dials


def _cannot_try(source: Source, stages: list[Stage]) -> BadInput:
    if any(map(source.acts_on, stages)):
        return BadInput(f"--sources {source.name}: {HOW_TO_TRY_A_PANEL}")
    others = [other.name for other in SOURCES if any(map(other.can_be_tried_on, stages))]
    return BadInput(f"--sources: {source.name} has no effect on this run. Choices: {', '.join(others)}")


def all_together(limits: dict[Dial, float], share: float, stages: list[Stage]) -> Changes:
    """Every dial turned this share of the way from the run's own level to its limit."""
    changes: Changes = {stage.name: {} for stage in stages}
    for dial, limit in limits.items():
        for layer in dial.layers:
            changes[layer][dial.source.name] = dial.source.between(dial.start, limit, share)
    for stage in stages:
        levels, noise = changes[stage.name], stage.layer.noise
        if "read_noise_e" in levels:  # with less light than its limit was found at, it keeps its share of full scale
            dimming = min(levels.get("photons", math.inf) / (noise.photons or READ_NOISE_PHOTONS), 1)
            levels["read_noise_e"] = max(rounded(levels["read_noise_e"] * dimming), noise.read_noise_e)
    return changes


def with_prerequisites(changes: Changes, stages: list[Stage]) -> Changes:
    """With what those levels need: a full scale for read noise, and light for the zero order to take."""
    complete = {}
    for stage in stages:
        levels = dict(changes.get(stage.name, {}))
        if "read_noise_e" in levels and not stage.layer.noise.photons:
            levels.setdefault("photons", READ_NOISE_PHOTONS)
        if "zero_order" in levels:
            most_fill = round(1 - levels["zero_order"], 6)
            if levels.get("fill_factor", stage.layer.slm.fill_factor) > most_fill:
                levels["fill_factor"] = most_fill
        complete[stage.name] = levels
    return complete


def as_overrides(changes: Changes) -> list[str]:
    """The arguments with which `optexp evaluate` makes these changes, which must name every optical layer."""
    layers_of = defaultdict(list)
    for layer, levels in changes.items():
        for name, level in levels.items():
            layers_of[f"{BY_NAME[name].group}.{name}={level:g}"].append(layer)
    return [
        f"{target}.{setting}"
        for setting, layers in layers_of.items()
        for target in (["optical"] if len(layers) == len(changes) else layers)
    ]
