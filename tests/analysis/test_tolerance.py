import pytest
from analysis.small_runs import assert_evaluate_agrees, tolerance, trained_run, untrained_run
from networks import compose

from optexp.support.errors import BadInput

ONE_LAYER = ["layer1.filters=4", "layer2=none", "model.dense_units=32"]


def test_a_network_that_needs_its_crosstalk_gets_a_window_that_evaluate_confirms(tmp_path):
    run = trained_run(*ONE_LAYER, "optical.slm.crosstalk_px=0.5")
    text, points = tolerance(run, tmp_path, "crosstalk_px", "crosstalk_error")
    crosstalk = points.query("source == 'crosstalk_px'").set_index("level")
    low, high = crosstalk.query("is_limit").index
    assert 0 < low < 0.5 < high
    assert crosstalk.loc[0, "drop"] > 0.03
    assert f"{low:g} to {high:g} px" in text
    assert list(points.query("is_limit")["source"])[2:] == ["crosstalk_error", "together"]
    assert_evaluate_agrees(run, points)


def test_evaluate_confirms_every_point_on_a_measured_panel(tmp_path):
    (tmp_path / "panel.csv").write_text("grey,phase,amplitude\n0,0,1\n64,1.2,0.95\n128,3.1,0.9\n255,5.4,1\n")
    table = [f"optical.slm.lut={tmp_path / 'panel.csv'}", "optical.slm.lut_phase_unit=rad"]
    run = trained_run(*ONE_LAYER, *table, "optical.slm.fill_factor=0.93", "optical.slm.zero_order=0.02")
    text, points = tolerance(run, tmp_path, "fill_factor")
    assert points["level"].max() == 0.98  # any more would make light
    assert "to 0.98" in text
    assert_evaluate_agrees(run, points)


def test_a_deep_noisy_network_is_normalised_for_each_device(tmp_path):
    shapes = ["layer3=digital", "layers.filters=8", "layers.norm=batch", "layers.padding=same", "layer1.pool=max"]
    run = trained_run(*shapes, "layer1=digital", "layer2=sru", "model.head=global_average", "train.epochs=3")
    run = run.with_layers(compose("optical.noise.beam_falloff=0.7", run.config).layers)
    _, points = tolerance(run, tmp_path, "fill_factor", allowed_drop=0.1)
    assert points["accuracy"].min() > 0.4
    assert_evaluate_agrees(run, points)


def test_a_digital_run_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no optical layer"):
        tolerance(untrained_run("layers=digital"), tmp_path)


def test_the_command_saves_its_files_with_the_run(trained_lab):
    run = trained_lab.runs()[0]
    output = trained_lab("tolerance", run.info.run_id, "--sources", "fill_factor", "--drop", "5", "--devices", "5")
    assert f"own hardware: {run.data.metrics['val_accuracy']:.4f}" in output
    assert "not reached: ≥ 0.1 is safe" in output  # automatic gain makes up for a dead area
    names = {file.path for file in trained_lab.client.list_artifacts(run.info.run_id, "tolerance")}
    assert names == {f"tolerance/tolerance.{suffix}" for suffix in ("csv", "md", "pdf", "png")}
    assert "Did you mean photons?" in trained_lab("tolerance", "last", "--sources", "bits,photon", status=2)
