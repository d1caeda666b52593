"""How well a layer on the bench agrees with its noise-free model, on the same inputs."""

import math

import numpy as np
from matplotlib.figure import Figure

from optexp.support.figures import new_figure

MOST_WINDOWS, MOST_POINTS = 16, 5000


def agreement_metrics(name: str, expected: np.ndarray, measured: np.ndarray) -> dict[str, float]:
    """Of the layer's outputs. A layer that gives nothing has no such figures."""
    if not (expected.std() and measured.std()):
        return {}
    return {
        f"{name}.agreement": float(np.corrcoef(expected.ravel(), measured.ravel())[0, 1]),
        f"{name}.relative_error": float(np.linalg.norm(measured - expected) / np.linalg.norm(expected)),
    }


def agreement_figure(
    name: str, expected_windows: np.ndarray, measured_windows: np.ndarray, expected: np.ndarray, measured: np.ndarray
) -> Figure:
    """One image's (row, column, filter) intensities on one grey scale, and many images' outputs."""
    figure = new_figure(13, 4.6)
    left, middle, right = figure.subplots(1, 3)
    white = np.quantile(expected_windows, 0.999)
    for axes, title, windows in ((left, "expected", expected_windows), (middle, "measured", measured_windows)):
        axes.imshow(_side_by_side(windows[..., :MOST_WINDOWS]), cmap="gray", vmin=0, vmax=white)
        axes.set_title(f"{name}'s windows: {title}")
        axes.set_axis_off()
    chosen = np.random.default_rng(0).integers(expected.size, size=MOST_POINTS)
    right.plot(expected.flat[chosen], measured.flat[chosen], ".", markersize=2, alpha=0.4)
    right.axline((0, 0), slope=1, color="grey", linewidth=1)
    right.set(title=f"Its outputs, for {len(expected)} images", xlabel="expected", ylabel="measured")
    return figure


def _side_by_side(windows: np.ndarray) -> np.ndarray:
    across = math.ceil(math.sqrt(windows.shape[2]))
    framed = np.pad(windows, [(0, 1), (0, 1), (0, -windows.shape[2] % across)], constant_values=np.nan)
    rows, columns, _ = framed.shape
    return framed.reshape(rows, columns, -1, across).transpose(2, 0, 3, 1).reshape(-1, across * columns)
