"""The parts of a network's config: a layer with its electronics, the classifier and the training recipe."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from optexp.optics.settings import Convolution, Optics
from optexp.support.settings import Count, Integer, NonNegative, Positive, ProperShare, Settings

Pooling = Literal["max", "average", "none"]
POOL_SIDE_PX = 2
NOT_IN_A_HOLOGRAM = ("input_bits", "frame_bits", "resolution_px", "frame_rate_hz")


class Electronics(Settings):
    """What is done to a layer's output after the camera, in this order, before the next panel shows it."""

    pool: Pooling = "none"
    """`max` or `average` over 2×2 pixels, or `none`."""
    norm: Literal["batch", "none"] = "none"
    """`batch` normalises each channel, with a learned scale and offset."""
    rectifier: Literal["auto", "relu", "none"] = "auto"
    """`relu` drops negative values, which a plain panel cannot show. `auto` does so after a `norm`."""

    @property
    def rectifies(self) -> bool:
        return self.rectifier == "relu" or (self.rectifier == "auto" and self.norm != "none")


class Layer(Electronics, Optics, Convolution):
    """A convolution, optical or digital, and the electronics after it."""

    type: Literal["optical", "digital"] = "optical"
    """`optical`, or `digital` for Keras's `Conv2D`."""
    trainable: bool = True
    """`false` holds the layer's weights, and its norm's, while the others train."""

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

    @property
    def optics(self) -> Optics:
        """The light path alone. A ReLU is electronic, so it waits for the norm where one follows."""
        optics = Optics(**{name: getattr(self, name) for name in Optics.model_fields})
        relu_comes_later = (
            self.activation == "relu" and self.norm != "none" and self.rectifies and not self.differential
        )
        return optics.replace(activation="real") if relu_comes_later else optics

    def acts_like(self, other: Self) -> bool:
        """Whether the same weights give the same output. Ideal optics act like a digital layer."""
        return dict(self) | {"type": other.type, "trainable": other.trainable} == dict(other)

    def takes_holograms_of(self, other: Self) -> bool:
        """Whether a fit for the other layer holds for this one. It is made for the nominal panel."""
        panel = self.slm.replace(**{name: getattr(other.slm, name) for name in NOT_IN_A_HOLOGRAM})
        return self.is_tiled and self.optics.replace(noise=other.noise, slm=panel) == other.optics

    @property
    def passes_on_signed_values(self) -> bool:
        return not self.rectifies and (self.norm != "none" or self.output_is_signed)


class Head(Settings):
    """The electronic classifier after the last layer."""

    pooling: Pooling = "max"
    """`max` or `average` over 2×2 pixels, or `none`."""
    head: Literal["dense", "global_average"] = "dense"
    """`dense` has a hidden dense layer on every pixel; `global_average` classifies each channel's mean."""
    dense_units: Count = 128
    """The size of that hidden layer."""


class Train(Settings):
    """The training recipe."""

    optimizer: Literal["adadelta", "adam"] = "adadelta"
    """`adadelta` or `adam`."""
    learning_rate: Positive = 1.0
    """At its peak, under a schedule."""
    schedule: Literal["constant", "cosine"] = "constant"
    """`constant`, or `cosine`: a warm-up over 5% of the steps, then half a cosine down to 0."""
    epochs: Count = 1
    """Passes over the training images."""
    batch_size: Count = 128
    """Images in a step."""
    kernel_initializer: Literal["glorot_uniform", "lecun_normal", "he_normal"] = "glorot_uniform"
    """`glorot_uniform`, `lecun_normal` or `he_normal`."""
    start_rms: Positive | None = None
    """Scale each starting kernel to give this rms output. Three or more `sru` layers get 0.3 by themselves."""
    label_smoothing: ProperShare = 0.0
    """The share of each label that is spread over all classes."""
    weight_decay: NonNegative = 0.0
    """Each step shrinks every kernel by this times the learning rate."""
    feature_dropout: ProperShare = 0.25
    """The share dropped before the first dense layer."""
    dense_dropout: ProperShare = 0.5
    """The share dropped after the hidden dense layer."""
    jitter_px: Annotated[Integer, Field(ge=0)] = 0
    """Shift each training image at random, by up to this many pixels."""
    flip: bool = False
    """Mirror half of the training images, left to right."""

    def count_steps(self, images: int) -> int:
        return self.epochs * math.ceil(images / self.batch_size)
