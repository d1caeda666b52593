"""Runs that are trained in this process, in a second or two, and checks on their error budgets."""

import math
import shlex
from dataclasses import replace

import pandas as pd
import pytest

from optexp.analysis.error_sources import sources_named
from optexp.analysis.tolerance import error_budget
from optexp.analysis.tolerance_report import write_budget
from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.experiment.checks import require_buildable
from optexp.experiment.evaluation import device_accuracies, on_hardware, with_holograms
from optexp.experiment.network import build_network
from optexp.experiment.training import train
from optexp.runs.loaded import LoadedRun

TINY = ["train=tuned", "data.image_size=12", "data.train_size=2000", "data.val_size=400", "train.learning_rate=0.02"]


def config_of(*overrides, stored=None):
    composer = Composer()
    return composer.compose(composer.expand(overrides)[0], stored)


def untrained_run(*overrides):
    config = config_of(*TINY, *overrides)
    dataset = load_dataset(config.data)
    return LoadedRun(config, dataset, build_network(config, dataset.preprocessing))


def trained_run(*overrides):
    run = untrained_run(*overrides)
    train(run.model, run.config, run.dataset, lambda step, metrics: None)
    return replace(run, model=with_holograms(run.model, run.config, run.dataset))


def table_overrides(folder):
    """A measured panel with a bent response, too short a stroke, and some loss."""
    (folder / "panel.csv").write_text("grey,phase,amplitude\n0,0,1\n64,1.2,0.95\n128,3.1,0.9\n255,5.4,1\n")
    return [f"optical.slm.lut={folder / 'panel.csv'}", "optical.slm.lut_phase_unit=rad"]


def tolerance(run, folder, *sources, allowed_drop=0.03):
    text = write_budget(error_budget(run, allowed_drop, 8, sources_named(sources)), "run", folder)
    return text, pd.read_csv(folder / "tolerance.csv")


def assert_evaluate_agrees(run, points):
    for point in points.itertuples():
        config = config_of(*shlex.split(point.evaluate_overrides), "devices=8", stored=run.config)
        require_buildable(config, run.dataset)
        model = on_hardware(run.model, run.config, config, run.dataset)
        accuracies = pd.Series(device_accuracies(model, config, run.dataset))
        error = math.hypot(point.accuracy_standard_error, accuracies.sem() if config.is_noisy else 0)
        assert point.accuracy == pytest.approx(accuracies.mean(), abs=3 * error + 1e-6), point
