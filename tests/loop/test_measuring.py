"""Networks on devices, in this process."""

import numpy as np
import pytest
from networks import compose, trained
from small_bench import NETWORK, ON_IT, PANEL, RIG, connection

from optexp.experiment.evaluation import with_holograms
from optexp.loop.bench import connected
from optexp.loop.checks import measurable_stages
from optexp.loop.measuring import Measurement
from optexp.runs.files import RunFiles
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput, DeviceError

TILED = (
    "optical=one_panel optical.hologram.steps=60 layer1.filters=3 layer2.filters=4 layer1.pool=max layer2.norm=batch"
)
UNTILED = "layer1.filters=2 layer2=phase_sru layer2.filters=2 layer2.channel_sum=intensity optical.slm.macro_pixel=9"


def run_of(overrides):
    model, config, dataset = trained(f"{NETWORK} {ON_IT} {overrides}")
    return LoadedRun(config, dataset, with_holograms(model, config, dataset))


@pytest.fixture(scope="module")
def tiled():
    return run_of(TILED)


def measured(run, folder, devices):
    with connected(devices, RIG, PANEL) as bench:
        return Measurement(bench, run, RunFiles(folder), False, lambda *progress: None).metrics(), bench.frames_grabbed


@pytest.fixture(autouse=True)
def few_images_for_statistics(monkeypatch):
    monkeypatch.setattr("optexp.loop.measuring.IMAGES_FOR_STATISTICS", 24)


def test_a_measurement_agrees_with_the_model_and_goes_on_after_a_failure(tiled, tmp_path):
    whole, frames = measured(tiled, tmp_path / "whole", connection({"fault": "flipped"}))
    assert max(whole["layer1.relative_error"], whole["layer2.relative_error"]) < 0.05
    assert whole["val_accuracy"] == pytest.approx(tiled.classifier().accuracy(tiled.dataset.validation), abs=0.026)
    with pytest.raises(DeviceError, match="the camera failed: RuntimeError: cable out"):
        measured(tiled, tmp_path, connection({"fails_after": frames - 30}))
    with pytest.raises(DeviceError, match="gone dark"):
        measured(tiled, tmp_path / "laser", connection({"fault": "laser", "fails_after": frames // 2 - 30}))
    is_missing = np.isnan(np.load(tmp_path / "measured" / "layer2.npy")).any(axis=(1, 2, 3, 4))
    assert 25 <= is_missing.sum() <= 35
    rest, more_frames = measured(tiled, tmp_path, connection())
    assert more_frames < frames / 2
    assert rest["layer2.relative_error"] == pytest.approx(whole["layer2.relative_error"], abs=0.002)


def test_stops_that_are_set_by_hand_stop_the_run_between_layers(tiled, tmp_path):
    with pytest.raises(BadInput, match="set the input's field stop round"):
        measured(tiled, tmp_path, connection({"fault": "stops by hand"}))
    assert measured(tiled, tmp_path, connection({"fault": "stops by hand"}))[0]["layer2.agreement"] > 0.99


def test_untiled_layers_agree_with_the_model(tmp_path):
    metrics = measured(run_of(UNTILED), tmp_path, connection())[0]
    assert min(metrics["layer1.agreement"], metrics["layer2.agreement"]) > 0.98


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("optical.slm.macro_pixel=9", "layer2: it needs a combiner"),
        (f"{TILED} layer2.slm.crosstalk_px=0.3", "one filter panel"),
        (f"{TILED} optical.slm.bits=null", "needs resolution_px, pitch_um and bits"),
    ],
)
def test_what_three_devices_cannot_run_is_refused(tiled, overrides, message):
    with pytest.raises(BadInput, match=message):
        measurable_stages(compose(f"{NETWORK} {ON_IT} {overrides}"), tiled.dataset)


def test_slmsuites_simulated_panel_and_camera(tiled, tmp_path):
    """Its phase falls as the grey level rises. Its filter pixels are points, so far windows are a little too bright."""
    devices = connection().replace(driver={"_target_": "slmsuite_bench.simulated"})
    with connected(
        devices, RIG.replace(camera={"resolution_px": (234, 234)}), PANEL.replace(resolution_px=(234, 234))
    ) as bench:
        config = compose("rig.camera.resolution_px=[234,234] optical.slm.resolution_px=[234,234]", tiled.config)
        run = LoadedRun(config, tiled.dataset, tiled.model)
        metrics = Measurement(bench, run, RunFiles(tmp_path), False, lambda *progress: None).metrics()
    assert min(metrics["layer1.agreement"], metrics["layer2.agreement"]) > 0.98
