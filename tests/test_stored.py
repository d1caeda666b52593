"""What a released version stored must open in every later one, and give the same answers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from keras import ops
from slow_model import assert_close

from optexp import load_model
from optexp.experiment.evaluation import on_hardware
from optexp.numerics.draws import Draws
from optexp.runs.files import RunFiles

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())


def test_stored_models_open_in_a_fresh_process():
    script = "import optexp, sys; [optexp.load_model(f'{folder}/model.keras') for folder in sys.argv[1:]]"
    subprocess.run([sys.executable, "-c", script, *RELEASES], check=True)


@pytest.mark.parametrize("folder", RELEASES, ids=lambda path: path.name)
def test_a_stored_run_opens_whole(folder):
    files = RunFiles(folder)
    dataset, model = files.load_dataset(), files.load_model()
    images = files.preprocessing.amplitudes(dataset.validation.images)
    rebuilt = on_hardware(model, files.config, files.config, dataset)
    for each in (model, rebuilt, load_model(folder / "frozen.keras")):
        assert_close(np.asarray(each(images)), np.load(folder / "probabilities.npy"), 1e-3)


def test_a_seed_gives_the_device_that_it_gave_in_0_1_0():
    drawn = Draws("0/device", ops.convert_to_tensor(3, "int64"))["calibration"].normal_pair((3,)).numpy()
    assert_close(drawn, np.array([-1.67462 - 0.269449j, 0.799752 + 1.297915j, 0.658237 + 1.348653j]))
