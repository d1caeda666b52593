"""Names, and the spellings of RUN."""

import shutil

import pytest
from staged_jobs import found, logged_run

from optexp.config.overrides import expand
from optexp.jobs.naming import run_names
from optexp.runs.finding import find_trained
from optexp.runs.store import Store
from optexp.support.errors import BadInput


@pytest.mark.parametrize(
    ("overrides", "starts"),
    [
        ("", ["train-"]),
        ("data.train_size=100 optical/slm=dmd", ["slm-dmd-"]),
        ("data=fashion_mnist layer2=sru,real seed=0", ["layer2-sru-", "layer2-real-"]),
        ("train.learning_rate=1e30,1e-30", ["learning_rate-1e30-", "learning_rate-1e-30-"]),
        ("layer1.filters=4 layer2.kernel_size=[3,5]", ["layer1.filters-4_layer2.kernel_size-3x5-"]),
        ("x=1,-1", ["x-1-", "x--1-"]),
    ],
)
def test_an_automatic_name_starts_with_what_differs(overrides, starts):
    assert [name[:-4] for name in run_names("train", expand(overrides.split(), list))] == starts


@pytest.mark.parametrize(
    ("overrides", "names"),
    [
        (["name=007", "seed=1"], ["007"]),
        (["name=Ωhm's panel (2)"], ["Ωhm's panel (2)"]),
        (["name='a, b'"], ["a, b"]),
        (["name=base", "layer2=sru", "seed=0,1"], ["base-seed-0", "base-seed-1"]),
    ],
)
def test_a_given_name_is_kept_and_a_sweep_adds_what_differs(overrides, names):
    assert run_names("train", expand(overrides, list)) == names


def test_every_spelling_of_a_run(lab):
    awkward = '50% of "Ωhm\'s" a_b'
    run = logged_run(lab, awkward)
    logged_run(lab, "50x of xxhmxsx axb")
    for spelling in (awkward, run.id, run.id[:10].upper(), run.folder, run.folder.parent, run.folder / "model.keras"):
        assert found(lab, spelling).id == run.id
    with pytest.raises(BadInput, match="no run '%'"):
        found(lab, "%")


def test_a_name_given_again_means_the_newest(lab):
    first, again = logged_run(lab, "baseline"), logged_run(lab, "baseline")
    assert first.id != again.id == found(lab, "last").id


def test_a_folder_from_elsewhere_is_a_run(lab):
    shutil.copytree(logged_run(lab, "first").folder, lab.folder / "from a colleague")
    with lab.entered():
        assert find_trained(Store(), "from a colleague").folder == lab.folder / "from a colleague"
