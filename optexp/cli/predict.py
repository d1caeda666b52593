"""`optexp predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from optexp.cli.common import RunName, find_run
from optexp.support.console import say


def predict(
    run: RunName,
    images: Annotated[list[Path], Argument(metavar="IMAGE...", exists=True, dir_okay=False, show_default=False)],
    top: Annotated[int, Option(min=1, help="How many classes to print for each image.")] = 3,
) -> None:
    """Classify images, prepared as the run's own were."""
    store, found = find_run(run, one_dnn=False)
    from optexp.analysis.prediction import predictions

    for line in predictions(store.files(found), images, top):
        say(line)
