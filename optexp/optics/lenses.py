"""The two Fourier transforms, as matrix products on small grids and as FFTs on large ones.

A spectrum is (half of the rows, column, 2·channel, batch): real parts, then imaginary parts.
"""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor, constant, matmul_along, slice_along
from optexp.optics.geometry import Axis, Geometry
from optexp.optics.pixels import slope_response

LARGEST_MATRIX_GRID_PX = 300  # beyond this side the FFT wins


def phasors(first: np.ndarray, second: np.ndarray, period: int) -> np.ndarray:
    """exp(2πi·first·second/period), for every pair."""
    return np.exp(2j * math.pi * (np.outer(first, second) % period) / period)


def row_weights(rows: Axis) -> np.ndarray:
    """Each kept row's share of the grid: all but zero and Nyquist also stand for their mirror image."""
    return np.where(2 * np.arange(rows.half) % rows.grid == 0, 1, 2) / rows.grid


def to_fourier_plane(images: Tensor, geometry: Geometry) -> Tensor:
    """The zero-padded DFT of real (row, column, channel, batch) images."""
    rows, columns = geometry
    channels = images.shape[2]
    if max(geometry.grid) > LARGEST_MATRIX_GRID_PX:
        return _forward_fft(images, geometry)
    row_dft = phasors(np.arange(rows.half), -np.arange(rows.size), rows.grid)  # (row frequency, row)
    column_dft = phasors(np.arange(columns.grid), -np.arange(columns.size), columns.grid)  # (frequency, column)
    row_matrix = np.stack([row_dft.real, row_dft.imag], 1).reshape(-1, rows.size)  # (row frequency·part, row)
    column_matrix = _real_form(column_dft).transpose(1, 0, 2, 3).reshape(2 * columns.grid, -1)
    by_row = matmul_along(0, constant(row_matrix), images)
    by_row = ops.reshape(by_row, (rows.half, 2 * columns.size, -1))  # (row frequency, part·column, channel·batch)
    spectrum = ops.matmul(constant(column_matrix), by_row)  # (row frequency, column frequency·part, channel·batch)
    return ops.reshape(spectrum, (rows.half, columns.grid, 2 * channels, -1))


def to_detector(spectrum: Tensor, geometry: Geometry) -> Tensor:
    """The inverse DFT of a Hermitian spectrum, at the detector pixels that are read: (row, column, filter, batch)."""
    if max(geometry.grid) > LARGEST_MATRIX_GRID_PX:
        return _inverse_fft(spectrum, geometry)
    return _inverse_rows(_inverse_columns(spectrum, geometry), geometry, spectrum.shape[2] // 2)


def to_camera_windows(spectrum: Tensor, geometry: Geometry, camera_share: float) -> list[Tensor]:
    """As `to_detector`, followed by the field's slopes within each window: down, across, and both."""
    down, across = (slope_response(np.fft.fftfreq(axis.grid), camera_share) for axis in geometry)
    by_column = [_inverse_columns(spectrum, geometry, gains) for gains in (1.0, across)]
    row_gains = (1.0, down[: geometry.rows.half])
    return [_inverse_rows(part, geometry, spectrum.shape[2] // 2, gains) for part in by_column for gains in row_gains]


def _inverse_columns(spectrum: Tensor, geometry: Geometry, gains: np.ndarray | float = 1.0) -> Tensor:
    """To (row frequency, part·column, filter·batch)."""
    rows, columns = geometry
    dft = phasors(np.array(columns.samples), np.arange(columns.grid), columns.grid) * gains / columns.grid
    matrix = _real_form(dft).transpose(0, 1, 3, 2).reshape(-1, 2 * columns.grid)  # (part·column, frequency·part)
    return ops.matmul(constant(matrix), ops.reshape(spectrum, (rows.half, 2 * columns.grid, -1)))


def _inverse_rows(by_column: Tensor, geometry: Geometry, filters: int, gains: np.ndarray | float = 1.0) -> Tensor:
    rows = geometry.rows
    dft = phasors(np.array(rows.samples), np.arange(rows.half), rows.grid) * gains * row_weights(rows)
    matrix = np.stack([dft.real, -dft.imag], 2).reshape(-1, 2 * rows.half)  # (row, frequency·part), for the real part
    field = ops.matmul(constant(matrix), ops.reshape(by_column, (2 * rows.half, -1)))
    return ops.reshape(field, (*geometry.output, filters, -1))


def _real_form(matrix: np.ndarray) -> np.ndarray:
    """A complex matrix as (output part, output, input part, input)."""
    return np.array([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]]).transpose(0, 2, 1, 3)


def _forward_fft(images: Tensor, geometry: Geometry) -> Tensor:
    rows, columns = geometry
    by_row = ops.rfft(ops.transpose(images, (2, 3, 1, 0)), fft_length=rows.grid)
    padding = [(0, 0), (0, 0), (0, 0), (0, columns.grid - columns.size)]
    spectrum = ops.fft(tuple(ops.pad(ops.swapaxes(part, 2, 3), padding) for part in by_row))
    return ops.transpose(ops.concatenate(spectrum), (2, 3, 0, 1))


def _inverse_fft(spectrum: Tensor, geometry: Geometry) -> Tensor:
    rows, columns = geometry
    re, im = ops.split(ops.transpose(spectrum, (2, 3, 0, 1)), 2)
    # Keras has no 1-D inverse FFT; swapping the parts on both sides of a forward one makes it.
    im, re = (ops.swapaxes(_sampled(part, columns), 2, 3) for part in ops.fft((im, re)))
    field = _sampled(ops.irfft((re, im), fft_length=rows.grid), rows) / columns.grid
    return ops.transpose(field, (3, 2, 0, 1))


def _sampled(values: Tensor, axis: Axis) -> Tensor:
    span = slice_along(values, 3, axis.samples.start, axis.samples.stop)
    return span if axis.samples.step == 1 else span[..., :: axis.samples.step]
