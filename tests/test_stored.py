"""What a released version stored must open in every later one, and give the same answers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from slow_model import assert_close

from optexp import load_model
from optexp.evaluation import on_hardware
from optexp.runs import RunFiles


@pytest.mark.parametrize("folder", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name)
def test_a_stored_run_opens_whole(folder):
    subprocess.run([sys.executable, "-c", "import optexp; optexp.load_model('model.keras')"], cwd=folder, check=True)
    files = RunFiles(folder)
    dataset, model = files.load_dataset(), files.load_model()
    images = files.preprocessing.amplitudes(dataset.validation.images)
    rebuilt = on_hardware(model, files.config, files.config, dataset)
    for each in (model, rebuilt, load_model(folder / "frozen.keras")):
        assert_close(np.asarray(each(images)), np.load(folder / "probabilities.npy"), 1e-3)
