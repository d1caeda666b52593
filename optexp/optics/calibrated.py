"""What a calibrated bench is known to do to the light: its aberration, its turned filter panel and its beam."""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant
from optexp.optics.geometry import from_centre_px
from optexp.optics.layouts import Layout
from optexp.optics.surfaces import surface


def aberration(layout: Layout) -> np.ndarray:
    """The phasor at each filter pixel, as (row, column, 1, 1). Zero frequency comes first."""
    assert layout.calibration
    down, across = (2 * from_centre_px(side) / layout.rig_period_px for side in layout.filter_grid)
    return np.exp(1j * surface(layout.calibration.aberration_rad, down, across))[:, :, None, None]


def as_the_light_meets(shown: Complex, layout: Layout) -> Complex:
    """T with the bench's aberration, on axes that lie along the input panel's."""
    if not layout.calibration:
        return shown
    return turned(shown.times(Complex.constant(aberration(layout))), constant(layout.calibration.rotation_rad))


def illumination(layout: Layout, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The beam's complex field on the input panel, at these samples from the axis."""
    known = layout.calibration
    if not known:
        return np.ones((len(rows), len(columns)))
    down, across = rows / known.input_reach, columns / known.input_reach
    return np.exp(surface(known.beam, down, across) + 1j * surface(known.input_phase_rad, down, across))


def turned(shown: Complex, angle_rad: Tensor) -> Complex:
    """(row, column, ...) values turned about the first, by three shears. The impulse response turns with them."""
    plane = Complex(shown.re, shown.imag).map(lambda part: ops.moveaxis(part, (0, 1), (-2, -1)))
    across_per_row, down_per_column = -ops.tan(angle_rad / 2), ops.sin(angle_rad)
    plane = _sheared(plane, across_per_row)
    plane = _transposed(_sheared(_transposed(plane), down_per_column))
    return _sheared(plane, across_per_row).map(lambda part: ops.moveaxis(part, (-2, -1), (0, 1)))


def _sheared(plane: Complex, shift_per_row: Tensor) -> Complex:
    rows, columns = plane.re.shape[-2:]
    ramp_rad = shift_per_row * constant(-2 * math.pi * np.outer(from_centre_px(rows), np.fft.fftfreq(columns)))
    return plane.fft().times(Complex.phasor(ramp_rad)).unscaled_inverse_fft().scaled(1 / columns)


def _transposed(plane: Complex) -> Complex:
    return plane.map(lambda part: ops.swapaxes(part, -2, -1))
