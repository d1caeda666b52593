"""Runs side by side."""

from collections.abc import Container, Sequence

import pandas as pd

from optexp.runs.record import PARENT_TAG, RunRecord
from optexp.support.tables import as_plain_text, plain_width

NARROWEST_TEXT = 20


def differing_settings(runs: Sequence[RunRecord]) -> pd.DataFrame:
    """A line for each run, with the settings in which the runs differ."""
    settings = pd.DataFrame([run.params for run in runs]).sort_index(axis=1)
    # Of a layer that only some runs have, the type says so; the rest shows only where those runs differ.
    differing = [key for key in settings if settings[key].nunique(dropna=not key.endswith(".type")) > 1]
    return settings[differing].fillna("")


def side_by_side(runs: Sequence[RunRecord]) -> pd.DataFrame:
    """A line for each run: its results, and the settings in which the runs differ."""
    results = pd.DataFrame(
        {
            "run": run.id[:8],
            "name": run.name,
            "started": f"{run.started:%Y-%m-%d %H:%M}",
            "trained_by": run.tags.get(PARENT_TAG, "")[:8],
            "val_accuracy": run.metrics.get("val_accuracy"),
            "step_time_ms": run.metrics.get("step_time_ms"),
            "shared_cores": run.tags.get("optexp.shared_cores", ""),
        }
        for run in runs
    )
    return pd.concat([results, differing_settings(runs)], axis=1)


def for_the_terminal(runs: Sequence[RunRecord], columns: int) -> str:
    """A table no wider than `columns`. Where the settings that differ do not fit, what was typed stands for them."""
    results = pd.DataFrame(map(_results, runs))
    results = results.loc[:, (results != "").any()]
    settings = differing_settings(runs)
    table = pd.concat([results, settings], axis=1)
    if plain_width(table) > columns:
        table = results.assign(overrides=[_telling_overrides(run, settings.columns) for run in runs])
    text = as_plain_text(table, _wrapped_widths(table, columns))
    is_any_shared = "step ms" in table and table["step ms"].str.endswith("*").any()
    return f"{text}\n* Timed on shared cores." if is_any_shared else text


def _wrapped_widths(table: pd.DataFrame, columns: int) -> dict[str, int]:
    """The name is wrapped last, so that it can be copied."""
    widths: dict[str, int] = {}
    for name in ("overrides", "name"):
        excess = plain_width(table, widths) - columns
        if excess > 0 and name in table:
            widths[name] = max(table[name].str.strip().str.len().max() - excess, NARROWEST_TEXT)
    return widths


def _results(run: RunRecord) -> dict[str, str]:
    accuracy, time_ms = run.metrics.get("val_accuracy"), run.metrics.get("step_time_ms")
    mark = "*" if run.tags.get("optexp.shared_cores") == "true" else ""
    return {
        "run": run.id[:8],
        "name": run.name,
        "started": f"{run.started:%b %d %H:%M}",
        "weights": run.tags.get(PARENT_TAG, "")[:8],
        "accuracy": "" if accuracy is None else f"{accuracy:.4f}",
        "step ms": "" if time_ms is None else f"{time_ms:.1f}{mark}",
    }


def _telling_overrides(run: RunRecord, differing: Container[str]) -> str:
    """What was typed, without the settings that all the runs share."""
    typed = run.tags.get("optexp.overrides", "").split()
    keys = [word.partition("=")[0] for word in typed]
    return " ".join(word for word, key in zip(typed, keys, strict=True) if key in differing or key not in run.params)
