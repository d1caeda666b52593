"""`optexp show`: the light's way through each layer, the learning curves and the confusion matrix."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from optexp.analysis.strips import COLUMNS, Strip, decibels, panel_strips, sheet_of
from optexp.analysis.tiled_sheet import tiled_sheet
from optexp.experiment.schema import Stage
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput
from optexp.support.figures import new_figure, save_png_and_pdf

CURVES = ("step_loss", "step_accuracy", "val_accuracy")
MAX_LABELLED_CLASSES = 30


def draw_run(run: LoadedRun, curves: dict[str, list[tuple[int, float]]], image: int, folder: Path) -> None:
    """Write every picture. `curves` holds the steps and values of each of `CURVES`."""
    images, labels = run.dataset.validation
    if image >= len(labels):
        raise BadInput(f"--image {image}: the validation images are numbered 0 to {len(labels) - 1}")
    light = run.light(images[image : image + 1])
    class_name = run.dataset.preprocessing.class_names[labels[image]]
    for stage in run.optical_stages:
        title = f"{stage.name}: {stage.layer.slm.mode} SLM, {stage.layer.activation} read-out"
        inputs, outputs = light[stage.name]
        if stage.layer.is_tiled:
            sheet = tiled_sheet(run.model.get_layer(stage.name), inputs, outputs)
        else:
            sheet = sheet_of(_strips(run, stage, inputs, outputs))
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
    power_db = list(decibels(power))
    shown = run.model.get_layer(stage.name).fourier_filter().shown.numpy()
    on_panel = [np.fft.fftshift(shown[..., f, channels[0]]) for f in filters]
    responses = [np.abs(np.fft.fftshift(np.fft.ifft2(shown[..., f, channels[0]]))) for f in filters]
    spectrum_titles = [f"Fourier plane, channel {channel}" for channel in channels]
    pair_titles = [f"filter {f}, channel {channels[0]}" for f in filters]
    frames = run.camera_frames(stage.name, inputs)[0]
    is_per_channel = layer.channel_sum == "intensity"
    strips = [
        Strip([f"input, channel {channel}" for channel in channels], planes, "field amplitude (a.u.)"),
        Strip(spectrum_titles, power_db, "intensity (dB)", "filter px", is_centred=True),
        *panel_strips(layer.slm.modulation, [f"SLM: {title}" for title in pair_titles], on_panel),
        Strip([f"impulse response, filter {f}" for f in filters], responses, "|response|", "lag, px", is_centred=True),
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
