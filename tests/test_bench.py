"""`optexp bench` prints what it timed. How long anything takes is not tested."""

import re

import numpy as np
import pytest
from PIL import Image

from optexp.benchmark import commands
from optexp.support.errors import BadInput


def test_bench_times_each_case_and_gives_their_ratio(lab):
    *_, ours, theirs = re.findall(
        r"^(\S.*?) {2,}([\d.]+) +([\d.]+)$", lab("bench", "deep", "--rounds", "1"), re.MULTILINE
    )
    assert (ours[0], theirs[0], theirs[2]) == ("optexp train", "Keras's fit", "1.00")
    assert float(ours[2]) == pytest.approx(float(ours[1]) / float(theirs[1]), abs=0.01)


def test_commands_are_timed_away_from_the_users_store(lab):
    lab.env |= {"MLFLOW_TRACKING_URI": "no://such.store", "TF_ENABLE_ONEDNN_OPTS": "1"}
    with lab.entered():
        assert list(commands.costs(["runs"], rounds=1)["command"]) == ["optexp runs"]
        with pytest.raises(BadInput, match=r"(?s)`optexp trian` failed.*No such command"):
            commands.costs(["trian"], rounds=1)


def test_loading_counts_the_pictures_that_it_read(lab):
    for number in range(20):
        (folder := lab.folder / "mine" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(number).integers(256, size=(8, 8), dtype=np.uint8)).save(
            folder / f"{number}.png"
        )
    assert "loading 20 pictures" in lab("bench", "loading", "--pictures", "mine", "--rounds", "1")
    assert "go together" in lab("bench", "loading", status=2)
