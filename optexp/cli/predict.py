"""`optexp predict`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from optexp.cli.common import RunName, find_run
from optexp.support.console import say
from optexp.support.errors import BadInput


def predict(
    run: RunName,
    images: Annotated[list[Path], Argument(metavar="IMAGE...", exists=True, dir_okay=False, show_default=False)],
    top: Annotated[int, Option(min=1, help="How many classes to print for each image.")] = 3,
    invert: Annotated[bool, Option("--invert", help="Swap dark and bright, as for ink on paper.")] = False,
    full_scale: Annotated[
        float | None, Option(help="The pixel value that is full brightness in these images, such as 4095.")
    ] = None,
) -> None:
    """Classify images, prepared as the run's own were."""
    if full_scale is not None and not 0 < full_scale < math.inf:
        raise BadInput(f"--full-scale should be a number above 0, not {full_scale:g}")
    store, found = find_run(run, one_dnn=False)
    from optexp.analysis.prediction import predictions

    for line in predictions(store.files(found), images, top, full_scale, invert):
        say(line)
