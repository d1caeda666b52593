"""An error budget as a table to hold against a datasheet, as a CSV of every point, and as a figure."""

import math
import shlex
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optexp.analysis.dials import HOW_TO_TRY_A_PANEL, Dial, as_overrides
from optexp.analysis.error_sources import BY_NAME
from optexp.analysis.search import Point, Side
from optexp.analysis.tolerance import Budget, Window
from optexp.support.figures import new_figure, save_png_and_pdf
from optexp.support.files import write_text
from optexp.support.tables import as_csv, as_markdown, as_plain_text, markdown_text

COLUMNS = 4
LOG_AXIS_RATIO = 30
CSV_COLUMNS = [
    *("source", "level", "accuracy", "drop", "drop_standard_error", "is_limit", "is_reached", "evaluate_overrides"),
    *("layers", "own_level", "accuracy_standard_error", "devices", "images"),
]


def write_budget(budget: Budget, run_name: str, folder: Path) -> str:
    """Write the files, and return the text for the terminal."""
    table, notes = _table(budget), _notes(budget)
    paragraphs = [f"# Error budget of {markdown_text(run_name)}", as_markdown(table), *notes]
    write_text(folder / "tolerance.md", "\n\n".join(paragraphs) + "\n")
    write_text(folder / "tolerance.csv", as_csv(_measurements(budget)))
    save_png_and_pdf(_figure(budget), folder, "tolerance")
    return "\n".join(["", as_plain_text(table), "", *notes])


def _table(budget: Budget) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "error": dial.label,
            "own": "" if dial.own_level is None else f"{dial.own_level:g}",
            "alone": _verdict(dial, window),
            "costs (points)": "; ".join(map(_cost, _limits(window))),
            "all together": _level_in(budget.together.limit if budget.together else None, dial),
        }
        for dial, window in budget.windows.items()
    )
    return table.loc[:, (table != "").any()]


def _limits(window: Window) -> list[Point]:
    return sorted((side.limit for side in window if side.limit), key=lambda point: point.level)


def _verdict(dial: Dial, window: Window) -> str:
    source, severe, levels = dial.source, window.severe, [point.level for point in _limits(window)]
    if not (severe.points or window.milder.points):
        return "no other level can be built"
    if dial.own_level is None:
        if not severe.limit:
            return source.with_unit(f"too costly even at {severe.points[0].level:g}")
        span = f"{'≥' if source.is_severe_when_low else '≤'} {severe.limit.level:g}"
    elif levels:
        span = f"{min(dial.own_level, *levels):g} to {max(dial.own_level, *levels):g}"
    else:
        span = f"only {dial.own_level:g}"
    verdict = source.with_unit(span)
    if severe.limit and (conditions := _conditions(severe.limit, dial)):
        verdict += conditions if dial.own_level is None else f" ({severe.limit.level:g}{conditions})"
    return f"not reached: {verdict} is safe" if severe.limit and not severe.is_reached else verdict


def _conditions(limit: Point, dial: Dial) -> str:
    """What else had to be set at this limit."""
    others = {name: level for levels in limit.changes.values() for name, level in levels.items()}
    others.pop(dial.source.name, None)
    return "".join(f" at {level:g} {BY_NAME[name].unit or BY_NAME[name].label}" for name, level in others.items())


def _level_in(point: Point | None, dial: Dial) -> str:
    if not point:
        return ""
    levels = {point.changes[layer].get(dial.source.name, dial.own_level) for layer in dial.layers}
    texts = [f"{level:g}" for level in sorted(level for level in levels if level is not None)]
    return dial.source.with_unit(", ".join(texts)) if texts else ""


def _cost(point: Point) -> str:
    return f"{100 * point.drop.value:z.2f} ± {100 * point.drop.error:.2f}"


def _notes(budget: Budget) -> list[str]:
    accuracy = budget.accuracy
    error = f" ± {accuracy.error:.4f}" if accuracy.error else ""
    notes = [
        f"Accuracy on the run's own hardware: {accuracy.value:.4f}{error}. Each limit is the level farthest from the "
        f"run's own, of those tried, whose cost plus its standard error is within {100 * budget.allowed_drop:g} "
        "accuracy points."
    ]
    if budget.together and (limit := budget.together.limit):
        notes.append(
            f"All together, at the last column's levels ({limit.level:g} of the way to each severe limit), they cost "
            f"{_cost(limit)} points."
        )
    elif budget.together:
        notes.append("No common share of the limits was mild enough for all of them together.")
    if budget.keeps_holograms:
        notes.append(HOW_TO_TRY_A_PANEL)
    return notes


def _measurements(budget: Budget) -> pd.DataFrame:
    rows = [
        _row(point, side, budget) | {"source": dial.source.name, "own_level": dial.own_level}
        for dial, window in budget.windows.items()
        for side, points in ((window.milder, window.milder.points[::-1]), (window.severe, window.severe.points))
        for point in points
    ]
    if budget.together:
        rows += [_row(point, budget.together, budget) | {"source": "together"} for point in budget.together.points]
    return pd.DataFrame(rows, columns=CSV_COLUMNS)


def _row(point: Point, side: Side, budget: Budget) -> dict[str, object]:
    return {
        "level": point.level,
        "accuracy": round(_accuracy(point, budget), 6),
        "drop": round(point.drop.value, 6),
        "drop_standard_error": round(point.drop.error, 6),
        "is_limit": point is side.limit,
        "is_reached": side.is_reached,
        "evaluate_overrides": shlex.join(as_overrides(point.changes)),
        "layers": " ".join(layer for layer, levels in point.changes.items() if levels),
        "accuracy_standard_error": round(math.hypot(point.drop.error, budget.accuracy.error), 6),
        "devices": point.drop.devices,
        "images": point.drop.images,
    }


def _accuracy(point: Point, budget: Budget) -> float:
    return min(max(budget.accuracy.value - point.drop.value, 0.0), 1.0)


def _figure(budget: Budget) -> Figure:
    plots = [
        (f"{dial.label} ({dial.source.unit})" if dial.source.unit else dial.label, list(window), dial.start)
        for dial, window in budget.windows.items()
    ]
    if budget.together:
        plots.append(("all together (share of each limit)", [budget.together], 0.0))
    rows, columns = math.ceil(len(plots) / COLUMNS), min(len(plots), COLUMNS)
    figure = new_figure(max(3.25 * columns, 6), 2.6 * rows + 0.5)
    for place, (label, sides, own_level) in enumerate(plots, start=1):
        axes = figure.add_subplot(rows, columns, place, xlabel=label, ylabel="accuracy (%)")
        _draw_curve(axes, sides, own_level, budget)
    figure.suptitle(
        "Accuracy against each error\nDashed: the allowed drop. Green: a limit. Diamond: the run's own level."
    )
    return figure


def _draw_curve(axes: Axes, sides: list[Side], own_level: float, budget: Budget) -> None:
    own_percent = 100 * budget.accuracy.value
    curve = {
        point.level: (100 * _accuracy(point, budget), 100 * point.drop.error) for side in sides for point in side.points
    }
    if math.isfinite(own_level):
        curve[own_level] = (own_percent, 0.0)
        axes.plot(own_level, own_percent, "kD", zorder=3)
    levels = sorted(curve)
    percents, errors = [curve[level][0] for level in levels], [curve[level][1] for level in levels]
    axes.errorbar(levels, percents, errors, fmt="o-", capsize=2, markersize=4)
    axes.axhline(own_percent - 100 * budget.allowed_drop, color="C3", linestyle="--")
    axes.axhline(own_percent, color="grey", linewidth=0.7)
    for side in sides:
        if side.limit and side.is_reached:
            axes.axvline(side.limit.level, color="C2")
    if levels and levels[-1] > LOG_AXIS_RATIO * levels[0] > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.set_ylim(top=min(axes.get_ylim()[1], 100))
    axes.grid(alpha=0.3)
