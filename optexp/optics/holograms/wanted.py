"""The taps that a layer's holograms should hold, sized by a sample of its inputs.

The input panel shows each channel as a share of that channel's full scale, and the reference tiles as 1.
"""

from dataclasses import dataclass

import numpy as np
from keras import ops

from optexp.optics.calibrated import illumination
from optexp.optics.camera import SATURATED_SHARE
from optexp.optics.layouts import TiledLayout

REFERENCE_RMS = 4.0  # the least reference, in units of the field's rms
FOLDED_SHARE = 1e-4  # of the field's values may lie below minus the reference, and fold back
REFERENCE_LIGHT = 0.7  # of the kernels' light. The channels are dimmed until the references need no more
MOST_DIMMING = 4.0  # which costs two of the input panel's bits
DARK = 1e-3  # of the brightest channel or filter: a fainter one is sized as if it were this bright


@dataclass(frozen=True)
class Wanted:
    """A layer's kernels and references, in the panel's units."""

    taps: np.ndarray  # (row, column, tile, filter), as a Conv2D kernel, up to one factor for each hologram
    input_full_scales: np.ndarray  # each channel's amplitude at the panel's top level
    filter_gains: np.ndarray  # the field that the taps give for an output of 1
    neighbour_correlation: float  # of the inputs, which tells at which frequencies an error matters


def wanted_taps(layout: TiledLayout, kernel: np.ndarray, bias: np.ndarray | None, inputs: np.ndarray) -> Wanted:
    """For a Conv2D's kernel and bias, and (image, row, column, channel) amplitudes."""
    optics, leak = layout.optics, layout.rig.input.leak
    if optics.bias == "attenuator":
        kernel = kernel * bias
    peaks = _not_dark(inputs.max(axis=(0, 1, 2)))
    brightest = _bit_planes(inputs, peaks, layout.input_frames) if layout.rig.input.binary else inputs
    shape = layout.convolution
    fields = ops.convert_to_numpy(ops.conv(brightest, kernel, shape.strides, shape.padding)).reshape(-1, layout.filters)
    if optics.reads_field:
        references = np.maximum(REFERENCE_RMS * _rms(fields, 0), -np.quantile(fields, FOLDED_SHARE, axis=0))
    else:
        references = bias if bias is not None and optics.bias == "additive" else np.zeros(layout.filters)
    # Halfway between equal light for each filter, which suits scatter, and equal brightness, which suits the camera.
    brightness = np.quantile(np.abs(fields + references), 1 - SATURATED_SHARE, axis=0)
    gains = 1 / np.sqrt(_not_dark(_rms(kernel, (0, 1, 2))) * _not_dark(brightness))
    kernel, references = kernel * gains, references * gains
    full_scales = peaks if layout.rig.input.binary else _full_scales(kernel, references, inputs, peaks, layout)
    taps = np.zeros((*kernel.shape[:2], layout.tiles, layout.filters))
    taps[:, :, : layout.channels] = kernel * full_scales[:, None] / (1 - leak)
    leaked = leak * taps.sum(axis=(0, 1, 2))  # through the kernels, from the channels' dark pixels
    rows, columns = layout.geometry
    taps[rows.centre, columns.centre, layout.channels :] = (references - leaked) / layout.reference_tiles
    return Wanted(taps, full_scales, gains, _neighbour_correlation(brightest / full_scales))


def tile_illumination(layout: TiledLayout) -> np.ndarray:
    """The beam's mean complex field on each tile. The hologram undoes it."""
    rows, columns = (np.arange(side) for side in layout.image_size)
    return np.array([illumination(layout, top + rows, left + columns).mean() for top, left in layout.tile_corners])


def _full_scales(
    kernel: np.ndarray, references: np.ndarray, inputs: np.ndarray, peaks: np.ndarray, layout: TiledLayout
) -> np.ndarray:
    """A channel that is shown brighter scatters more, and its kernels need less light. This balances the two."""
    kernel_norms = _not_dark(np.sqrt(np.square(kernel).sum(axis=(0, 1, 3))))
    balanced = np.sqrt(_rms(inputs, (0, 1, 2)) / kernel_norms)
    reference_light = np.square(references).sum() / layout.reference_tiles
    kernel_light = np.square(kernel_norms * balanced).sum() or 1.0
    return np.clip(balanced * np.sqrt(reference_light / (REFERENCE_LIGHT * kernel_light)), peaks, MOST_DIMMING * peaks)


def _bit_planes(inputs: np.ndarray, peaks: np.ndarray, bits: int) -> np.ndarray:
    """One plane of each image, taking the bits in turn."""
    levels = np.round(inputs / peaks * (2**bits - 1)).astype(int)
    return (((levels >> np.arange(len(inputs)).reshape(-1, 1, 1, 1) % bits) & 1) * peaks).astype(np.float32)


def _neighbour_correlation(images: np.ndarray) -> float:
    products = (images[:, 1:] * images[:, :-1]).sum() + (images[:, :, 1:] * images[:, :, :-1]).sum()
    return float(products / (2 * np.square(images).sum() or 1))


def _rms(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    return np.sqrt(np.square(values).mean(axis=axis))


def _not_dark(sizes: np.ndarray) -> np.ndarray:
    return np.maximum(sizes, DARK * sizes.max() or 1.0)
