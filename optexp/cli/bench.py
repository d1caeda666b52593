"""`optexp bench`."""

from typing import Annotated, Literal

from typer import Argument, Option

from optexp.cli.common import start_tensorflow


def bench(
    suite: Annotated[
        Literal["core", "paths", "shapes", "deep", "hologram"],
        Argument(
            help="core: digital, optical and the paper's Listing 1. paths: every path. shapes: other sizes. "
            "deep: network=deep beside Keras's fit. hologram: one full-size fit."
        ),
    ] = "core",
    rounds: Annotated[int, Option(min=1, help="Turns that each case gets.")] = 10,
    peer: Annotated[
        str | None, Option(help="A command that prints another implementation's row 8 step, in ms.")
    ] = None,
) -> None:
    """Time training steps and inference, interleaved in one process."""
    start_tensorflow()
    from optexp.benchmark.suites import run_suite

    run_suite(suite, rounds, peer)
