"""Measured look-up tables: from a lab's readings to the values that the panel can make."""

import hashlib
import math
import re
from functools import lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from optexp.support.errors import BadInput
from optexp.support.settings import Settings
from optexp.support.text import spaced_words

PhaseUnit = Literal["rad", "deg", "pi", "waves"]
TURN_RAD = 2 * math.pi
RAD_PER_UNIT = {"rad": 1.0, "deg": math.pi / 180, "pi": math.pi, "waves": TURN_RAD}
PLAUSIBLE_STROKE_RAD = (0.1 * math.pi, 10 * math.pi)
MAX_GREY = 2**16 - 1
MOST_RETREAT = 0.2  # of the stroke: a phase may be noisy, but does not turn back
# The first that fits counts, as "2π rad" is waves, and "π rad" is π.
UNIT_PATTERNS = {
    "waves": r"(?<![\d.])2\s*[*×]?\s*(pi|π)|\b(waves?|cycles?|turns?)\b|[(\[/]\s*(λ|lambda)\s*([)\]]|$)",
    "pi": r"(?<![a-z])pi(?![a-z])|π",
    "deg": r"\bdeg(rees?|s)?\b|°(?!\s*c\b)",
    "rad": r"\brad(ians?|s)?\b",
}


class LookupTable(Settings):
    """A table as it was measured, with phases in the file's own unit."""

    source: str
    """The file's name."""
    grey: tuple[int, ...]
    """The grey levels that were measured."""
    phase: tuple[float, ...]
    """The phase at each, in `lut_phase_unit`."""
    amplitude: tuple[float, ...] | None = None
    """The field amplitude at each, from 0 to 1."""
    phase_heading: str | None = None
    """What the file calls its phases, or "". Tables stored before 0.3.0 have none, and are spared the later checks."""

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
    if table.phase_heading is not None:
        _require_unit(table.source, table.phase_heading, unit)
        phase_rad = _without_false_turns(grey, phase_rad)
        _require_one_direction(table.source, grey, phase_rad)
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


def _without_false_turns(grey: np.ndarray, phase_rad: np.ndarray) -> np.ndarray:
    """Noise can carry a reading back over its wrap, which leaves a whole turn between two close levels."""
    steps, grey_steps = np.diff(phase_rad), np.diff(grey)
    expected = np.median(steps / grey_steps) * grey_steps
    false_turns = np.where(np.abs(expected) < math.pi / 4, np.trunc(steps / (0.75 * TURN_RAD)), 0)
    return phase_rad - TURN_RAD * np.concatenate([[0], np.cumsum(np.clip(false_turns, -1, 1))])


def _require_unit(source: str, heading: str, unit: PhaseUnit) -> None:
    words = spaced_words(heading)
    words = re.sub(r"(\b0\s*(-|to|\.+)|\bmod(ulo)?)\s*2\s*(pi|π)", "", words)  # a range, which names no unit
    stated = next((name for name, pattern in UNIT_PATTERNS.items() if re.search(pattern, words)), unit)
    if stated != unit:
        raise BadInput(
            f"{source} heads its phases '{heading}', but lut_phase_unit={unit}. The units disagree: "
            f"set lut_phase_unit={stated}, or mend the header"
        )


def _require_one_direction(source: str, grey: np.ndarray, phase_rad: np.ndarray) -> None:
    rises = phase_rad - np.minimum.accumulate(phase_rad)
    falls = np.maximum.accumulate(phase_rad) - phase_rad
    least_swing = MOST_RETREAT * np.ptp(phase_rad)
    if min(rises.max(), falls.max()) > least_swing:
        turned_by = max(np.argmax(rises > least_swing), np.argmax(falls > least_swing))
        raise BadInput(
            f"{source} rises and falls (it has turned back by grey level {grey[turned_by]}), so it is a power, "
            "not a phase: work out the phase from it first. If it is a phase, check lut_phase_unit and that row"
        )
