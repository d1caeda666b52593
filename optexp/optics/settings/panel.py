"""The filter panel's mode and limits."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from optexp.optics.lut import LookupTable, PhaseLevels, PhaseUnit, measured_levels
from optexp.optics.lut_file import read_table
from optexp.support.errors import BadInput
from optexp.support.settings import Count, Integer, NonNegative, Pair, Positive, Settings, Share

Bits = Annotated[Integer, Field(ge=1, le=16)]


class Modulation(NamedTuple):
    """What a kind of panel can do to the light. All code but `slm.target` asks this, not the mode's name."""

    amplitude: bool = False
    phase: bool = False
    is_signed: bool = False  # the amplitude runs from −1 to +1, not from 0 to 1
    is_binary: bool = False
    keeps_symmetry: bool = True  # T(−k) is the conjugate of T(k) wherever G's is

    @property
    def is_phase_only(self) -> bool:
        return self.phase and not self.amplitude


MODES = {
    "complex": Modulation(amplitude=True, phase=True),
    "phase": Modulation(phase=True),
    "real": Modulation(amplitude=True, is_signed=True),
    "amplitude": Modulation(amplitude=True),
    "binary_phase": Modulation(amplitude=True, is_signed=True, is_binary=True),
    "binary_amplitude": Modulation(amplitude=True, is_binary=True),
}


class SLM(Settings):
    """What the filter panel can show. Fixed and known, so training sees all of it."""

    mode: Literal[tuple(MODES)] = "complex"  # type: ignore[valid-type]
    """`complex`, `phase`, `real`, `amplitude`, `binary_phase` or `binary_amplitude`."""
    bits: Bits | None = None
    """The panel is driven to 2^bits levels; 1 to 16."""
    phase_range_rad: Positive | None = None
    """The phase stroke, in rad; for `phase` mode."""
    lut: LookupTable | None = None
    """A file with the measured phase of each grey level, in place of the stroke."""
    lut_phase_unit: PhaseUnit | None = None
    """The unit of that file's phases: `rad`, `deg`, `pi` or `waves`."""
    macro_pixel: Count = 1
    """Panel pixels along a filter pixel's side."""
    crosstalk_px: NonNegative = 0.0
    """σ of the blur between neighbours, in panel pixels."""
    fill_factor: Annotated[Share, Field(gt=0)] = 1.0
    """The share of the field that is modulated."""
    zero_order: Share = 0.0
    """The share of the field that passes unmodulated: the square root of a datasheet's share of the power."""
    input_bits: Bits | None = None
    """The depth of the panel that shows the layer's input; 2 or more for signed inputs."""
    frame_bits: Bits | None = None
    """The depth of the grey codes that the panel takes, for `export`: by default 8, or what its levels need."""
    resolution_px: Pair | None = None
    """The panel's `[width,height]`, in pixels."""
    pitch_um: Positive | None = None
    """The distance between its pixels, in µm."""
    frame_rate_hz: Positive | None = None
    """Its frames per second."""

    @field_validator("lut", mode="before")
    @classmethod
    def _read_a_path(cls, lut: Any) -> Any:
        return read_table(Path(lut).expanduser()) if isinstance(lut, str | Path) else lut

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        for name in ("lut", "phase_range_rad"):
            if getattr(self, name) is not None and not self.modulation.is_phase_only:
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

    def require_passive(self) -> None:
        """Refuse a panel that would make light. Not a validator, so that a stored model with one still opens."""
        if self.fill_factor + self.zero_order > 1 + 1e-9:
            raise BadInput(
                f"fill_factor={self.fill_factor:g} and zero_order={self.zero_order:g} add up to more than 1, so the "
                "panel would make light. Both are shares of the field: take the square root of a datasheet's share of "
                f"the power, and set fill_factor={1 - self.zero_order:.6g} or less"
            )

    def measured_levels(self) -> PhaseLevels:
        """The levels in use on a panel with a `lut`."""
        assert self.lut and self.lut_phase_unit
        return measured_levels(self.lut, self.lut_phase_unit, self.bits)

    @property
    def modulation(self) -> Modulation:
        return MODES[self.mode]

    @property
    def is_binary(self) -> bool:
        return self.modulation.is_binary

    @property
    def is_continuous(self) -> bool:
        """Whether it is modelled without levels."""
        return not (self.bits or self.lut or self.is_binary)

    @property
    def has_phase_response(self) -> bool:
        return self.modulation.phase

    @property
    def is_complex(self) -> bool:
        return self.modulation.amplitude and self.modulation.phase

    @property
    def keeps_symmetry(self) -> bool:
        """Whether a Hermitian filter is still Hermitian on this panel."""
        return self.modulation.keeps_symmetry and not (self.phase_range_rad or self.lut or self.crosstalk_px)

    @property
    def is_ideal(self) -> bool:
        """Whether the panel shows any filter exactly, up to scale."""
        return self.is_complex and not (self.bits or self.crosstalk_px or self.zero_order)
