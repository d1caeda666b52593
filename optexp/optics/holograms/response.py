"""From a hologram's transmission to its impulse response, on the lags that the windows can see."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, constant, matmul_along
from optexp.optics.layouts import TiledLayout
from optexp.optics.pixels import point_response_matrix, response_matrix


@dataclass(frozen=True, eq=False)
class LagAxis:
    """The lags from −reach to reach, kept as 0, 1, … reach, and then −0, −1, … −reach.

    The row for −l is the conjugate of that for l, so one real product gives both. That halves the work.
    """

    matrix: np.ndarray  # (lag from 0 to reach, filter pixel)

    @property
    def lags(self) -> np.ndarray:
        onwards = np.arange(len(self.matrix))
        return np.concatenate([onwards, -onwards])

    def index(self, lags: np.ndarray) -> np.ndarray:
        return np.where(lags < 0, len(self.matrix) - lags, lags)

    def smoothed(self, neighbour: float) -> "LagAxis":
        """For the response with this share of each neighbouring lag added. The last lag is lost."""
        before = np.concatenate([self.matrix[1:2].conj(), self.matrix[:-2]])
        return LagAxis(self.matrix[:-1] + neighbour * (before + self.matrix[1:]))


LagAxes = tuple[LagAxis, LagAxis]


def lag_matrix(layout: TiledLayout, axis: int, lags: np.ndarray) -> np.ndarray:
    """(lag, filter pixel), with the true P and the pixels' envelopes."""
    grid, period = layout.filter_grid[axis], layout.period_px[axis]
    if layout.optics.pixels == "square":
        return response_matrix(lags, grid, period, layout.camera_share, layout.off_axis_px[axis])
    return point_response_matrix(lags, grid, period)


@lru_cache(maxsize=16)
def lag_axes(layout: TiledLayout) -> LagAxes:
    """For rows and for columns, as far as the windows see."""
    axes = []
    for number, axis in enumerate(layout.tile_geometry):
        lags = np.arange(
            np.abs(layout.kernel_lags[..., number]).max() + axis.grid - min(-axis.lags[0], axis.lags[-1]) + 1
        )
        axes.append(LagAxis(lag_matrix(layout, number, lags)))
    return axes[0], axes[1]


def impulse_response(shown: Complex, axes: LagAxes) -> Complex:
    """h as (row lag, column lag), each in its axis's order."""
    down, across = (constant(np.concatenate([axis.matrix.real, axis.matrix.imag])) for axis in axes)
    plane = shown.map(lambda part: ops.reshape(part, part.shape[:2]))
    products = plane.map(lambda part: matmul_along(1, across, ops.matmul(down, part)))
    return _both_signs(_both_signs(products, 0), 1)


def _both_signs(products: Complex, axis: int) -> Complex:
    """From the sums with cosines c and with sines s, to c + is and c − is."""
    (re_cos, re_sin), (im_cos, im_sin) = ops.split(products.re, 2, axis), ops.split(products.imag, 2, axis)
    return Complex(
        ops.concatenate([re_cos - im_sin, re_cos + im_sin], axis),
        ops.concatenate([im_cos + re_sin, im_cos - re_sin], axis),
    )
