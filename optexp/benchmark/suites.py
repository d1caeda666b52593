"""What each suite times."""

import os

from optexp.benchmark import deep, holograms, networks, shapes
from optexp.support import machine
from optexp.support.console import say
from optexp.support.errors import BadInput
from optexp.support.tables import as_plain_text

OWN_TABLES = {"shapes": shapes.compare, "deep": deep.compare, "hologram": holograms.fit_times}


def run_suite(suite: str, rounds: int, peer: str | None) -> None:
    """Print its tables."""
    if peer and suite in OWN_TABLES:
        raise BadInput("--peer belongs to the core and paths suites")
    one_dnn = os.environ.get("TF_ENABLE_ONEDNN_OPTS")
    say(f"{machine.hardware()}; TensorFlow {machine.versions()['tensorflow']}, TF_ENABLE_ONEDNN_OPTS={one_dnn}")
    contention = machine.Contention()
    if suite in OWN_TABLES:
        say("\n" + as_plain_text(OWN_TABLES[suite](rounds)))
    else:
        cases = networks.PATHS if suite == "paths" else networks.CORE
        say("\n" + as_plain_text(networks.training_steps(cases, rounds, peer)))
        for batch in (1, 512):
            say("\n" + as_plain_text(networks.inference(batch, rounds)))
    if contention.is_high():
        say("\nOther work shared the cores: time this again on a quiet machine.")
