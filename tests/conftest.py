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
def trained(tmp_path_factory):
    """A command line whose last run is a small phase-only network that has learned something."""
    from command_line import SMALL, CommandLine

    cli = CommandLine(tmp_path_factory.mktemp("trained"))
    cli("train", *SMALL, "train=tuned", "data.train_size=3000", "data.val_size=500", "train.epochs=2")
    return cli
