"""A tiled layer's whole frames for one image, on a flawless bench. The layer itself computes only its windows."""

import numpy as np
from keras import ops

from optexp.layers.hologram import HologramConv2D
from optexp.numerics.arrays import BATCH_LAST
from optexp.optics.holograms.panel import nominal_transmission
from optexp.optics.holograms.whole_frames import camera_of
from optexp.optics.layouts import TiledLayout


def input_field(layer: HologramConv2D, inputs: np.ndarray) -> np.ndarray:
    """Within the field stop, for the first image. Of a binary panel's bit planes, it is the highest."""
    correlator, layout = layer.correlator(), layer.layout()
    channels = correlator.shown_channels(ops.transpose(inputs[:1], BATCH_LAST))[-1]
    tiles = ops.convert_to_numpy(correlator.tiles(channels))[..., 0]
    field, (height, width) = np.zeros(layout.input_samples), layout.tiling.pitch
    for number, (row, column) in enumerate(layout.corners_in_stop):
        field[row : row + height, column : column + width] = tiles[..., number]
    return field


def transmission(layer: HologramConv2D, hologram: int) -> np.ndarray:
    """T, with zero frequency first."""
    return nominal_transmission(layer.correlator().holograms[hologram], layer.optics.slm).numpy()[..., 0, 0]


def camera_frame(layout: TiledLayout, field: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The intensity at each camera sample, with the axis in the middle, out to where one period's light ends."""
    camera_sides = np.array(layout.rig.camera.resolution_px[::-1]) // layout.rig.camera_sample_px
    reaches = (np.minimum(np.add(layout.filter_grid, layout.input_samples), camera_sides) - 1) // 2
    return camera_of(layout, shown, tuple(np.arange(-reach, reach + 1) for reach in reaches))(field)
