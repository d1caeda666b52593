"""A layer's inputs as frames of the rig's input panel."""

import numpy as np
from keras import ops

from optexp.layers.hologram import HologramConv2D
from optexp.layers.optical import Conv2DOptical
from optexp.numerics.arrays import BATCH_FIRST, BATCH_LAST, constant
from optexp.optics.layouts import Layout
from optexp.rig.codes import spanning_codes
from optexp.rig.depths import input_depth
from optexp.rig.frame_files import code_type
from optexp.rig.rasters import Raster


def input_codes(layout: Layout) -> np.ndarray:
    """The code of each of the rig's input levels; a bit plane has two."""
    assert layout.rig
    bits = 1 if layout.rig.input.binary else layout.optics.slm.input_bits or 1
    return spanning_codes(bits, input_depth(layout.rig)).astype(code_type(input_depth(layout.rig)))


def input_levels(layer: Conv2DOptical, inputs: np.ndarray) -> np.ndarray:
    """The level of each sample within the field stop, as (image, input frame, row, column).

    The input frames are a tiled layer's bit planes, if it has any, and another layer's channels.
    """
    shares = _tiled(layer, inputs) if isinstance(layer, HologramConv2D) else _separate(layer, inputs)
    return np.round(shares * (len(input_codes(layer.layout())) - 1)).astype(int)


def input_frame(layout: Layout, levels: np.ndarray) -> np.ndarray:
    """At the input panel's resolution, from one frame's levels."""
    assert layout.rig
    return Raster.of_input(layout.rig).frame(*layout.stop_places, input_codes(layout)[levels])


def _tiled(layer: HologramConv2D, inputs: np.ndarray) -> np.ndarray:
    layout, (height, width) = layer.layout(), layer.image_size
    planes = layer.correlator().shown_channels(ops.transpose(constant(inputs), BATCH_LAST))
    channels = np.stack([ops.convert_to_numpy(plane).transpose(BATCH_FIRST) for plane in planes], axis=1)
    shares = np.zeros((*channels.shape[:2], *layout.input_samples))
    for tile, (top, left) in enumerate(layout.corners_in_stop):
        shares[..., top : top + height, left : left + width] = channels[..., tile] if tile < layout.channels else 1
    return shares


def _separate(layer: Conv2DOptical, inputs: np.ndarray) -> np.ndarray:
    assert layer.rig and layer.input_exposure is not None
    shown, leak = ops.convert_to_numpy(layer.shown_input(constant(inputs))), layer.rig.input.leak
    peak = np.sqrt(layer.input_exposure.numpy()[0]) or shown.max() or 1.0
    return np.moveaxis(np.clip((shown / peak - leak) / (1 - leak), 0, 1), 3, 1)
