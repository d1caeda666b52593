"""`optexp show`: the light's way through each layer, the learning curves and the confusion matrix."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from optexp.experiment.schema import Stage
from optexp.optics.settings.panel import Modulation
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput
from optexp.support.figures import new_figure, save_png_and_pdf

CURVES = ("step_loss", "step_accuracy", "val_accuracy")
COLUMNS = 4
MAX_LABELLED_CLASSES = 30


class Strip(NamedTuple):
    """A row of pictures that share a colour bar."""

    titles: list[str]
    planes: list[np.ndarray]
    quantity: str
    axis_unit: str = "px"
    is_centred: bool = False
    style: dict[str, Any] | None = None


def draw_run(run: LoadedRun, curves: dict[str, list[tuple[int, float]]], image: int, folder: Path) -> None:
    images, labels = run.dataset.validation
    if image >= len(labels):
        raise BadInput(f"--image {image}: the validation images are numbered 0 to {len(labels) - 1}")
    light = run.light(images[image : image + 1])
    class_name = run.dataset.preprocessing.class_names[labels[image]]
    for stage in run.optical_stages:
        title = f"{stage.name}: {stage.layer.slm.mode} SLM, {stage.layer.activation} read-out"
        sheet = _sheet(_strips(run, stage, *light[stage.name]))
        sheet.suptitle(f"{title}; validation image {image} ({class_name})")
        save_png_and_pdf(sheet, folder, stage.name)
    save_png_and_pdf(_learning_curves(curves), folder, "learning_curves")
    save_png_and_pdf(_confusion_matrix(run), folder, "confusion_matrix")


def _strips(run: LoadedRun, stage: Stage, inputs: np.ndarray, outputs: np.ndarray) -> list[Strip]:
    layer, filters = stage.layer, range(min(COLUMNS, stage.layer.filters))
    shown_input = run.shown_input(stage.name, inputs)[0]
    channels = list(np.argsort(-np.square(shown_input).sum(axis=(0, 1)), kind="stable")[:COLUMNS])
    planes = [shown_input[..., channel] for channel in channels]
    power = np.abs(np.fft.fftshift(np.fft.fft2(planes, stage.geometry.grid), axes=(1, 2))) ** 2
    power_db = 10 * np.log10(np.maximum(power / (power.max() or 1), 1e-6))
    shown = run.model.get_layer(stage.name).fourier_filter().shown.numpy()
    on_panel = [np.fft.fftshift(shown[..., f, channels[0]]) for f in filters]
    responses = [np.abs(np.fft.fftshift(np.fft.ifft2(shown[..., f, channels[0]]))) for f in filters]
    pair_titles = [f"filter {f}, channel {channels[0]}" for f in filters]
    frames = run.camera_frames(stage.name, inputs)[0]
    is_per_channel = layer.channel_sum == "intensity"
    strips = [
        Strip([f"input, channel {channel}" for channel in channels], planes, "field amplitude (a.u.)"),
        Strip([f"Fourier plane, channel {c}" for c in channels], list(power_db), "intensity (dB)", "filter px", True),
        *_panel_strips(layer.slm.modulation, [f"SLM: {title}" for title in pair_titles], on_panel),
        Strip([f"impulse response, filter {f}" for f in filters], responses, "|response|", "lag, px", True),
        Strip(
            [f"camera: {pair_titles[f]}" if is_per_channel else f"camera, filter {f}" for f in filters],
            [frames[channels[0] if is_per_channel else 0, ..., f] for f in filters],
            "Re field (a.u.)" if layer.reads_field else "intensity (a.u.)",
        ),
    ]
    if layer.activation not in ("sru", "real") or layer.differential or is_per_channel or layer.noise.changed():
        read = [outputs[0, ..., f] for f in filters]
        strips.append(Strip([f"output {f}" for f in filters], read, "as read out (a.u.)"))
    return strips


def _panel_strips(modulation: Modulation, titles: list[str], shown: list[np.ndarray]) -> list[Strip]:
    cyclic = {"cmap": "twilight", "vmin": 0, "vmax": 2 * math.pi}
    phase = Strip(titles, [np.angle(t) % (2 * math.pi) for t in shown], "phase (rad)", "filter px", True, cyclic)
    values = [np.abs(t) if modulation.phase else t.real for t in shown]
    amplitude = Strip(titles, values, "transmission", "filter px", True)
    if modulation.is_phase_only or (modulation.is_binary and modulation.is_signed):
        return [phase]
    return [amplitude, phase] if modulation.phase else [amplitude]


def _sheet(strips: list[Strip]) -> Figure:
    rows: list[list[Strip]] = [[]]
    for strip in strips:  # short strips share a row
        if sum(len(other.planes) for other in [*rows[-1], strip]) > COLUMNS:
            rows.append([])
        rows[-1].append(strip)
    figure = new_figure(12, 2.5 * len(rows))
    for row, band in zip(rows, figure.subfigures(len(rows), squeeze=False)[:, 0], strict=True):
        parts = band.subfigures(1, len(row), squeeze=False, width_ratios=[len(strip.planes) for strip in row])
        for strip, part in zip(row, parts[0], strict=True):
            _draw_strip(strip, part)
    return figure


def _draw_strip(strip: Strip, figure: SubFigure) -> None:
    row = figure.subplots(1, len(strip.planes), squeeze=False)[0]
    for axes, title, plane in zip(row, strip.titles, strip.planes, strict=True):
        top, left = (-(size // 2) * strip.is_centred - 0.5 for size in plane.shape)
        extent = (left, left + plane.shape[1], top + plane.shape[0], top)
        picture = axes.imshow(plane, extent=extent, interpolation="nearest", **strip.style or _style(strip))
        axes.set_title(title, fontsize=10)
        axes.locator_params(integer=True, nbins=4)
        axes.set(xlabel=f"x ({strip.axis_unit})", ylabel=f"y ({strip.axis_unit})")
    figure.colorbar(picture, cax=axes.inset_axes((1.08, 0, 0.06, 1)), label=strip.quantity)


def _style(strip: Strip) -> dict[str, Any]:
    low, high = float(np.min(strip.planes)), float(np.max(strip.planes))
    if low < 0 < high:
        return {"cmap": "RdBu_r", "vmin": -max(high, -low), "vmax": max(high, -low)}
    return {"cmap": "inferno", "vmin": min(low, 0), "vmax": high}


def _learning_curves(curves: dict[str, list[tuple[int, float]]]) -> Figure:
    figure = new_figure(10, 4)
    left, right = figure.subplots(1, 2)
    for axes, metric, label in ((left, "step_loss", "cross-entropy (nats)"), (right, "step_accuracy", "accuracy")):
        values = pd.Series(dict(curves[metric]))
        axes.plot(values, color="C0", alpha=0.3, label="training batch")
        axes.plot(values.rolling(max(len(values) // 30, 1), center=True).mean(), color="C0", label="running mean")
        axes.set(xlabel="step", ylabel=label)
        axes.grid(alpha=0.3)
    right.plot(pd.Series(dict(curves["val_accuracy"])), "o", color="C3", label="validation")
    left.set_yscale("log")
    left.yaxis.set_major_formatter("{x:g}")
    left.yaxis.set_minor_formatter("")
    right.legend()
    return figure


def _confusion_matrix(run: LoadedRun) -> Figure:
    images, labels = run.dataset.validation
    names = run.dataset.preprocessing.class_names
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (labels, run.classifier().probabilities(images).argmax(axis=1)), 1)
    figure = new_figure(8, 7)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(counts, cmap="Blues"), label="images", ticks=MaxNLocator(integer=True))
    axes.set(
        xlabel="predicted class",
        ylabel="true class",
        title=f"validation accuracy {counts.trace() / counts.sum():.4f}",
    )
    if len(names) <= MAX_LABELLED_CLASSES:
        axes.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 3 else 0)
        axes.set_yticks(range(len(names)), names)
        for row, column in np.argwhere(counts):
            colour = "white" if counts[row, column] > counts.max() / 2 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=8)
    return figure
