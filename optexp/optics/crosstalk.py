"""The blur between a panel's neighbouring pixels: a Gaussian, integrated over each pixel.

Zero frequency comes first in the arrays, but lies in the middle of the panel. The edge pixels reach outwards for ever.
"""

import math
from functools import partial

import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor, constant, fused, matmul_along, slice_along

MOST_SPREAD = 3  # a device's crosstalk is at most this many times the nominal one
REACH_SIGMAS = 5
PIXELS_PER_TAP = 16  # on a grid this many times wider than the blur, shifted copies are cheaper than a matrix


def with_crosstalk(values: Tensor, sigma_px: float, spread: Tensor | None) -> Tensor:
    """Blur (row, column, ...) values by `sigma_px`, or by `spread` times it."""
    widest_px = sigma_px if spread is None else sigma_px * MOST_SPREAD
    reach_px = max(math.ceil(REACH_SIGMAS * widest_px - 0.5), 1)
    true_sigma_px = constant(sigma_px) if spread is None else sigma_px * ops.clip(spread, 1e-3, MOST_SPREAD)
    for axis in (0, 1):
        grid = values.shape[axis]
        if grid > PIXELS_PER_TAP * (2 * reach_px + 1):
            values = _as_shifted_copies(values, axis, true_sigma_px, reach_px)
        else:
            weights = _weights(np.fft.ifftshift(np.arange(grid)), grid, true_sigma_px)
            values = matmul_along(axis, ops.roll(weights, -(grid // 2), axis=1), values)
    return values


def _weights(places: np.ndarray, pixels: int, sigma_px: Tensor) -> Tensor:
    """What each of `places` takes from each of a row of pixels."""
    edges = np.concatenate([[-1e6], np.arange(pixels - 1) + 0.5, [1e6]])
    below = 0.5 * ops.erf(constant(edges - places[:, None]) / (math.sqrt(2) * sigma_px))
    return below[:, 1:] - below[:, :-1]


def _as_shifted_copies(values: Tensor, axis: int, sigma_px: Tensor, reach_px: int) -> Tensor:
    grid = values.shape[axis]
    taps = ops.unstack(_weights(np.array([reach_px]), 2 * reach_px + 1, sigma_px)[0])
    positive, negative = ops.split(values, [grid - grid // 2], axis)
    first, last = slice_along(negative, axis, 0, 1), slice_along(positive, axis, grid - grid // 2 - 1, grid - grid // 2)
    on_panel = ops.concatenate([*[first] * reach_px, negative, positive, *[last] * reach_px], axis)
    return ops.roll(_SUMS_OF_COPIES[axis](on_panel, taps), -(grid // 2), axis)


def _sum_of_copies(axis: int, values: Tensor, taps: list[Tensor]) -> Tensor:
    parts = (slice(start, start + 1 - len(taps) or None) for start in range(len(taps)))
    return sum(tap * (values[:, part] if axis else values[part]) for part, tap in zip(parts, taps, strict=True))


_SUMS_OF_COPIES = [fused(partial(_sum_of_copies, axis)) for axis in (0, 1)]
