"""The one typed schema that every composed config is checked against."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from optexp.data.settings import Data
from optexp.experiment.settings import POOL_SIDE_PX, Head, Layer, Train
from optexp.optics.geometry import Geometry, Size, size_text
from optexp.optics.layouts import Layout, layout_of
from optexp.optics.settings import SLM, Rig
from optexp.support.errors import BadInput, named
from optexp.support.memory import require_memory
from optexp.support.settings import Count, Seed, Settings

LAYER_NAMES = tuple(f"layer{number}" for number in range(1, 9))


@dataclass(frozen=True)
class Stage:
    """A layer in its place in the network."""

    name: str
    layer: Layer
    layout: Layout

    @property
    def geometry(self) -> Geometry:
        return self.layout.geometry

    @property
    def channels(self) -> int:
        return self.layout.channels


class Config(Settings):
    """A whole experiment: the network, its hardware, its data and its training."""

    seed: Seed = 0
    """Seeds the start values, the batches, dropout and the noise."""
    devices: Annotated[Count, Field(le=1000)] = 1
    """The validation accuracy is the mean over this many devices, at most 1,000. `evaluate` starts from 5."""
    layer1: Layer | None = None
    layer2: Layer | None = None
    layer3: Layer | None = None
    layer4: Layer | None = None
    layer5: Layer | None = None
    layer6: Layer | None = None
    layer7: Layer | None = None
    layer8: Layer | None = None
    rig: Rig | None = None
    data: Data = Data()
    model: Head = Head()
    train: Train = Train()

    @model_validator(mode="after")
    def _check_layers(self) -> Self:
        if missing := [name for name in LAYER_NAMES[: len(self.layers)] if name not in self.layers]:
            raise ValueError(f"{missing[0]} is empty, but a later layer is set: number the layers without gaps")
        for before, (name, layer) in zip(self.layers.values(), list(self.layers.items())[1:], strict=False):
            if layer.slm.input_bits == 1 and before.passes_on_signed_values:
                raise ValueError(f"{name} gets signed inputs, which have one level at input_bits=1: use 2 or more")
        if self.rig and not any(layer.is_optical for layer in self.layers.values()):
            raise ValueError("a rig has no use without an optical layer: drop it, or add one, as in layers=one_panel")
        return self

    @property
    def layers(self) -> dict[str, Layer]:
        return {name: layer for name in LAYER_NAMES if (layer := getattr(self, name))}

    @property
    def is_noisy(self) -> bool:
        return any(layer.noise.changed().keys() - {"camera_bits"} for layer in self.layers.values())

    def as_dict(self) -> dict[str, Any]:
        """In the form of a run's config.yaml."""
        return self.model_dump(mode="json", exclude={name for name in LAYER_NAMES if name not in self.layers})

    def dotted(self) -> dict[str, str]:
        """Every setting under its dotted key, written as on the command line."""
        return {key: text for key, text in dotted(self) if key not in LAYER_NAMES}

    def stages(self, image_shape: tuple[int, int, int]) -> list[Stage]:
        """The layers with their sizes, or BadInput if one does not fit its input."""
        size, channels, stages = image_shape[:2], image_shape[2], []
        for name, layer in self.layers.items():
            with named(name):
                rig = self.rig if layer.is_optical else None
                stage = Stage(name, layer, layout_of(layer.optics, layer, size, channels, rig))
                size, channels = _pooled(stage.geometry.output, layer.pool, f"{name}.pool"), layer.filters
            stages.append(stage)
        _pooled(size, self.model.pooling, "model.pooling")
        return stages

    def features(self, image_shape: tuple[int, int, int]) -> int:
        """How many values the first dense layer takes."""
        size, channels = image_shape[:2], image_shape[2]
        for last in self.stages(image_shape)[-1:]:
            size, channels = _pooled(last.geometry.output, last.layer.pool, last.name), last.layer.filters
        if self.model.head == "global_average":
            return channels
        return math.prod(_pooled(size, self.model.pooling, "model.pooling")) * channels

    def require_memory(self, image_shape: tuple[int, int, int]) -> None:
        """Refuse a network that cannot fit in this machine's memory."""
        for stage in self.stages(image_shape):
            with named(stage.name):
                stage.layout.require_memory(self.train.batch_size)
        features = self.features(image_shape)
        remedy = "lower data.image_size, model.dense_units or the last layer's filters, or raise its strides"
        require_memory(2 * features * self.model.dense_units, f"a dense layer on {features:,} features", remedy)


def _pooled(size: Size, pooling: str, setting: str) -> Size:
    if pooling == "none":
        return size
    if min(size) < POOL_SIDE_PX:
        raise BadInput(f"a {size_text(size)} output is too small to pool: set {setting}=none")
    return size[0] // POOL_SIDE_PX, size[1] // POOL_SIDE_PX


def dotted(settings: Settings, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each setting, at any depth, as a key and a text."""
    for name, value in settings:
        if isinstance(value, Settings) and not (isinstance(settings, SLM) and name == "lut"):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, as_text(value)


def as_text(value: Any) -> str:
    """A value as it is written on the command line."""
    if isinstance(value, tuple | list):
        return f"[{','.join(as_text(each) if isinstance(each, tuple) else str(each) for each in value)}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)
