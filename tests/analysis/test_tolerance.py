import shlex

import pandas as pd

from optexp.analysis import error_sources, tolerance
from optexp.analysis.tolerance_report import write_budget
from optexp.config.composer import Composer
from optexp.experiment.evaluation import device_accuracies
from optexp.optics.settings import Noise
from optexp.runs.files import RunFiles
from optexp.runs.loaded import LoadedRun


def test_every_noise_source_has_a_ladder():
    assert Noise.model_fields.keys() <= error_sources.BY_NAME.keys()


def test_the_reported_limits_hold_on_fresh_devices(trained, tmp_path, monkeypatch):
    names = ("bits", "fill_factor", "phase_error_rad", "read_noise_e")
    monkeypatch.setattr(tolerance, "SOURCES", [error_sources.BY_NAME[name] for name in names])
    subject = LoadedRun.of(RunFiles(trained.files(trained.runs()[0])), None)
    budget = tolerance.error_budget(subject, allowed_drop=0.05, devices=8)
    text = write_budget(budget, "run", tmp_path)
    assert "not reached: ≥ 0.1" in text  # automatic gain makes up for a dead area
    assert "at 1000 photons" in text
    limits = pd.read_csv(tmp_path / "tolerance.csv").query("is_limit")
    assert list(limits["source"]) == [*names, "together"]
    composer = Composer()
    for overrides in limits["evaluate_overrides"]:
        config = composer.compose(composer.expand([*shlex.split(overrides), "devices=8"])[0], subject.config)
        accuracies = pd.Series(device_accuracies(subject.with_layers(config.layers).model, config, subject.dataset))
        assert budget.accuracy - accuracies.mean() <= 0.05 + 2 * (accuracies.sem() if len(accuracies) > 1 else 0)
    assert limits.set_index("source").loc["phase_error_rad", "drop"] > 0.01  # and they are not needlessly strict


def test_a_noise_free_bench_gives_each_share_its_own_accuracy(trained, monkeypatch):
    monkeypatch.setattr(tolerance, "LEAST_IMAGES_PER_DEVICE", 200)
    subject = LoadedRun.of(RunFiles(trained.files(trained.runs()[0])), None)
    at_once = tolerance.Trials(subject, 0.01, devices=6).baseline
    monkeypatch.setattr(tolerance, "LEAST_DEVICES", 1)
    assert at_once == tolerance.Trials(subject, 0.01, devices=6).baseline
    assert len(set(at_once)) > 1
