"""A tiled layer's whole frames for one image, on a calibrated bench. The layer itself computes only its windows."""

from itertools import product

import numpy as np
from keras import ops
from scipy import signal

from optexp.layers.hologram import HologramConv2D
from optexp.numerics.arrays import BATCH_LAST
from optexp.optics.holograms.panel import nominal_transmission
from optexp.optics.layouts import TiledLayout
from optexp.optics.pixels import point_response_matrix, response_matrix

POINTS_PER_WINDOW = 3  # of Gauss's rule, along a side of the camera's window


def input_field(layer: HologramConv2D, inputs: np.ndarray) -> np.ndarray:
    """Within the field stop, for the first image. Of a binary panel's bit planes, it is the highest."""
    correlator, layout = layer.correlator(), layer.layout()
    _, channels = correlator.shown_channels(ops.transpose(inputs[:1], BATCH_LAST))[-1]
    tiles = ops.convert_to_numpy(correlator.tiles(channels))[..., 0]
    field, (height, width) = np.zeros(layout.input_samples), layout.tiling.pitch
    for number, (row, column) in enumerate(layout.tile_corners - layout.tile_corners.min(axis=0)):
        field[row : row + height, column : column + width] = tiles[..., number]
    return field


def transmission(layer: HologramConv2D, hologram: int) -> np.ndarray:
    """T, with zero frequency first."""
    return nominal_transmission(layer.correlator().holograms[hologram], layer.optics.slm).numpy()[..., 0, 0]


def camera_frame(layout: TiledLayout, field: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The intensity at each camera sample, with the axis in the middle, out to where one period's light ends."""
    down, across = (_responses(layout, axis) for axis in (0, 1))
    intensity = np.zeros(())
    for (row_weight, rows), (column_weight, columns) in product(down, across):
        output = signal.fftconvolve(rows @ shown @ columns.T, field, mode="valid")
        intensity = intensity + row_weight * column_weight * np.abs(output) ** 2
    return intensity[::-1, ::-1]  # the lenses turn the image


def _responses(layout: TiledLayout, axis: int) -> list[tuple[float, np.ndarray]]:
    """For each point of the camera's window, its weight and its (lag, filter pixel) matrix."""
    grid, period, span = layout.filter_grid[axis], layout.period_px[axis], layout.input_samples[axis]
    camera_side = layout.rig.camera.resolution_px[::-1][axis] // layout.rig.camera_sample_px
    reach = (min(grid + span, camera_side) - 1) // 2
    first_lit = layout.tile_corners[:, axis].min()
    lags = np.arange(-reach - (first_lit + span - 1), reach - first_lit + 1)
    if layout.optics.pixels == "point":
        return [(1.0, point_response_matrix(lags, grid, period))]
    offsets, weights = np.polynomial.legendre.leggauss(POINTS_PER_WINDOW)
    return [
        (weight / 2, response_matrix(lags + offset * layout.camera_share / 2, grid, period, camera_share=0.0))
        for offset, weight in zip(offsets, weights, strict=True)
    ]
