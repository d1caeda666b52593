"""The filter panel: from the wanted filter G to the transmission T that it shows."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from keras import ops
from scipy import spatial

from optexp.numerics.arrays import Complex, Tensor, constant, indicator, reciprocal, straight_through
from optexp.optics.crosstalk import with_crosstalk
from optexp.optics.lut import TURN_RAD, PhaseLevels
from optexp.optics.settings import SLM

PHASE_BINS = 2**17  # finer than the steps of a 16-bit panel


@dataclass(frozen=True)
class Drive:
    """What each pixel is set to. Real-axis panels have a signed amplitude; None is a part not modulated."""

    amplitude: Tensor | None = None
    phase_rad: Tensor | None = None


def target(wanted: Complex, wanted_rms: Tensor, slm: SLM) -> Drive:
    """The mode's nearest to the wanted filter, before the panel's limits."""
    if slm.mode == "phase":
        return Drive(phase_rad=wanted.angle())
    if slm.is_binary:
        surrogate = wanted.re * ops.stop_gradient(reciprocal(wanted_rms))
        is_on = straight_through(indicator(wanted.re >= 0), surrogate * 0.5)
        return Drive(2.0 * is_on - 1.0 if slm.modulation.is_signed else is_on)
    amplitude = wanted.re if slm.mode == "real" else wanted.magnitude()
    amplitude = amplitude * reciprocal(ops.max(ops.abs(amplitude)))
    return Drive(amplitude, wanted.angle() if slm.mode == "complex" else None)


def displayed(drive: Drive, slm: SLM) -> Drive:
    """The nearest drive that the panel can make, blurred between neighbours."""
    return blurred(levelled(drive, slm), slm)


def levelled(drive: Drive, slm: SLM) -> Drive:
    """The nearest drive that the panel can make."""
    amplitude, phase_rad = drive.amplitude, drive.phase_rad
    if amplitude is not None and slm.bits:
        shown = amplitude_of_level(amplitude_level(amplitude, slm), slm)
        is_lit = indicator(ops.max(ops.abs(amplitude)) > 0)  # a real-axis panel has no level at 0
        amplitude = straight_through(shown * is_lit, amplitude)
    if phase_rad is not None and slm.lut:
        levels, level = phase_levels(slm), phase_level(phase_rad, slm)
        amplitude = ops.take(constant(levels.amplitude), level) if slm.lut.amplitude else None
        phase_rad = straight_through(ops.take(constant(levels.phase_rad), level), phase_rad)
    elif phase_rad is not None and slm.bits:
        phase_rad = straight_through(_even_level(phase_rad, slm) * _phase_step_rad(slm), phase_rad)
    elif phase_rad is not None and slm.phase_range_rad and slm.phase_range_rad < TURN_RAD:
        phase_rad = straight_through(_within_stroke(wrapped(phase_rad), slm.phase_range_rad), phase_rad)
    return Drive(amplitude, phase_rad)


def blurred(drive: Drive, slm: SLM, spread: Tensor | None = None) -> Drive:
    """With the panel's crosstalk, or with `spread` times it."""
    if not slm.crosstalk_px:
        return drive
    drive, sigma_px = in_first_turn(drive, slm), slm.crosstalk_px / slm.macro_pixel
    parts = (drive.amplitude, drive.phase_rad)
    return Drive(*(None if part is None else with_crosstalk(part, sigma_px, spread) for part in parts))


def in_first_turn(drive: Drive, slm: SLM) -> Drive:
    """The phase as the panel is driven to it, for effects that tell −π/2 from 3π/2."""
    if drive.phase_rad is None or slm.lut or slm.bits:
        return drive
    return replace(drive, phase_rad=wrapped(drive.phase_rad))


def transmission(drive: Drive, slm: SLM) -> Complex:
    """T: the modulated light, and the zero order."""
    if drive.phase_rad is None:
        shown = Complex(drive.amplitude)
    else:
        shown = Complex.phasor(drive.phase_rad)
        shown = shown if drive.amplitude is None else shown.scaled(drive.amplitude)
    shown = shown if slm.fill_factor == 1 else shown.scaled(slm.fill_factor)
    return shown.shifted(slm.zero_order) if slm.zero_order else shown


def wrapped(phase_rad: Tensor) -> Tensor:
    """From (−π, π] to [0, 2π)."""
    return phase_rad + TURN_RAD * indicator(phase_rad < 0)


def amplitude_level(amplitude: Tensor, slm: SLM) -> Tensor:
    """The number of the panel's nearest level."""
    return ops.round((amplitude * 0.5 + 0.5 if slm.modulation.is_signed else amplitude) * _top_level(slm))


def amplitude_of_level(level: Tensor, slm: SLM) -> Tensor:
    """The inverse of `amplitude_level`."""
    share = level / _top_level(slm)
    return 2.0 * share - 1.0 if slm.modulation.is_signed else share


def _top_level(slm: SLM) -> int:
    return 2 ** (slm.bits or 1) - 1


def phase_levels(slm: SLM) -> PhaseLevels:
    """The levels in use, on a panel with `bits` or a `lut`."""
    if slm.lut:
        return slm.measured_levels()
    step_rad = _phase_step_rad(slm)
    grey = np.arange(min(_top_level(slm) + 1, math.ceil(TURN_RAD / step_rad - 1e-9)))
    return PhaseLevels(grey, grey * step_rad, np.ones(len(grey)), slm.phase_range_rad or TURN_RAD)


def phase_level(phase_rad: Tensor, slm: SLM) -> Tensor:
    """Which of `phase_levels` is nearest to a phase in (−π, π]."""
    if not slm.lut:
        return ops.cast(_even_level(phase_rad, slm), "int32")
    nearest, switch = _measured_level_map(slm)
    place = wrapped(phase_rad) * (PHASE_BINS / TURN_RAD)
    bins = ops.minimum(ops.cast(place, "int32"), PHASE_BINS - 1)
    is_past_switch = ops.cast(place > ops.take(constant(switch), bins), "int32")
    return ops.take(ops.convert_to_tensor(nearest), bins + is_past_switch)


def _phase_step_rad(slm: SLM) -> float:
    top = _top_level(slm)
    return slm.phase_range_rad / top if slm.phase_range_rad else TURN_RAD / (top + 1)


def _even_level(phase_rad: Tensor, slm: SLM) -> Tensor:
    step_rad, count = _phase_step_rad(slm), len(phase_levels(slm).grey)
    if slm.phase_range_rad:
        return ops.round(_within_stroke(wrapped(phase_rad), (count - 1) * step_rad) / step_rad)
    level = ops.round(phase_rad / step_rad)  # before wrapping, so that ±φ round alike
    return level + count * indicator(level < 0)


def _within_stroke(phase_rad: Tensor, stroke_rad: float) -> Tensor:
    """An unreachable phase takes the nearer end, round the circle."""
    return ops.minimum(phase_rad, stroke_rad) * indicator(phase_rad <= (stroke_rad + TURN_RAD) / 2)


@lru_cache(maxsize=8)
def _measured_level_map(slm: SLM) -> tuple[np.ndarray, np.ndarray]:
    """The nearest level at each bin's edge, and the place in each bin where the next edge's takes over."""
    levels = slm.measured_levels()
    values = levels.amplitude * np.exp(1j * levels.phase_rad)
    edges = np.exp(1j * np.linspace(0, TURN_RAD, PHASE_BINS + 1))
    nearest = spatial.KDTree(values[:, None].view(float)).query(edges[:, None].view(float))[1]
    before, after = values[nearest[:-1]], values[nearest[1:]]
    left, right = (np.abs(np.abs(edge - before) - np.abs(edge - after)) for edge in (edges[:-1], edges[1:]))
    return nearest.astype(np.int32), np.arange(PHASE_BINS) + left / np.maximum(left + right, 1e-30)
