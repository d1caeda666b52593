"""Measured look-up tables: from a lab's readings to the values that the panel can make."""

import hashlib
import math
from functools import lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from optexp.support.errors import BadInput
from optexp.support.settings import Settings

PhaseUnit = Literal["rad", "deg", "pi", "waves"]
TURN_RAD = 2 * math.pi
RAD_PER_UNIT = {"rad": 1.0, "deg": math.pi / 180, "pi": math.pi, "waves": TURN_RAD}
PLAUSIBLE_STROKE_RAD = (0.1 * math.pi, 10 * math.pi)
MAX_GREY = 2**16 - 1


class LookupTable(Settings):
    """A table as it was measured, with phases in the file's own unit."""

    source: str
    grey: tuple[int, ...]
    phase: tuple[float, ...]
    amplitude: tuple[float, ...] | None = None

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if len(self.grey) < 2:
            raise ValueError(f"{self.source} needs two rows or more of: grey level, phase, optional amplitude")
        if len(set(self.grey)) < len(self.grey):
            repeated = next(grey for grey in self.grey if self.grey.count(grey) > 1)
            raise ValueError(f"{self.source} lists grey level {repeated} twice")
        if min(self.grey) < 0 or max(self.grey) > MAX_GREY:
            raise ValueError(f"{self.source} has grey levels outside 0 to {MAX_GREY}")
        if self.amplitude and not (min(self.amplitude) >= 0 and 0 < max(self.amplitude) <= 1):
            raise ValueError(f"{self.source} has amplitudes outside 0 to 1: divide them by the largest")
        return self

    def __str__(self) -> str:
        contents = repr((self.grey, self.phase, self.amplitude)).encode()
        return f"{self.source}#{hashlib.sha256(contents).hexdigest()[:8]}"


class PhaseLevels(NamedTuple):
    """Every value that a phase panel is driven to, with its grey level."""

    grey: np.ndarray
    phase_rad: np.ndarray
    amplitude: np.ndarray
    stroke_rad: float


@lru_cache
def measured_levels(table: LookupTable, unit: PhaseUnit, bits: int | None) -> PhaseLevels:
    """Interpolate to every grey level (or to 2^bits evenly spaced ones) within the first turn."""
    order = np.argsort(table.grey)
    grey = np.array(table.grey)[order]
    phase_rad = _unwrapped(np.array(table.phase)[order] * RAD_PER_UNIT[unit])
    amplitude = np.array(table.amplitude)[order] if table.amplitude else np.ones(len(grey))
    stroke_rad = float(np.ptp(phase_rad))
    if not PLAUSIBLE_STROKE_RAD[0] <= stroke_rad <= PLAUSIBLE_STROKE_RAD[1]:
        raise BadInput(
            f"{table.source} spans {np.ptp(table.phase):g} {unit} ({stroke_rad / math.pi:.3g}π), which cannot be "
            "a panel's phase stroke (0.1π to 10π). Check lut_phase_unit, and that the second column is a "
            "measured phase, not a voltage code"
        )
    panel_bits = int(grey[-1]).bit_length()
    levels = np.arange(grey[0], grey[-1] + 1, 2 ** max(panel_bits - (bits or panel_bits), 0))
    level_phase_rad = np.interp(levels, grey, phase_rad)
    used = np.abs(level_phase_rad - level_phase_rad[0]) < TURN_RAD
    return PhaseLevels(levels[used], level_phase_rad[used], np.interp(levels, grey, amplitude)[used], stroke_rad)


def _unwrapped(phase_rad: np.ndarray) -> np.ndarray:
    """Undo wraps. Only a jump against the trend is one: a sparse table may step by more than π."""
    steps = np.diff(phase_rad)
    trend = np.sign(np.median(steps))
    wraps = np.cumsum(steps * trend < -math.pi)
    return phase_rad + TURN_RAD * trend * np.concatenate([[0], wraps])
