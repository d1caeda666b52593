"""The sheet of a tiled layer: its input panel, its first hologram, the camera's whole frame, and the windows."""

import numpy as np
from keras import ops
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from optexp.analysis import tiled_frames
from optexp.analysis.strips import COLUMNS, ROW_HEIGHT_IN, SHEET_WIDTH_IN, Strip, decibels, draw_strip, panel_strips
from optexp.layers.hologram import HologramConv2D
from optexp.optics.layouts import TiledLayout
from optexp.support.figures import new_figure

FRAMES_HEIGHT_IN = 7
MARK_COLOUR = "cyan"
DARKEST_PERCENT = 5  # of the camera's samples are drawn black


def tiled_sheet(layer: HologramConv2D, inputs: np.ndarray, outputs: np.ndarray) -> Figure:
    """For the first of these images."""
    layout = layer.layout()
    field, shown = tiled_frames.input_field(layer, inputs), tiled_frames.transmission(layer, 0)
    heights_in = [FRAMES_HEIGHT_IN, ROW_HEIGHT_IN, ROW_HEIGHT_IN]
    figure = new_figure(SHEET_WIDTH_IN, sum(heights_in))
    frames, *rows = figure.subfigures(3, height_ratios=heights_in, squeeze=False)[:, 0]
    panels, camera = frames.subfigures(1, 2, width_ratios=[3, 5])
    strips = _panel_strips(layout, field, shown)
    for strip, part in zip(strips, panels.subfigures(len(strips)), strict=True):
        draw_strip(strip, part)
    (axes,) = draw_strip(_camera_strip(tiled_frames.camera_frame(layout, field, shown)), camera)
    _mark_windows(axes, layout)
    for strip, row in zip(_window_strips(layer, inputs, outputs), rows, strict=True):
        draw_strip(strip, row)
    return figure


def _panel_strips(layout: TiledLayout, field: np.ndarray, shown: np.ndarray) -> list[Strip]:
    title = f"input tiles: {layout.channels} for channels, {layout.reference_tiles} for the reference"
    if layout.input_frames > 1:
        title += f"\nthe highest of {layout.input_frames} bit planes"
    return [
        Strip([title], [field], "field (share of full scale)", "samples", is_centred=True),
        *panel_strips(layout.optics.slm.modulation, [f"hologram 1 of {layout.holograms}"], [np.fft.fftshift(shown)]),
    ]


def _camera_strip(intensity: np.ndarray) -> Strip:
    frame_db = decibels(intensity)
    style = {"cmap": "inferno", "vmin": np.percentile(frame_db, DARKEST_PERCENT), "interpolation": "antialiased"}
    title = "camera, on a flawless bench, with each filter's window"
    return Strip([title], [frame_db], "intensity (dB)", "samples", is_centred=True, style=style)


def _mark_windows(axes: Axes, layout: TiledLayout) -> None:
    for number in layout.filters_in(0):
        rows, columns = layout.window(number)
        left, top = columns.min() - 0.5, rows.min() - 0.5
        width, height = np.ptp(columns) + 1, np.ptp(rows) + 1
        axes.add_patch(Rectangle((left, top), width, height, fill=False, color=MARK_COLOUR, linewidth=0.8))
        axes.text(left, top, str(number), color=MARK_COLOUR, fontsize=7, va="bottom")


def _window_strips(layer: HologramConv2D, inputs: np.ndarray, outputs: np.ndarray) -> list[Strip]:
    filters = range(min(COLUMNS, layer.filters))
    windows = ops.convert_to_numpy(layer.camera_frames(ops.convert_to_tensor(inputs[:1])))[0, -1]
    return [
        Strip([f"window {f}, upright" for f in filters], [windows[..., f] for f in filters], "intensity (a.u.)"),
        Strip([f"output {f}" for f in filters], [outputs[0, ..., f] for f in filters], "as read out (a.u.)"),
    ]
