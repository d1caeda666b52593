"""One layer's shape, and its whole light path."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from optexp.optics.settings.noise import Noise
from optexp.optics.settings.panel import SLM
from optexp.optics.settings.rig import Rig
from optexp.support.settings import Count, Pair, Positive, Settings, Share, worded


class Convolution(Settings):
    """The shape of a convolution, as in Conv2D."""

    filters: Count = 32
    """Output channels."""
    kernel_size: Pair = (3, 3)
    """In pixels."""
    strides: Pair = (1, 1)
    """In pixels."""
    padding: Literal["valid", "same"] = "valid"
    """`valid` or `same`."""


class Hologram(Settings):
    """How a tiled layer's kernels are fitted into the filter panel."""

    fill: Annotated[Share, Field(gt=0, le=0.8)] = 0.35
    """The most of the output plane that one frame's windows may take. Less needs more frames, and stands more noise."""
    light_share: Annotated[Share, Field(gt=0, lt=1)] | None = None
    """η, the share of the light that the kernels get. By default the fit finds the best for the layer's noise."""
    steps: Count = 200
    """Steps of the fit, for each frame."""


class Optics(Settings):
    """One layer's whole light path."""

    slm: SLM = SLM()
    """The filter panel."""
    noise: Noise = Noise()
    """The bench's errors."""
    activation: Literal["real", "relu", "sru", "magnitude"] = "real"
    """The read-out of the field u: `real` (Re u), `relu`, `sru` (the intensity) or `magnitude` (its root)."""
    bias: Literal["none", "additive", "attenuator", "dc"] = "additive"
    """`additive`, `attenuator`, `dc` or `none`."""
    channel_sum: Literal["coherent", "intensity"] = "coherent"
    """`coherent` adds the channels' fields; `intensity` detects each channel alone."""
    differential: bool = False
    """Give each output two filters, and subtract their read-outs."""
    gain: Annotated[Literal["auto"] | Positive, worded("auto or a positive number")] = "auto"
    """`auto` keeps the kernel's rms response; a number multiplies the bare filter."""
    grid: Pair | None = None
    """Filter pixels, if more than the least that the input and the kernel need."""
    weight_domain: Literal["spatial", "fourier"] = "spatial"
    """`spatial` trains the kernel; `fourier` trains every filter pixel."""
    pixels: Literal["point", "square"] = "point"
    """`point` samples, or the `square` pixels of real devices. A real panel's file or a rig picks those."""
    layout: Literal["separate", "tiled"] = "separate"
    """`separate` shows each channel's filter by itself; `tiled` puts all channels and many filters in one frame."""
    hologram: Hologram = Hologram()
    """For `layout=tiled`."""

    @model_validator(mode="after")
    def _check_read_out(self) -> Self:
        if self.reads_field and self.channel_sum == "intensity":
            raise ValueError(
                f"channel_sum=intensity loses the field that activation={self.activation} reads: "
                "use activation sru or magnitude, or channel_sum=coherent"
            )
        if self.reads_field and self.noise.camera_bits == 1:
            raise ValueError("a signed read-out has one level at camera_bits=1: use 2 bits or more")
        return self

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if not self.is_tiled and self.hologram.changed():
            raise ValueError("only a tiled layer has a hologram: set layout=tiled, or drop the hologram's settings")
        untileable = {
            "channel_sum=intensity": self.channel_sum == "intensity",
            "weight_domain=fourier": self.weight_domain == "fourier",
            "bias=dc": self.bias == "dc",
            f"gain={self.gain}": self.gain != "auto",
        }
        for setting, is_set in untileable.items():
            if self.is_tiled and is_set:
                raise ValueError(
                    f"layout=tiled sums fields through a hologram that is fitted to the kernels: drop {setting}"
                )
        return self

    @property
    def is_tiled(self) -> bool:
        return self.layout == "tiled"

    @property
    def twin(self) -> "Optics":
        """The same read-out behind ideal optics: what a tiled layer trains as."""
        return Optics(activation=self.activation, bias=self.bias, differential=self.differential)

    @property
    def reads_field(self) -> bool:
        """Whether the read-out gives the signed field, by a reference beam or a reference tile."""
        return self.activation in ("real", "relu")

    @property
    def filters_per_output(self) -> int:
        return 2 if self.differential else 1

    @property
    def output_is_signed(self) -> bool:
        electronic_bias = self.channel_sum == "intensity" and self.bias == "additive"
        return self.activation == "real" or self.differential or electronic_bias

    def noise_without_effect(self, channels: int) -> set[str]:
        """The sources that cannot act on this light path."""
        is_idle = {
            "phase_gain_error": not self.slm.has_phase_response,
            "crosstalk_error": not self.slm.crosstalk_px,
            "channel_phase_rad": not self.is_tiled and (self.channel_sum == "intensity" or channels == 1),
            "scale_error": not self.is_tiled,
            "rotation_rad": not self.is_tiled,
            "speckle_grain_px": self.is_tiled or not self.noise.speckle,
            "read_noise_e": self.reads_field and not self.is_tiled,
        }
        return {name for name in is_idle if is_idle[name]}

    def active(self, channels: int, rig: Rig | None) -> Self:
        """The light path as it acts: with the rig's input panel, and without noise sources that have no effect."""
        silenced = dict.fromkeys(self.noise_without_effect(channels), 0.0)
        slm = self.slm.replace(input_bits=rig.input.bits) if rig and not self.slm.input_bits else self.slm
        return self.replace(noise=self.noise.replace(**silenced), slm=slm)

    @property
    def filter_depends_on_device(self) -> bool:
        return self.noise.disturbs_filter or (self.is_tiled and bool(self.noise.speckle))

    @property
    def filter_is_exact(self) -> bool:
        """Whether gain·T is the wanted filter itself."""
        return self.slm.is_ideal and self.gain == "auto" and not self.noise.disturbs_filter

    @property
    def is_hermitian(self) -> bool:
        """Whether a real input gives a real field, so that half the spectrum is enough."""
        return self.weight_domain == "spatial" and self.slm.keeps_symmetry and not self.noise.disturbs_filter

    @property
    def is_plain_correlation(self) -> bool:
        """Whether the field at the detector is exactly a spatial correlation with the kernel."""
        is_whole_kernel = self.filter_is_exact and self.weight_domain == "spatial" and self.bias != "dc"
        return is_whole_kernel and self.channel_sum == "coherent" and self.pixels == "point" and not self.is_tiled
