"""A hologram's values, and what the panel makes of them.

One hologram is (part, row, column), with zero frequency first. Its parts are the amplitude and the phase in rad,
each where the panel modulates it.
"""

import math

from keras import ops

from optexp.numerics.arrays import Complex, Tensor, root, straight_through
from optexp.numerics.draws import Draws
from optexp.optics import slm as panel
from optexp.optics.bench_errors import disturbed_transmission, on_device
from optexp.optics.lut import TURN_RAD
from optexp.optics.settings import SLM, Optics

SHORT_OF_A_TURN_RAD = TURN_RAD - 1e-3


def value_ranges(slm: SLM) -> list[tuple[float, float]]:
    """For each part. A phase that is kept in its range never wraps, so crosstalk acts on it smoothly."""
    ranges = [(-1.0 if slm.modulation.is_signed else 0.0, 1.0)] if slm.modulation.amplitude else []
    if slm.modulation.phase and (slm.bits or slm.lut):
        levels_rad = panel.phase_levels(slm).phase_rad
        ranges.append((float(levels_rad.min()), float(levels_rad.max())))
    elif slm.modulation.phase:
        ranges.append((0.0, min(slm.phase_range_rad or TURN_RAD, SHORT_OF_A_TURN_RAD)))
    return ranges


def as_drive(hologram: Tensor, slm: SLM) -> panel.Drive:
    """The values as they are, as (row, column, 1, 1)."""
    parts = ops.unstack(ops.reshape(hologram, (*hologram.shape, 1, 1)))
    return panel.Drive(parts[0] if slm.modulation.amplitude else None, parts[-1] if slm.modulation.phase else None)


def target(hologram: Tensor, slm: SLM) -> panel.Drive:
    """The drive before the panel's levels, as `slm.target` gives it for a kernel."""
    drive = as_drive(hologram, slm)
    amplitude, phase_rad = drive.amplitude, drive.phase_rad
    if slm.is_binary:
        amplitude = straight_through(panel.amplitude_of_level(panel.amplitude_level(amplitude, slm), slm), amplitude)
    if phase_rad is not None:
        phase_rad = phase_rad - TURN_RAD * ops.stop_gradient(ops.round(phase_rad / TURN_RAD))
    return panel.Drive(amplitude, phase_rad)


def nominal_transmission(hologram: Tensor, slm: SLM) -> Complex:
    """T on a flawless bench."""
    return panel.transmission(panel.displayed(target(hologram, slm), slm), slm)


def device_transmission(hologram: Tensor, optics: Optics, device: Draws, step: Draws) -> Complex:
    """T on one device. Its pixels' errors and its scatter are the same under every hologram."""
    slm, noise = optics.slm, optics.noise
    drive = on_device(panel.levelled(target(hologram, slm), slm), optics, device)
    in_this_plane = noise.replace(shift_px=0.0, channel_phase_rad=0.0)  # the correlator applies those to the lags
    shown = disturbed_transmission(drive, slm, in_this_plane, device, step)
    if not noise.speckle:
        return shown
    sigma = root(ops.mean(shown.power()) * (noise.speckle / 2))
    scattered = device["speckle"].normal_pair(tuple(shown.re.shape))
    return shown.scaled(math.sqrt(1 - noise.speckle)).plus(scattered.scaled(sigma))
