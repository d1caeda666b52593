import os
import signal

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell would have our commands ignore Ctrl-C
settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def cli(tmp_path):
    from command_line import CommandLine

    cli = CommandLine(tmp_path)
    yield cli
    cli.kill_leftovers()


@pytest.fixture(scope="session")
def empty_results(tmp_path_factory):
    """A results folder with a store and no run, to copy: making one takes seconds."""
    from command_line import InProcess

    from optexp.runs.store import Store

    lab = InProcess(tmp_path_factory.mktemp("empty"))
    with lab.entered():
        Store().tracking.ensure_experiment()
    return lab.results


@pytest.fixture
def lab(tmp_path, empty_results):
    """The command line in this process, with an empty store."""
    from command_line import InProcess

    lab = InProcess(tmp_path).copy_results(empty_results)
    yield lab
    lab.kill_leftovers()


@pytest.fixture
def trained_lab(tmp_path, trained):
    """The command line in this process, with a copy of `trained`'s results."""
    from command_line import InProcess

    return InProcess(tmp_path).copy_results(trained.results)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, empty_results):
    """A command line whose last run is a small phase-only network that has learned something."""
    from command_line import SMALL, InProcess

    lab = InProcess(tmp_path_factory.mktemp("trained")).copy_results(empty_results)
    lab("train", *SMALL, "train=tuned", "data.train_size=3000", "data.val_size=500", "train.epochs=2")
    return lab
