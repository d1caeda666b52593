"""`optexp show`."""

from typing import Annotated

from typer import Option

from optexp.cli.common import DataPath, RunName, find_run


def show(
    run: RunName,
    image: Annotated[int, Option(min=0, help="Which validation image to follow.")] = 0,
    data_path: DataPath = None,
) -> None:
    """Draw the light's way through each layer, the learning curves and the confusion matrix."""
    store, found = find_run(run)
    from optexp.analysis.pictures import CURVES, draw_run
    from optexp.runs.loaded import LoadedRun

    curves = {metric: store.history(found.trained_by, metric) for metric in CURVES}
    with store.adding_files(found, "show") as folder:
        draw_run(LoadedRun.of(store.files(found), data_path), curves, image, folder)
