"""Rows of pictures that share a colour bar, and sheets of such rows."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from optexp.optics.settings.panel import Modulation
from optexp.support.figures import new_figure

COLUMNS = 4
SHEET_WIDTH_IN, ROW_HEIGHT_IN = 12, 2.5
DARKEST_DB = -60


class Strip(NamedTuple):
    """A row of pictures that share a colour bar."""

    titles: list[str]
    planes: list[np.ndarray]
    quantity: str
    axis_unit: str = "px"
    is_centred: bool = False
    style: dict[str, Any] | None = None


def decibels(power: np.ndarray) -> np.ndarray:
    """From the brightest value."""
    return 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (DARKEST_DB / 10)))


def panel_strips(modulation: Modulation, titles: list[str], shown: list[np.ndarray]) -> list[Strip]:
    """What a filter panel modulates of these complex transmissions."""
    cyclic = {"cmap": "twilight", "vmin": 0, "vmax": 2 * math.pi}
    phases_rad = [np.angle(transmission) % (2 * math.pi) for transmission in shown]
    phase = Strip(titles, phases_rad, "phase (rad)", "filter px", is_centred=True, style=cyclic)
    values = [np.abs(transmission) if modulation.phase else transmission.real for transmission in shown]
    amplitude = Strip(titles, values, "transmission", "filter px", is_centred=True)
    if modulation.is_phase_only or (modulation.is_binary and modulation.is_signed):
        return [phase]
    return [amplitude, phase] if modulation.phase else [amplitude]


def sheet_of(strips: list[Strip]) -> Figure:
    """A figure with these strips, one under another."""
    rows: list[list[Strip]] = [[]]
    for strip in strips:  # short strips share a row
        if sum(len(other.planes) for other in [*rows[-1], strip]) > COLUMNS:
            rows.append([])
        rows[-1].append(strip)
    figure = new_figure(SHEET_WIDTH_IN, ROW_HEIGHT_IN * len(rows))
    for row, band in zip(rows, figure.subfigures(len(rows), squeeze=False)[:, 0], strict=True):
        parts = band.subfigures(1, len(row), squeeze=False, width_ratios=[len(strip.planes) for strip in row])
        for strip, part in zip(row, parts[0], strict=True):
            draw_strip(strip, part)
    return figure


def draw_strip(strip: Strip, figure: SubFigure) -> list[Axes]:
    """Returns each picture's axes."""
    row = figure.subplots(1, len(strip.planes), squeeze=False)[0]
    style: dict[str, Any] = {"interpolation": "nearest"} | (strip.style or _style(strip))
    for axes, title, plane in zip(row, strip.titles, strip.planes, strict=True):
        top, left = (-0.5 - (size // 2 if strip.is_centred else 0) for size in plane.shape)
        extent = (left, left + plane.shape[1], top + plane.shape[0], top)
        picture = axes.imshow(plane, extent=extent, **style)
        axes.set_title(title, fontsize=10)
        axes.locator_params(integer=True, nbins=4)
        axes.set(xlabel=f"x ({strip.axis_unit})", ylabel=f"y ({strip.axis_unit})")
    figure.colorbar(picture, cax=axes.inset_axes((1.08, 0, 0.06, 1)), label=strip.quantity)
    return list(row)


def _style(strip: Strip) -> dict[str, Any]:
    low, high = float(np.min(strip.planes)), float(np.max(strip.planes))
    if low < 0 < high:
        return {"cmap": "RdBu_r", "vmin": -max(high, -low), "vmax": max(high, -low)}
    return {"cmap": "inferno", "vmin": min(low, 0), "vmax": high}
