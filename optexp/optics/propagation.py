"""The arithmetic of the 4f correlator: lens, filter, lens.

Images are (row, column, channel, batch) and filters (row, column, filter, channel). In that order each
1-D DFT is one large real matrix product with the padding or the crop folded in, and the channel sum is a
2F × 2C real product per frequency. Images are real, so only half of the row frequencies are kept.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import add

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant, indicator, matmul_along
from optexp.optics import lenses
from optexp.optics.geometry import Axis, Geometry
from optexp.optics.light import Light

ROUNDING_NOISE = 1e-6  # of Σ|w|


def wanted_filter(kernel: Tensor, geometry: Geometry, half: bool) -> Complex:
    """G: the spectrum of a Conv2D kernel, centred on the origin."""
    kernel = ops.swapaxes(kernel, 2, 3)
    rows, columns = _kernel_phasors(geometry.rows), _kernel_phasors(geometry.columns)
    rows = rows[: geometry.rows.half] if half else rows
    by_column = ops.concatenate([matmul_along(1, constant(part), kernel) for part in (columns.real, columns.imag)])
    return Complex(
        matmul_along(0, constant(np.hstack([rows.real, -rows.imag])), by_column),
        matmul_along(0, constant(np.hstack([rows.imag, rows.real])), by_column),
    )


def without_rounding_noise(wanted: Complex, kernel: Tensor) -> Complex:
    """Make near-zero parts +0, or rounding would pick the phase at a box or Sobel kernel's exact zeros."""
    floor = ROUNDING_NOISE * ops.transpose(ops.sum(ops.abs(kernel), axis=(0, 1)))
    return wanted.map(lambda part: part - ops.stop_gradient(part * indicator(ops.abs(part) <= floor)))


def _kernel_phasors(axis: Axis) -> np.ndarray:
    return lenses.phasors(np.arange(axis.grid), np.arange(axis.kernel) - axis.centre, axis.grid)


def real_blocks(response: Complex, geometry: Geometry, hermitian: bool) -> list[Tensor]:
    """The filter as real 2F × 2C matrices: one set for Re u and, without symmetry, one for Im u."""
    return [_block(part) for part in ([response] if hermitian else hermitian_parts(response, geometry.rows.half))]


def _block(part: Complex) -> Tensor:
    re, im = part.re, part.imag
    if re.shape[3] > 1:
        return ops.concatenate([ops.concatenate([re, -im], 3), ops.concatenate([im, re], 3)], 2)
    # Joining along an axis of length 1 copies number by number, so join along the filters instead.
    re, im = ops.squeeze(re, 3), ops.squeeze(im, 3)
    return ops.swapaxes(ops.reshape(ops.concatenate([re, im, -im, re], 2), (*re.shape[:2], 2, -1)), 2, 3)


def hermitian_parts(response: Complex, half: int) -> list[Complex]:
    """A and B of T = A + iB, each Hermitian, on half of the rows."""
    halved, (rows, columns) = Complex(response.re, response.imag).scaled(0.5), response.re.shape[:2]
    here, opposite = (
        halved.map(partial(_at, sign * np.arange(half) % rows, sign * np.arange(columns) % columns)) for sign in (1, -1)
    )
    return [
        Complex(here.re + opposite.re, here.imag - opposite.imag),
        Complex(here.imag + opposite.imag, opposite.re - here.re),
    ]


def _at(rows: np.ndarray, columns: np.ndarray, values: Tensor) -> Tensor:
    """These rows and columns. One gather is quicker to run, and to trace, than slices and flips."""
    places = np.add.outer(rows * values.shape[1], columns).astype(np.int32)
    return ops.take(ops.reshape(values, (-1, *values.shape[2:])), places, axis=0)


def coherent_light(images: Tensor, blocks: Sequence[Tensor], geometry: Geometry, window: float = 0) -> Light:
    """The field at the detector, summed over channels: (row, column, filter, batch).

    `window` is the share of a sample's side over which a camera averages the intensity.
    """
    parts = lenses.filtered(images, blocks, geometry, window)  # for Re u and, without symmetry, for Im u
    slope_powers = [ops.square(slope) for part in parts for slope in part[1:]]
    return Light(Complex(*(part[0] for part in parts)), reduce(add, slope_powers) if window else None)


def channel_lights(images: Tensor, blocks: Sequence[Tensor], geometry: Geometry, window: float) -> Iterator[Light]:
    """Each channel's own field, one after another, so that each stays small enough for the cache."""
    channels, plane = images.shape[2], tuple(blocks[0].shape[:2])
    by_channel = [ops.unstack(ops.moveaxis(ops.reshape(block, (*plane, -1, 2, channels)), 4, 0)) for block in blocks]
    for channel, *channel_blocks in zip(ops.split(images, channels, axis=2), *by_channel, strict=True):
        yield coherent_light(channel, channel_blocks, geometry, window)


def grid_mean(values: Tensor, geometry: Geometry) -> Tensor:
    """The mean over the whole layer of an even function, given on all of the rows or on half of them."""
    if values.shape[0] == geometry.rows.grid:
        return ops.mean(values)
    weights = lenses.row_weights(geometry.rows) / math.prod(values.shape[1:])
    return ops.sum(ops.sum(values, axis=(1, 2, 3)) * constant(weights))
