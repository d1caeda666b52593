"""The whole loop on the command line."""

from pathlib import Path

import pytest
import yaml
from networks import compose
from small_bench import NETWORK, ON_IT

from optexp.config.composer import Composer
from optexp.jobs.resuming import _connection
from optexp.loop.calibrate_command import Calibrating
from optexp.runs.files import RunFiles
from optexp.support.errors import BadInput

ONE_LAYER = "layer1=one_panel layer2=none layer1.filters=4 layer1.hologram.steps=60 train.epochs=3"


def test_calibrate_measure_resume_and_adapt(lab):
    lab("train", *f"{NETWORK} {ON_IT} {ONE_LAYER}".split(), "name=net")
    assert "no devices are named" in lab("measure", "net", status=2)
    own = [
        "rig.devices.driver={_target_:small_bench.Wrapped,faults_seed:1}",
        f"rig.devices.code_folder={Path(__file__).parent}",
    ]
    assert "phase response" in lab("calibrate", *ON_IT.split(), *own, "--out", "my_conf")
    assert "--overwrite" in lab("calibrate", *ON_IT.split(), "--out", "my_conf", status=2)

    calibrated = ["--config-dir", "my_conf", "rig=calibrated"]
    adapt = ["adapt", "net", *calibrated, "data.train_size=64", "devices=1"]
    assert "cable out" in lab(*adapt, "rig.devices.driver.fails_after=120", status=1)
    assert "name them again" in lab("resume", "last", status=2)
    assert "measured" in lab("resume", "last", *calibrated)

    net, adapted = lab.runs()
    assert (adapted.info.status, adapted.data.tags["mlflow.parentRunId"]) == ("FINISHED", net.info.run_id)
    metrics, files = adapted.data.metrics, lab.files(adapted)
    assert metrics["layer1.agreement"] > 0.97
    assert metrics["val_accuracy"] == pytest.approx(metrics["simulated_val_accuracy"], abs=0.11)
    assert {file.name for file in (files / "measured").iterdir()} == {"layer1.npy", "layer1.png"}
    assert "small_bench" not in (files / "config.yaml").read_text()
    before, after = (
        RunFiles(lab.files(run)).load_model().get_layer("classes").kernel.numpy() for run in (net, adapted)
    )
    assert (before != after).any()


def test_a_stored_run_cannot_name_code(tmp_path):
    stored = compose("optical=one_panel").as_dict()
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(stored))
    (tmp_path / "model.keras").touch()
    (tmp_path / "checkpoint").mkdir()
    (tmp_path / "checkpoint" / "virtual_rig.json").write_text('{"driver": {"_target_": "small_bench.Wrapped"}}')
    with pytest.raises(BadInput, match="does not store its devices"):
        _connection(RunFiles(tmp_path), Composer(), [])
    stored["rig"]["devices"] = {"driver": {"_target_": "small_bench.Wrapped"}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(stored))
    with pytest.raises(BadInput, match="unknown setting 'devices'"):
        _ = RunFiles(tmp_path).config


def test_settings_that_could_not_act_are_refused():
    with pytest.raises(BadInput, match="only measure, calibrate and adapt"):
        compose("optical=one_panel rig=virtual rig.faults_seed=7")
    composer = Composer()
    for overrides, message in [("rig=virtual train.epochs=2", "takes only the `rig`"), ("rig=example", "no devices")]:
        with pytest.raises(BadInput, match=message):
            Calibrating.of(composer.expand(overrides.split())[0], composer)
