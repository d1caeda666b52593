"""The two Fourier transforms, as matrix products on small grids and as FFTs on large ones.

A spectrum is (half of the rows, column, 2·channel, batch): real parts, then imaginary parts. A filter's block is
(half of the rows, column, 2·filter, 2·channel).
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant, matmul_along, slice_along
from optexp.optics.geometry import Axis, Geometry
from optexp.optics.pixels import slope_response

LARGEST_MATRIX_GRID_PX = 300  # beyond this side the FFT wins
FOLDING_IMAGES_PER_COLUMN = 4  # from here on, a batch repays the making of `_folded_columns`' matrices


def phasors(first: np.ndarray, second: np.ndarray, period: int) -> np.ndarray:
    """exp(2πi·first·second/period), for every pair."""
    return np.exp(2j * math.pi * (np.outer(first, second) % period) / period)


def row_weights(rows: Axis) -> np.ndarray:
    """Each kept row's share of the grid: all but zero and Nyquist also stand for their mirror image."""
    return np.where(2 * np.arange(rows.half) % rows.grid == 0, 1, 2) / rows.grid


def filtered(images: Tensor, blocks: Sequence[Tensor], geometry: Geometry, camera_share: float) -> list[list[Tensor]]:
    """For each Hermitian filter, the field at the detector pixels that are read: (row, column, filter, batch).

    Where a camera averages over a share of each sample, the field's slopes there follow: down, across, and both.
    """
    _, width, channels, batch = images.shape
    filters, takes_ffts = blocks[0].shape[2] // 2, max(geometry.grid) > LARGEST_MATRIX_GRID_PX
    if channels == 1 and (batch or 0) >= FOLDING_IMAGES_PER_COLUMN * width and not takes_ffts:
        by_row = _forward_rows(images, geometry)
        ways_back = [partial(_folded_columns, by_row, block, geometry) for block in blocks]
    else:
        spectrum = _forward_fft(images, geometry) if takes_ffts else _forward_matrices(images, geometry)
        products = [ops.matmul(block, spectrum) for block in blocks]
        if takes_ffts and not camera_share:
            return [[_inverse_fft(product, geometry)] for product in products]
        ways_back = [partial(_inverse_columns, product, geometry, geometry.columns.samples) for product in products]
    row_gains, column_gains = (_window_gains(axis, camera_share) for axis in geometry)
    return [
        [_inverse_rows(part, geometry, filters, gains) for part in map(way_back, column_gains) for gains in row_gains]
        for way_back in ways_back
    ]


def _window_gains(axis: Axis, camera_share: float) -> list[np.ndarray]:
    """On each frequency: for the field's mean over the camera's window, and then for its slope."""
    slopes = [slope_response(np.fft.fftfreq(axis.grid), camera_share)] if camera_share else []
    return [np.ones(axis.grid), *slopes]


def _forward_rows(images: Tensor, geometry: Geometry) -> Tensor:
    """From real (row, column, channel, batch) images to (row frequency, part·column, channel·batch)."""
    rows, columns = geometry
    dft = phasors(np.arange(rows.half), -np.arange(rows.size), rows.grid)  # (frequency, row)
    matrix = np.stack([dft.real, dft.imag], 1).reshape(-1, rows.size)  # (frequency·part, row)
    return ops.reshape(matmul_along(0, constant(matrix), images), (rows.half, 2 * columns.size, -1))


def _forward_matrices(images: Tensor, geometry: Geometry) -> Tensor:
    rows, columns = geometry
    dft = phasors(np.arange(columns.grid), -np.arange(columns.size), columns.grid)  # (frequency, column)
    matrix = _real_form(dft).transpose(1, 0, 2, 3).reshape(2 * columns.grid, -1)  # (frequency·part, part·column)
    spectrum = ops.matmul(constant(matrix), _forward_rows(images, geometry))
    return ops.reshape(spectrum, (rows.half, columns.grid, 2 * images.shape[2], -1))


def _inverse_columns(spectrum: Tensor, geometry: Geometry, places: range, gains: np.ndarray) -> Tensor:
    """To (row frequency, part·place, filter·batch)."""
    rows, columns = geometry
    dft = phasors(np.array(places), np.arange(columns.grid), columns.grid) * gains / columns.grid
    matrix = _real_form(dft).transpose(0, 1, 3, 2).reshape(-1, 2 * columns.grid)  # (part·place, frequency·part)
    return ops.matmul(constant(matrix), ops.reshape(spectrum, (rows.half, 2 * columns.grid, -1)))


def _folded_columns(by_row: Tensor, block: Tensor, geometry: Geometry, gains: np.ndarray) -> Tensor:
    """One channel's way along the columns, through both lenses and the filter, as one product a row frequency."""
    rows, columns = geometry
    taps = _inverse_columns(block, geometry, range(columns.grid), gains)
    taps = ops.reshape(taps, (2 * rows.half * columns.grid, -1))  # (row frequency·part·lag, filter·input part)
    lags = np.subtract.outer(columns.samples, np.arange(columns.size)) % columns.grid  # (place, column)
    wanted = np.add.outer(np.arange(2 * rows.half) * columns.grid, lags).astype(np.int32)
    matrices = ops.swapaxes(ops.take(taps, wanted, axis=0), 2, 3)  # (row frequency·part, place, filter·part, column)
    return ops.matmul(ops.reshape(matrices, (rows.half, -1, 2 * columns.size)), by_row)


def _inverse_rows(by_column: Tensor, geometry: Geometry, filters: int, gains: np.ndarray) -> Tensor:
    rows = geometry.rows
    dft = phasors(np.array(rows.samples), np.arange(rows.half), rows.grid) * gains[: rows.half] * row_weights(rows)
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
    by_column = Complex(*ops.split(ops.transpose(spectrum, (2, 3, 0, 1)), 2)).unscaled_inverse_fft()
    by_column = by_column.map(lambda part: ops.swapaxes(_sampled(part, columns), 2, 3))
    field = _sampled(ops.irfft((by_column.re, by_column.im), fft_length=rows.grid), rows) / columns.grid
    return ops.transpose(field, (3, 2, 0, 1))


def _sampled(values: Tensor, axis: Axis) -> Tensor:
    span = slice_along(values, 3, axis.samples.start, axis.samples.stop)
    return span if axis.samples.step == 1 else span[..., :: axis.samples.step]
