"""Finished runs side by side."""

from collections.abc import Sequence

import pandas as pd

from optexp.runs.store import RunRecord

RESULT_COLUMNS = 7
MAX_SETTING_COLUMNS = 8


def side_by_side(runs: Sequence[RunRecord]) -> pd.DataFrame:
    """A line for each run: its results, and the settings in which the runs differ."""
    results = pd.DataFrame(
        {
            "run": run.id[:8],
            "name": run.name,
            "started": f"{run.started:%Y-%m-%d %H:%M}",
            "trained_by": run.tags.get("mlflow.parentRunId", "")[:8],
            "val_accuracy": run.metrics.get("val_accuracy"),
            "step_time_ms": run.metrics.get("step_time_ms"),
            "shared_cores": run.tags.get("optexp.shared_cores", ""),
        }
        for run in runs
    )
    settings = pd.DataFrame([run.params for run in runs]).sort_index(axis=1)
    # Of a layer that only some runs have, the type says so; the rest shows only where those runs differ.
    differing = [key for key in settings if settings[key].nunique(dropna=not key.endswith(".type")) > 1]
    return pd.concat([results, settings[differing].fillna("")], axis=1)


def for_the_terminal(runs: Sequence[RunRecord]) -> pd.DataFrame:
    """Where too many settings differ to read, what was typed stands for them."""
    table = side_by_side(runs)
    results, settings = table.iloc[:, :RESULT_COLUMNS], table.iloc[:, RESULT_COLUMNS:]
    shown = results.drop(columns="shared_cores")
    shown["val_accuracy"] = table["val_accuracy"].map("{:.4f}".format)
    shown["step_time_ms"] = [
        "" if pd.isna(time_ms) else f"{time_ms:.1f}" + " (shared cores)" * (shared == "true")
        for time_ms, shared in zip(table["step_time_ms"], table["shared_cores"], strict=True)
    ]
    if settings.shape[1] > MAX_SETTING_COLUMNS:
        typed = [run.tags.get("optexp.overrides", "") for run in runs]
        settings = pd.DataFrame({"overrides (--csv has the settings)": typed})
    shown = pd.concat([shown, settings], axis=1)
    return shown.loc[:, (shown != "").any()]
