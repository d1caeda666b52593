"""An error budget as a table to hold against a datasheet, and as a figure."""

import math
import shlex
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optexp.analysis.error_sources import READ_NOISE_PHOTONS, Source
from optexp.analysis.tolerance import Budget, Curve
from optexp.support.figures import new_figure, save_figure
from optexp.support.files import write_text
from optexp.support.tables import as_csv, as_markdown, as_plain_text, markdown_text

COLUMNS = 4


def write_budget(budget: Budget, run_name: str, folder: Path) -> str:
    """Write the files, and return the text for the terminal."""
    table = pd.DataFrame(
        {
            "error": source.label,
            "alone": _verdict(source, curve),
            "costs (points)": _cost(curve),
            "all together": source.requirement(budget.together_levels[source.name])
            if source.name in budget.together_levels
            else "",
        }
        for source, curve in budget.curves.items()
    )
    together = budget.together.tolerated
    notes = [
        f"Accuracy on the run's own hardware: {budget.accuracy:.4f}. Each limit is the most severe level tried "
        f"whose cost, plus its standard error over {budget.devices} devices, is within {100 * budget.allowed_drop:g} "
        "accuracy points.",
        f"All together, each scaled to {together.level:g} of its own limit, they cost {_cost(budget.together)} points."
        if together
        else "No common scale was mild enough for all of them together.",
    ]
    paragraphs = [f"# Error budget of {markdown_text(run_name)}", as_markdown(table), *notes]
    write_text(folder / "tolerance.md", "\n\n".join(paragraphs) + "\n")
    write_text(folder / "tolerance.csv", as_csv(_measurements(budget)))
    save_figure(_figure(budget), folder / "tolerance.png")
    return "\n".join(["", as_plain_text(table), "", *notes])


def _verdict(source: Source, curve: Curve) -> str:
    if not curve.tolerated:
        return f"too costly even at {curve.points[0].level:g} {source.unit}".strip()
    verdict = source.requirement(curve.tolerated.level)
    if source.name == "read_noise_e" and any("photons" in text for text in curve.tolerated.overrides):
        verdict += f" at {READ_NOISE_PHOTONS:g} photons"
    return verdict if curve.is_reached else f"not reached: {verdict} is safe"


def _cost(curve: Curve) -> str:
    return f"{100 * curve.tolerated.drop:.2f} ± {100 * curve.tolerated.error:.2f}" if curve.tolerated else ""


def _measurements(budget: Budget) -> pd.DataFrame:
    curves = {source.name: curve for source, curve in budget.curves.items()} | {"together": budget.together}
    return pd.DataFrame(
        {
            "source": name,
            "level": point.level,
            "accuracy": budget.accuracy - point.drop,
            "drop": point.drop,
            "drop_standard_error": point.error,
            "is_limit": point is curve.tolerated,
            "is_reached": curve.is_reached,
            "evaluate_overrides": shlex.join(point.overrides),
        }
        for name, curve in curves.items()
        for point in curve.points
    )


def _figure(budget: Budget) -> Figure:
    curves = {source.label + f" ({source.unit})" * bool(source.unit): curve for source, curve in budget.curves.items()}
    curves["all together (share of each limit)"] = budget.together
    rows = math.ceil(len(curves) / COLUMNS)
    figure = new_figure(13, 2.6 * rows)
    for place, (label, curve) in enumerate(curves.items(), start=1):
        _draw_curve(figure.add_subplot(rows, COLUMNS, place), label, curve, budget)
    figure.suptitle("Accuracy against each error. Dashed: the allowed drop. Green: the limit.")
    return figure


def _draw_curve(axes: Axes, label: str, curve: Curve, budget: Budget) -> None:
    levels = [point.level for point in curve.points]
    accuracies = [100 * (budget.accuracy - point.drop) for point in curve.points]
    axes.errorbar(levels, accuracies, [100 * point.error for point in curve.points], fmt="o-", capsize=2, markersize=4)
    axes.axhline(100 * (budget.accuracy - budget.allowed_drop), color="C3", linestyle="--")
    axes.axhline(100 * budget.accuracy, color="grey", linewidth=0.7)
    if curve.tolerated and curve.is_reached:
        axes.axvline(curve.tolerated.level, color="C2")
    if max(levels) > 100 * min(levels):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    axes.set(xlabel=label, ylabel="accuracy (%)", ylim=(None, min(axes.get_ylim()[1], 100)))
    axes.grid(alpha=0.3)
