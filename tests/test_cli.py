"""The commands, with real Hydra and a real MLflow store."""

import io
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from command_line import SMALL, CommandLine
from PIL import Image

from optexp.data.loading import load_dataset
from optexp.data.settings import Data


@pytest.fixture
def copy(trained, tmp_path):
    """A results folder that was copied elsewhere."""
    cli = CommandLine(tmp_path)
    shutil.copytree(trained.results, cli.results)
    return cli


def test_help_lists_the_choices_and_loads_no_heavy_library(cli):
    assert "phase_sru_bias" in cli("train", "--help")
    script = "import sys, optexp.cli; assert not {'keras', 'mlflow', 'hydra', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "arguments",
    [["layer1=phase_srv"], ["layer1.kernel_size=40"], ["seed=0,1"], ["seed=0,1", "-m", "train.epochs=1,0"]],
)
def test_bad_input_exits_2_and_creates_nothing(cli, arguments):
    assert len(cli("train", *arguments, status=2).splitlines()) == 1
    assert not list(cli.folder.iterdir())


def test_cfg_job_prints_the_resolved_config(cli):
    assert yaml.safe_load(cli("train", "--cfg", "job", "optical.slm.bits=3"))["layer2"]["slm"]["bits"] == 3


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
    assert [entry.name for entry in trained.folder.iterdir()] == ["results"]


def test_a_sweep_repeats_by_seed_and_compares_side_by_side(cli):
    output = cli("train", "-m", *SMALL, "optical/noise=lab", "seed=0,1,0")
    assert not any(word in output for word in ("WARNING", "oneDNN", "INFO"))
    first, other, again = ((run.data.metrics["loss"], run.data.metrics["val_accuracy"]) for run in cli.runs())
    assert first == again != other
    table = pd.read_csv(io.StringIO(cli("runs", "--csv")))
    assert list(table["seed"]) == [0, 1, 0]
    assert "layer1.filters" not in table


def test_evaluate_in_a_copied_results_folder(copy, trained):
    (run,) = trained.runs()
    output = copy("evaluate", run.info.run_id[:6], "-m", "optical/noise=none,harsh,harsh", "devices=3")
    _, ideal, harsh, again = copy.runs()
    assert "over 3 devices" in output
    assert ideal.data.metrics["val_accuracy"] == run.data.metrics["val_accuracy"]
    assert harsh.data.metrics == again.data.metrics
    assert harsh.data.metrics["val_accuracy_min"] < harsh.data.metrics["val_accuracy"]
    assert harsh.data.tags["mlflow.parentRunId"] == run.info.run_id
    assert all(each.info.artifact_uri.startswith(copy.results.as_uri()) for each in copy.runs())
    assert len(trained.runs()) == 1
    assert "layer1.filters=9" in copy("evaluate", run.info.run_name, "layer1.filters=9", status=2)


def test_digital_weights_move_onto_optics(cli):
    cli(
        "train", *SMALL, "layer1=digital", "layer2=digital", "train=tuned", "data.train_size=2000", "data.val_size=2000"
    )
    cli("evaluate", "last", "-m", "layer2/type=optical", "layer2/slm=complex,phase")
    digital, exact, phase = (run.data.metrics["val_accuracy"] for run in cli.runs())
    assert exact == pytest.approx(digital, abs=0.001)
    assert phase < digital - 0.002


def test_predict_prepares_pictures_as_the_run_did(trained, tmp_path):
    images, labels = load_dataset(Data()).validation
    paths = [tmp_path / f"digit {number}.PNG" for number in range(3)]
    for path, image in zip(paths, images, strict=False):
        Image.fromarray(image[..., 0]).resize((84, 84)).convert("RGB").save(path)
    lines = trained("predict", trained.files(trained.runs()[0]), *paths).splitlines()[1:]
    assert [line.split(": ")[1].split()[0] for line in lines] == list(map(str, labels[:3]))


def test_show_saves_its_pictures_with_the_run(copy):
    copy("show", "last")
    names = {file.path for file in copy.client.list_artifacts(copy.runs()[0].info.run_id, "show")}
    assert names == {f"show/{name}.png" for name in ("layer1", "layer2", "learning_curves", "confusion_matrix")}


def test_an_unknown_run_is_bad_input(trained):
    assert "optexp runs" in trained("show", "x' OR '1'='1\"", status=2)


def test_a_network_that_stays_at_chance_says_so(cli):
    assert "No better than chance" in cli("train", *SMALL, "layer3=phase_sru", "layer4=phase_sru", "layer4.filters=2")
