"""What describes one optical layer's hardware, and which combinations make sense."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from optexp.optics.geometry import Geometry, Size
from optexp.optics.lut import LookupTable, PhaseLevels, PhaseUnit, measured_levels
from optexp.optics.lut_file import read_table
from optexp.support.settings import Count, Integer, NonNegative, Pair, Positive, Settings, Share

Mode = Literal["complex", "phase", "real", "amplitude", "binary_phase", "binary_amplitude"]
Bits = Annotated[Integer, Field(ge=1, le=16)]


class SLM(Settings):
    """What the filter panel can show. Fixed and known, so training sees all of it."""

    mode: Mode = "complex"
    bits: Bits | None = None
    phase_range_rad: Positive | None = None
    lut: LookupTable | None = None
    lut_phase_unit: PhaseUnit | None = None
    macro_pixel: Count = 1
    crosstalk_px: NonNegative = 0.0
    fill_factor: Annotated[Share, Field(gt=0)] = 1.0
    zero_order: Share = 0.0
    input_bits: Bits | None = None
    resolution_px: Pair | None = None  # width, height, as on a datasheet
    pitch_um: Positive | None = None
    frame_rate_hz: Positive | None = None

    @field_validator("lut", mode="before")
    @classmethod
    def _read_a_path(cls, lut: Any) -> Any:
        return read_table(Path(lut).expanduser()) if isinstance(lut, str | Path) else lut

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        for name in ("lut", "phase_range_rad"):
            if getattr(self, name) is not None and self.mode != "phase":
                raise ValueError(f"{name} needs mode=phase, not {self.mode}: change the mode, or drop {name}")
        if self.bits and self.is_binary:
            raise ValueError(f"mode {self.mode} has two levels already: drop bits (bits=null)")
        if self.lut and self.phase_range_rad:
            raise ValueError("a lut replaces the stroke: set phase_range_rad=null")
        if self.lut and not self.lut_phase_unit:
            raise ValueError("say which unit the table's phases are in: lut_phase_unit=rad, deg, pi or waves")
        if self.lut_phase_unit and not self.lut:
            raise ValueError("lut_phase_unit needs a table: set lut, or drop the unit")
        if self.lut:
            self.measured_levels()
        return self

    def measured_levels(self) -> PhaseLevels:
        assert self.lut and self.lut_phase_unit
        return measured_levels(self.lut, self.lut_phase_unit, self.bits)

    @property
    def is_binary(self) -> bool:
        return self.mode.startswith("binary")

    @property
    def has_phase_response(self) -> bool:
        return self.mode in ("complex", "phase")

    @property
    def keeps_symmetry(self) -> bool:
        """Whether a Hermitian filter is still Hermitian on this panel."""
        return not (self.phase_range_rad or self.lut or self.crosstalk_px)

    @property
    def is_ideal(self) -> bool:
        """Whether the panel shows any filter exactly, up to scale."""
        return self.mode == "complex" and not (self.bits or self.crosstalk_px or self.zero_order)


class Noise(Settings):
    """What goes wrong on a bench. Unlike dropout, it acts at evaluation too."""

    phase_error_rad: NonNegative = 0.0
    amplitude_error: NonNegative = 0.0
    phase_gain_error: NonNegative = 0.0
    channel_phase_rad: NonNegative = 0.0
    shift_px: NonNegative = 0.0
    defocus_rad: NonNegative = 0.0
    flicker_rad: NonNegative = 0.0
    speckle: Share = 0.0
    speckle_grain_px: NonNegative = 0.0
    photons: Positive | None = None
    read_noise_e: NonNegative = 0.0
    camera_bits: Bits | None = None

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.read_noise_e and not self.photons:
            raise ValueError("read_noise_e is counted against photons: set photons, or read_noise_e=0")
        return self

    @property
    def has_camera(self) -> bool:
        return bool(self.photons or self.camera_bits)

    @property
    def disturbs_filter(self) -> bool:
        at_detector = {"speckle", "speckle_grain_px", "photons", "read_noise_e", "camera_bits"}
        return bool(self.changed().keys() - at_detector)


class Convolution(Settings):
    """The shape of a convolution, as in Conv2D."""

    filters: Count = 32
    kernel_size: Pair = (3, 3)
    strides: Pair = (1, 1)
    padding: Literal["valid", "same"] = "valid"

    def geometry(self, image_size: Size, grid: Size | None) -> Geometry:
        return Geometry.of(image_size, self.kernel_size, self.strides, self.padding, grid)


class Optics(Settings):
    """One layer's whole light path."""

    slm: SLM = SLM()
    noise: Noise = Noise()
    activation: Literal["real", "relu", "sru", "magnitude"] = "real"
    bias: Literal["none", "additive", "attenuator", "dc"] = "additive"
    channel_sum: Literal["coherent", "intensity"] = "coherent"
    differential: bool = False
    gain: Literal["auto"] | Positive = "auto"
    grid: Pair | None = None
    weight_domain: Literal["spatial", "fourier"] = "spatial"

    @field_validator("gain", mode="wrap")
    @classmethod
    def _word_gain_fault(cls, gain: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(gain)
        except ValueError:
            raise ValueError(f"should be auto or a positive number, not {gain!r}") from None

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

    @property
    def reads_field(self) -> bool:
        """Whether the read-out is interferometric, not a bare camera."""
        return self.activation in ("real", "relu")

    @property
    def filters_per_output(self) -> int:
        return 2 if self.differential else 1

    @property
    def output_is_signed(self) -> bool:
        electronic_bias = self.channel_sum == "intensity" and self.bias == "additive"
        return self.activation == "real" or self.differential or electronic_bias

    def noise_without_effect(self, channels: int) -> set[str]:
        is_idle = {
            "phase_gain_error": not self.slm.has_phase_response,
            "channel_phase_rad": self.channel_sum == "intensity" or channels == 1,
            "speckle_grain_px": not self.noise.speckle,
            "read_noise_e": self.reads_field,
        }
        return {name for name in is_idle if is_idle[name]}

    def active(self, channels: int) -> Self:
        """The same light path without the noise sources that have no physical effect on it."""
        silenced = dict.fromkeys(self.noise_without_effect(channels), 0.0)
        return self.replace(noise=self.noise.replace(**silenced))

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
        coherent = self.channel_sum == "coherent"
        return self.filter_is_exact and self.weight_domain == "spatial" and self.bias != "dc" and coherent
