"""The one typed schema that every composed config is checked against."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from optexp.data.settings import Data
from optexp.optics.geometry import Geometry, size_text
from optexp.optics.layouts import Layout, layout_of
from optexp.optics.settings import SLM, Convolution, Optics
from optexp.support.errors import BadInput, named
from optexp.support.memory import require_memory
from optexp.support.settings import Count, Integer, Positive, ProperShare, Seed, Settings

LAYER_NAMES = tuple(f"layer{number}" for number in range(1, 9))


class Layer(Optics, Convolution):
    type: Literal["optical", "digital"] = "optical"

    @model_validator(mode="after")
    def _check_digital(self) -> Self:
        if self.type == "optical":
            return self
        fixes = {"slm": "/slm=complex", "noise": "/noise=none", "bias": "/bias=additive"}
        for name in self.changed().keys() & Optics.model_fields.keys() - {"activation"}:
            if name != "bias" or self.bias != "none":
                fix = f"layerN{fixes[name]}" if name in fixes else f"drop {name}"
                raise ValueError(f"a digital layer has no use for this {name}: layerN/type=optical, or {fix}")
        return self

    @property
    def is_optical(self) -> bool:
        return self.type == "optical"


class Head(Settings):
    pooling: Literal["max", "average", "none"] = "max"
    dense_units: Count = 128


class Train(Settings):
    optimizer: Literal["adadelta", "adam"] = "adadelta"
    learning_rate: Positive = 1.0
    schedule: Literal["constant", "cosine"] = "constant"
    epochs: Count = 1
    batch_size: Count = 128
    kernel_initializer: Literal["glorot_uniform", "lecun_normal", "he_normal"] = "glorot_uniform"
    start_rms: Positive | None = None
    label_smoothing: ProperShare = 0.0
    feature_dropout: ProperShare = 0.25
    dense_dropout: ProperShare = 0.5
    jitter_px: Annotated[Integer, Field(ge=0)] = 0

    def count_steps(self, images: int) -> int:
        return self.epochs * math.ceil(images / self.batch_size)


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
    seed: Seed = 0
    devices: Annotated[Count, Field(le=1000)] = 1
    layer1: Layer | None = None
    layer2: Layer | None = None
    layer3: Layer | None = None
    layer4: Layer | None = None
    layer5: Layer | None = None
    layer6: Layer | None = None
    layer7: Layer | None = None
    layer8: Layer | None = None
    data: Data = Data()
    model: Head = Head()
    train: Train = Train()

    @model_validator(mode="after")
    def _check_layers(self) -> Self:
        if not self.layers:
            raise ValueError("the network needs a layer: set layer1")
        if missing := [name for name in LAYER_NAMES[: len(self.layers)] if name not in self.layers]:
            raise ValueError(f"{missing[0]} is empty, but a later layer is set: number the layers without gaps")
        for before, (name, layer) in zip(self.layers.values(), list(self.layers.items())[1:], strict=False):
            if layer.slm.input_bits == 1 and before.output_is_signed:
                raise ValueError(f"{name} gets signed inputs, which have one level at input_bits=1: use 2 or more")
        return self

    @property
    def layers(self) -> dict[str, Layer]:
        return {name: layer for name in LAYER_NAMES if (layer := getattr(self, name))}

    @property
    def is_noisy(self) -> bool:
        return any(layer.noise.changed().keys() - {"camera_bits"} for layer in self.layers.values())

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={name for name in LAYER_NAMES if name not in self.layers})

    def dotted(self) -> dict[str, str]:
        """Every setting under its dotted key, written as on the command line."""
        return {key: text for key, text in dotted(self) if key not in LAYER_NAMES}

    def stages(self, image_shape: tuple[int, int, int]) -> list[Stage]:
        """The layers with their sizes, or BadInput if one does not fit its input."""
        size, channels, stages = image_shape[:2], image_shape[2], []
        for name, layer in self.layers.items():
            with named(name):
                stages.append(Stage(name, layer, layout_of(layer, layer, size, channels)))
                size, channels = stages[-1].geometry.output, layer.filters
        if self.model.pooling != "none" and min(size) < 2:
            raise BadInput(f"the last layer's {size_text(size)} output is too small to pool: set model.pooling=none")
        return stages

    def require_memory(self, image_shape: tuple[int, int, int]) -> None:
        stages = self.stages(image_shape)
        for stage in stages:
            with named(stage.name):
                stage.layout.require_memory(self.train.batch_size)
        features = math.prod(stages[-1].geometry.output) * stages[-1].layer.filters
        features //= 1 if self.model.pooling == "none" else 4
        remedy = "lower data.image_size, model.dense_units or the last layer's filters, or raise its strides"
        require_memory(2 * features * self.model.dense_units, f"a dense layer on {features:,} features", remedy)


def dotted(settings: Settings, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings:
        if isinstance(value, Settings) and not (isinstance(settings, SLM) and name == "lut"):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, as_text(value)


def as_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{','.join(map(str, value))}]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
