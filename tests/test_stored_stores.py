"""A results folder that a released version made must stay whole in every later one."""

import shutil
from pathlib import Path

import pytest
from command_line import InProcess

ARCHIVES = sorted((Path(__file__).parent / "stored_stores").glob("*.tar.xz"))  # each has a training and its evaluation


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_stored_results_folder_lists_evaluates_fine_tunes_and_exports(tmp_path, archive):
    shutil.unpack_archive(archive, tmp_path)
    lab = InProcess(tmp_path)
    listed = lab("runs")
    training, evaluation = lab.runs()
    assert all(run.info.run_id[:8] in listed for run in (training, evaluation))
    lab("evaluate", training.info.run_name)
    lab("train", f"start={training.info.run_id[:8]}", "train.epochs=2")
    again, tuned = (run.data.metrics for run in lab.runs()[2:])
    assert again["val_accuracy"] == training.data.metrics["val_accuracy"]
    assert tuned["loss"] < training.data.metrics["loss"]
    lab("export", evaluation.info.run_id, "--out", "frames")
    assert (tmp_path / "frames" / "manifest.json").exists()
