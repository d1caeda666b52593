"""A study's table and figure."""

import textwrap
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optexp.studies.definition import Study
from optexp.studies.running import RowResult
from optexp.support.figures import new_figure, save_png_and_pdf
from optexp.support.files import write_text
from optexp.support.tables import as_csv, as_markdown, markdown_text


def tabulate(results: list[RowResult]) -> pd.DataFrame:
    """A line for each row, as in the CSV."""
    table = pd.DataFrame(map(_line, results))
    table["step_time_ratio"] = table["step_time_ms"] / table["step_time_ms"].iloc[0]
    return table


def _line(result: RowResult) -> dict[str, object]:
    metrics = pd.DataFrame([run.metrics for run in result.runs])
    accuracy = metrics.get("val_accuracy", pd.Series(dtype=float))
    timed = [run for run in result.trainings if run.tags["optexp.shared_cores"] == "false"]
    return {
        "label": result.row.label,
        "published": result.row.published,
        "val_accuracy_mean": accuracy.mean(),
        "val_accuracy_std": accuracy.std(),
        "step_time_ms": pd.Series([run.metrics["step_time_ms"] for run in timed], dtype=float).median(),
        "step_time_ratio": None,
        "shared_cores": bool(result.trainings) and not timed,
        "seeds": len(result.runs),
        "failed_seeds": result.planned_seeds - len(result.runs),
        "frames_per_image": metrics.get("frames_per_image", pd.Series(dtype=float)).mean(),
        **metrics.filter(like=".efficiency").mean().sort_index(),
        "optexp_version": " ".join(sorted({run.tags["version.optexp"] for run in result.runs})),
        "run_ids": " ".join(run.id for run in result.runs),
    }


def readable(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The columns that say something, worded and rounded."""
    failed, frames = table["failed_seeds"].where(table["failed_seeds"] > 0), table["frames_per_image"]
    columns = {
        "row": table["label"],
        "published": _formatted(table["published"], "{:.4f}"),
        "accuracy (mean ± sd)": _formatted(table["val_accuracy_mean"], "{:.4f}")
        + _formatted(table["val_accuracy_std"], " ± {:.4f}"),
        "seeds": _formatted(table["seeds"], "{}") + _formatted(failed, " ({:.0f} failed)"),
        "frames per image": _formatted(frames, "{:,.0f}") if frames.nunique() > 1 else "",
        "step (ms)": _formatted(table["step_time_ms"], "{:.1f}"),
        "÷ first row": _formatted(table["step_time_ratio"], "{:.2f}"),
    }
    if study.show_efficiency:
        for name in table.filter(like=".efficiency"):
            columns[name.replace(".", " ")] = _formatted(100 * table[name], "{:.3g}%")
    shown = pd.DataFrame(columns)
    return shown.loc[:, (shown != "").any()]


def _formatted(values: pd.Series, form: str) -> pd.Series:
    return pd.Series(["" if pd.isna(value) else form.format(value) for value in values])


def write_report(stem: Path, study: Study, results: list[RowResult], command: str, overrides: str) -> pd.DataFrame:
    """Write STEM.md, .csv, .png and .pdf, and return the table as people read it."""
    table, title = tabulate(results), study.title or stem.name
    shown = readable(study, table)
    runs = [run for result in results for run in (*result.trainings, *result.runs)]
    versions, hardware = (sorted({run.tags[tag] for run in runs}) for tag in ("version.optexp", "hardware"))
    notes = [
        f"Run with overrides: {overrides}" if overrides else "",
        study.note,
        f"Made with optexp {', '.join(versions)}, on: {'; '.join(hardware)}. The sd is between seeds." if runs else "",
        "The step is the median training step, left out where the cores were shared." if "step (ms)" in shown else "",
    ]
    paragraphs = [f"# {markdown_text(title)}", as_markdown(shown), *map(markdown_text, filter(None, notes))]
    paragraphs += ["To remake it:", textwrap.indent(command, "    ")]
    write_text(Path(f"{stem}.md"), "\n\n".join(paragraphs) + "\n")
    write_text(Path(f"{stem}.csv"), as_csv(table))
    figure = _figure(f"{title}\n({overrides})" if overrides else title, table)
    save_png_and_pdf(figure, stem.parent, stem.name)
    return shown


def _figure(title: str, table: pd.DataFrame) -> Figure:
    frames = table["frames_per_image"].where(table["frames_per_image"] > 0)
    shows_frames = frames.nunique() > 1
    figure = new_figure(11 if shows_frames else 9, 1.6 + 0.3 * len(table))
    figure.suptitle("\n".join(textwrap.fill(line, 95) for line in title.splitlines()))
    cells = figure.add_gridspec(1, 2, width_ratios=(2, 1)) if shows_frames else figure.add_gridspec()
    axes, places = figure.add_subplot(cells[0]), range(len(table))
    mean, spread = 100 * table["val_accuracy_mean"], 100 * table["val_accuracy_std"].fillna(0)
    axes.errorbar(mean, places, xerr=spread, fmt="o", capsize=3, label="optexp, mean ± sd between seeds")
    if table["published"].notna().any():
        axes.plot(100 * table["published"].astype(float), places, "x", color="C3", label="published")
    axes.set(xlabel="validation accuracy (%)", ylim=(len(table) - 0.5, -0.5))
    remarks = [" (one seed)" if seeds == 1 else "" for seeds in table["seeds"]]
    labels = [textwrap.shorten(label, 70) + remark for label, remark in zip(table["label"], remarks, strict=True)]
    axes.set_yticks(places, labels)
    axes.secondary_yaxis("right").set_yticks(places, _formatted(mean, "{:.2f}"))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    if shows_frames:
        _draw_frames(figure.add_subplot(cells[1], sharey=axes), frames)
    return figure


def _draw_frames(axes: Axes, frames: pd.Series) -> None:
    bars = axes.barh(range(len(frames)), frames, height=0.5, color="C7", log=True)
    axes.bar_label(bars, _formatted(frames, "{:,.0f}"), padding=3)
    axes.set(xlabel="camera frames per image", xlim=(0.8, 20 * frames.max()))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    axes.tick_params(left=False, labelleft=False)
