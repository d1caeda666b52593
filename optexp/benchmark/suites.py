"""What each suite times."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from optexp.benchmark import commands, deep, holograms, loading, networks, shapes
from optexp.support import machine
from optexp.support.console import say
from optexp.support.errors import BadInput
from optexp.support.tables import as_plain_text

Table = Callable[[int], pd.DataFrame]  # from the rounds

ROUNDS = 10
NETWORKS = {"core": networks.CORE, "paths": networks.PATHS}
QUICK_TABLES: dict[str, Table] = {"shapes": shapes.compare, "deep": deep.compare}
SLOW_TABLES: dict[str, Table] = {  # one round of these takes minutes
    "hologram": holograms.fit_times,
    "commands": partial(commands.costs, commands.ROW_8),
    "tiled": partial(commands.costs, commands.TILED),
    "loop": partial(commands.costs, commands.LOOP),
}


def run_suite(suite: str, rounds: int | None, peer: str | None, pictures: Path | None) -> None:
    """Print its tables."""
    if peer and suite not in NETWORKS:
        raise BadInput("--peer belongs to the core and paths suites")
    if (pictures is not None) != (suite == "loading"):
        raise BadInput("--pictures and the loading suite go together, as in `optexp bench loading --pictures FOLDER`")
    one_dnn = os.environ.get("TF_ENABLE_ONEDNN_OPTS")
    say(f"{machine.hardware()}; TensorFlow {machine.versions()['tensorflow']}, TF_ENABLE_ONEDNN_OPTS={one_dnn}")
    contention = machine.Contention()
    for table in _tables(suite, rounds or (1 if suite in SLOW_TABLES else ROUNDS), peer, pictures):
        say("\n" + as_plain_text(table))
    if contention.is_high():
        say("\nOther work shared the cores: time this again on a quiet machine.")


def _tables(suite: str, rounds: int, peer: str | None, pictures: Path | None) -> Iterator[pd.DataFrame]:
    if pictures:
        yield loading.load_times(pictures, rounds)
    elif suite in NETWORKS:
        yield networks.training_steps(NETWORKS[suite], rounds, peer)
        yield from (networks.inference(batch, rounds) for batch in (1, 512))
    else:
        yield (QUICK_TABLES | SLOW_TABLES)[suite](rounds)
