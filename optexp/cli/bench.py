"""`optexp bench`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from optexp.cli.common import start_tensorflow


def bench(
    suite: Annotated[
        Literal["core", "paths", "shapes", "deep", "hologram", "commands", "tiled", "loop", "loading"],
        Argument(
            help="core: digital, optical and the paper's Listing 1. paths: every path. shapes: other sizes. "
            "deep: network=deep beside Keras's fit. hologram: one full-size fit. commands, tiled and loop: whole "
            "commands, on row 8, on a tiled run and on the virtual rig. loading: a folder of pictures."
        ),
    ] = "core",
    rounds: Annotated[
        int | None, Option(min=1, help="Turns that each case gets: 10, or 1 for a hologram or whole commands.")
    ] = None,
    peer: Annotated[
        str | None, Option(help="A command that prints another implementation's row 8 step, in ms.")
    ] = None,
    pictures: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="For loading: pictures, in a folder for each class.")
    ] = None,
) -> None:
    """Time training steps, inference and whole commands."""
    start_tensorflow()
    from optexp.benchmark.suites import run_suite

    run_suite(suite, rounds, peer, pictures)
