"""Errors in the filter plane: those of one device, and flicker."""

import math
from dataclasses import replace

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant, indicator
from optexp.numerics.draws import Draws
from optexp.optics import slm as panel
from optexp.optics.geometry import from_centre_px
from optexp.optics.lenses import phasors
from optexp.optics.settings import SLM, Noise, Optics
from optexp.optics.surfaces import orders_between, unit_polynomials

ABERRATION_ORDER = 4


def on_device(levelled: panel.Drive, optics: Optics, device: Draws) -> panel.Drive:
    """The drive with this device's own crosstalk."""
    error = optics.noise.crosstalk_error
    return panel.blurred(levelled, optics.slm, 1.0 + device["crosstalk"].normal(sigma=error) if error else None)


def filter_shift(slm: SLM, noise: Noise, device: Draws) -> tuple[Tensor, Tensor]:
    """How far the filter is off the axis, down and across, in filter pixels."""
    direction_rad = device["shift"].uniform() * (2 * math.pi)
    length_px = noise.shift_px / slm.macro_pixel
    return length_px * ops.sin(direction_rad), length_px * ops.cos(direction_rad)


def disturbed_transmission(drive: panel.Drive, slm: SLM, noise: Noise, device: Draws, step: Draws) -> Complex:
    """T as the light meets it. Calibration errors act on the modulated light, alignment on all of it."""
    shown = panel.transmission(_miscalibrated(drive, slm, noise, device, step), slm)
    rows, columns, _, channels = shown.re.shape
    if noise.shift_px:
        for axis, shift_px in enumerate(filter_shift(slm, noise, device)):
            shown = _shifted(shown, axis, shift_px)
    path_rad = []
    if noise.defocus_rad:
        sign = 2.0 * indicator(device["defocus"].uniform() < 0.5) - 1.0
        radius_squared = np.add.outer(*((2 * np.fft.fftfreq(n)) ** 2 for n in (rows, columns)))
        path_rad.append(sign * constant(noise.defocus_rad * radius_squared[:, :, None, None]))
    if noise.aberration_rad:
        path_rad.append(noise.aberration_rad * _aberration(rows, columns, device)[:, :, None, None])
    if noise.channel_phase_rad:
        path_rad.append(device["channel phase"].normal((channels,), noise.channel_phase_rad))
    return shown.times(Complex.phasor(sum(path_rad))) if path_rad else shown


def _aberration(rows: int, columns: int, device: Draws) -> Tensor:
    """A random smooth surface of unit rms: polynomials of orders 2 to 4, without their defocus."""
    is_used = orders_between(2, ABERRATION_ORDER)
    defocus = np.zeros(is_used.shape)
    defocus[0, 2] = defocus[2, 0] = math.sqrt(0.5)
    weights = device["aberration"].normal(is_used.shape) * constant(is_used)
    weights = weights - constant(defocus) * ops.sum(weights * constant(defocus))
    down, across = (constant(unit_polynomials(2 * np.fft.fftfreq(side), ABERRATION_ORDER)) for side in (rows, columns))
    return ops.matmul(ops.matmul(down, weights / ops.sqrt(ops.sum(ops.square(weights)))), ops.transpose(across))


def _miscalibrated(drive: panel.Drive, slm: SLM, noise: Noise, device: Draws, step: Draws) -> panel.Drive:
    if noise.phase_gain_error:
        drive = panel.in_first_turn(drive, slm)
        slope = 1.0 + device["phase gain"].normal(sigma=noise.phase_gain_error)
        drive = replace(drive, phase_rad=drive.phase_rad * slope)
    amplitude, phase_rad = drive.amplitude, drive.phase_rad
    shape = tuple((phase_rad if amplitude is None else amplitude).shape)  # type: ignore[union-attr]
    calibration = device["calibration"].normal_pair(shape)
    if noise.amplitude_error:
        factor = 1.0 + noise.amplitude_error * calibration.imag
        amplitude = factor if amplitude is None else amplitude * factor
    errors_rad = [noise.phase_error_rad * calibration.re] if noise.phase_error_rad else []
    if noise.flicker_rad:
        errors_rad.append(noise.flicker_rad * step["flicker"].quick_normal(shape))
    for error_rad in errors_rad:
        phase_rad = error_rad if phase_rad is None else phase_rad + error_rad
    return panel.Drive(amplitude, phase_rad)


def _shifted(shown: Complex, axis: int, shift_px: Tensor) -> Complex:
    """Multiply the impulse response by exp(2πi·s·n/P), as one matrix on the filter."""
    grid = shown.re.shape[axis]
    lags = from_centre_px(grid).round().astype(int)
    to_filter = phasors(np.arange(grid), -lags, grid)
    ramp = Complex.phasor(shift_px * constant(2 * math.pi * lags / grid))
    ramped = Complex.constant(to_filter).times(ramp)
    to_response = to_filter.conj().T / grid
    return shown.transformed(axis, Complex.constant(to_response).transformed(0, ramped))
