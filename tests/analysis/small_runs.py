"""Runs that are trained in this process, in a second or two, and checks on their error budgets."""

import math

import pandas as pd
import pytest
from networks import compose, trained, untrained

from optexp.analysis.error_sources import sources_named
from optexp.analysis.tolerance import error_budget
from optexp.analysis.tolerance_report import write_budget
from optexp.experiment.checks import require_buildable
from optexp.experiment.evaluation import device_accuracies, on_hardware, with_holograms
from optexp.runs.loaded import LoadedRun

TINY = "train=tuned data.image_size=12 data.train_size=2000 data.val_size=400 train.learning_rate=0.02"


def untrained_run(*overrides):
    model, config, dataset = untrained(" ".join([TINY, *overrides]))
    return LoadedRun(config, dataset, model)


def trained_run(*overrides):
    model, config, dataset = trained(" ".join([TINY, *overrides]))
    return LoadedRun(config, dataset, with_holograms(model, config, dataset))


def tolerance(run, folder, *sources, allowed_drop=0.03):
    text = write_budget(error_budget(run, allowed_drop, 8, sources_named(sources)), "run", folder)
    return text, pd.read_csv(folder / "tolerance.csv")


def assert_evaluate_agrees(run, points):
    for point in points.itertuples():
        config = compose(f"{point.evaluate_overrides} devices=8", run.config)
        require_buildable(config, run.dataset)
        model = on_hardware(run.model, run.config, config, run.dataset)
        accuracies = pd.Series(device_accuracies(model, config, run.dataset))
        error = math.hypot(point.accuracy_standard_error, accuracies.sem() if config.is_noisy else 0)
        assert point.accuracy == pytest.approx(accuracies.mean(), abs=3 * error + 1e-6), point
