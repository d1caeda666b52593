"""The commands, with real Hydra and a real MLflow store."""

import io
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from command_line import QUICKEST, SMALL, InProcess
from PIL import Image

from optexp import load_model
from optexp.data.loading import load_dataset
from optexp.data.settings import Data


def test_help_lists_the_choices_and_loads_no_heavy_library(cli):
    assert "phase_sru_bias" in cli("train", "--help")
    script = "import sys, optexp.cli; assert not {'keras', 'mlflow', 'hydra', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "arguments",
    [
        "train layer1=phase_srv",
        "train layer1.kernel_size=40",
        "train seed=0,1",
        "train seed=0,1 -m train.epochs=1,0",
        "train name=last",
        "train name=",
        "train start=nothing",
        "train start=nothing.keras",
        "resume last",
        "resume last train.epochs=2",
        "evaluate last",
        "show x'OR'1'='1\"",
    ],
)
def test_bad_input_exits_2_and_creates_nothing(tmp_path, arguments):
    assert len(InProcess(tmp_path)(*arguments.split(), status=2).splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_ctrl_c_that_lands_in_a_finalizer_still_stops_the_command():
    script = """if True:
        import signal, time, optexp.cli
        class Interrupted:
            def __del__(self):
                signal.raise_signal(signal.SIGINT)
        optexp.cli.app = lambda **_: (bool(Interrupted()), [time.sleep(0.1) for _ in range(600)])
        optexp.cli.main()"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == "Stopped.\n"


def test_cfg_job_prints_the_resolved_config(lab):
    assert yaml.safe_load(lab("train", "--cfg", "job", "optical.slm.bits=3"))["layer2"]["slm"]["bits"] == 3


def test_a_training_run_is_recorded(trained):
    (run,) = trained.runs()
    assert run.info.status == "FINISHED"
    assert run.data.params.items() >= {"layer2.slm.bits": "null", "layer1.filters": "4", "seed": "0"}.items()
    assert run.data.metrics["val_accuracy"] > 0.8
    assert {"train_accuracy", "loss", "step_time_ms"} <= run.data.metrics.keys()
    assert 0.5 < run.data.metrics["layer1.efficiency"] <= 1
    assert {"hardware", "version.tensorflow"} <= run.data.tags.keys()
    history = trained.client.get_metric_history
    assert [len(history(run.info.run_id, key)) for key in ("step_loss", "val_accuracy")] == [2 * 47, 2]
    assert {"config.yaml", "model.keras"} <= {file.path for file in trained.client.list_artifacts(run.info.run_id)}
    assert [used.dataset.name for used in run.inputs.dataset_inputs] == ["mnist"]
    assert not (trained.files(run) / "checkpoint").exists()
    assert [entry.name for entry in trained.folder.iterdir()] == ["results"]


def test_a_sweep_repeats_by_seed_and_compares_side_by_side(lab):
    output = lab("train", "-m", SMALL[0], *SMALL[2:], "layer2=none", "layer1.noise.speckle=0.1", "seed=0,1,0")
    assert "data: 256 training and 100 validation images" in output
    assert [run.info.run_name[:7] for run in lab.runs()] == ["seed-0-", "seed-1-", "seed-0-"]
    first, other, again = ((run.data.metrics["loss"], run.data.metrics["val_accuracy"]) for run in lab.runs())
    assert first == again != other
    table = pd.read_csv(io.StringIO(lab("runs", "--csv")))
    assert list(table["seed"]) == [0, 1, 0]
    assert "layer1.filters" not in table


def test_evaluate_in_a_copied_results_folder(trained_lab, trained):
    (run,) = trained.runs()
    output = trained_lab("evaluate", run.info.run_id[:6], "-m", "layer1.noise.phase_error_rad=0,1,1", "devices=3")
    _, ideal, harsh, again = trained_lab.runs()
    assert "over 3 devices" in output
    assert ideal.data.metrics["val_accuracy"] == run.data.metrics["val_accuracy"]
    assert harsh.data.metrics == again.data.metrics
    assert harsh.data.metrics["val_accuracy_min"] < harsh.data.metrics["val_accuracy"]
    assert harsh.data.tags["mlflow.parentRunId"] == run.info.run_id
    assert all(each.info.artifact_uri.startswith(trained_lab.results.as_uri()) for each in trained_lab.runs())
    assert len(trained.runs()) == 1
    assert "layer1.filters=9" in trained_lab("evaluate", run.info.run_name, "layer1.filters=9", status=2)


def test_digital_weights_move_onto_optics(lab):
    lab(
        "train", *SMALL, "layer1=digital", "layer2=digital", "train=tuned", "data.train_size=2000", "data.val_size=2000"
    )
    lab("evaluate", "last", "-m", "layer2/type=optical", "layer2/slm=complex,phase")
    digital, exact, phase = (run.data.metrics["val_accuracy"] for run in lab.runs())
    assert exact == pytest.approx(digital, abs=0.001)
    assert phase < digital - 0.002


def test_predict_prepares_pictures_as_the_run_did(trained_lab, tmp_path):
    images, labels = load_dataset(Data()).validation
    paths = [tmp_path / f"digit {number}.PNG" for number in range(3)]
    for path, image in zip(paths, images, strict=False):
        Image.fromarray(image[..., 0]).resize((84, 84)).convert("RGB").save(path)
    lines = trained_lab("predict", trained_lab.files(trained_lab.runs()[0]), *paths).splitlines()[1:]
    assert [line.split(": ")[1].split()[0] for line in lines] == list(map(str, labels[:3]))


def test_show_saves_its_pictures_with_the_run(trained_lab):
    trained_lab("show", "last")
    names = {file.path for file in trained_lab.client.list_artifacts(trained_lab.runs()[0].info.run_id, "show")}
    assert names >= {f"show/{name}.png" for name in ("layer1", "layer2", "learning_curves", "confusion_matrix")}


def test_last_is_the_newest_run_of_any_kind_except_in_evaluate(trained_lab):
    trained_lab("evaluate", "last", "optical.slm.bits=2", "name=2 bits")
    training, evaluation = (run.info.run_id for run in trained_lab.runs())
    assert f"Using run {evaluation} (2 bits)" in trained_lab("export", "last", "--out", "frames")
    assert f"Using run {training}" in trained_lab("evaluate", "last", "--cfg", "job")


def test_evaluate_without_the_holdout_gives_the_test_score(lab):
    lab("train", *QUICKEST, "data.val_size=null", "data.holdout=50")
    assert "10,000 validation images" in lab("evaluate", "last", "data.holdout=null")
    with lab.entered():
        from optexp import open_run

        tuned = open_run(lab.runs()[0].info.run_id)
    images, labels = load_dataset(Data()).validation
    accuracy = (tuned.model(images / 255.0).numpy().argmax(axis=1) == labels).mean()
    assert len(tuned.dataset.validation.labels) == 50
    assert lab.runs()[1].data.metrics["val_accuracy"] == pytest.approx(accuracy, abs=2e-4)
    assert "belongs to training" in lab("evaluate", "last", "data.holdout=60", status=2)


def test_one_command_trains_fits_and_scores_a_tiled_network(cli):
    network = ["layer2=none", "layer1.filters=4", "data.image_size=14", "data.train_size=2000", "data.val_size=200"]
    rig = ["optical=one_panel", "rig.f1_mm=30", "rig.f2_mm=15", "optical.hologram.steps=40"]
    output = cli("train", *network, *rig, "train=tuned", "train.epochs=2")
    assert "step 32/64: loss" in output
    assert "fitting layer1's holograms" in output
    (run,) = cli.runs()
    metrics = run.data.metrics
    assert metrics["val_accuracy"] == pytest.approx(metrics["twin_val_accuracy"], abs=0.03)
    assert (metrics["val_accuracy"] > 0.8, metrics["frames_per_image"], metrics["images_per_second"]) == (True, 1, 60)
    assert len(cli.client.get_metric_history(run.info.run_id, "val_accuracy")) == 1
    assert load_model(cli.files(run) / "model.keras").layers[0].holograms.shape == (1, 1, 146, 146)
