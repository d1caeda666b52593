"""`optexp tolerance`."""

from typing import Annotated

from typer import Option

from optexp.cli.common import DataPath, RunName, find_run
from optexp.support.console import say


def tolerance(
    run: RunName,
    drop: Annotated[float, Option(min=0.05, max=50, help="The accuracy to spare, in points.")] = 1.0,
    devices: Annotated[int, Option(min=2, max=1000, help="Devices for each level.")] = 20,
    data_path: DataPath = None,
) -> None:
    """Find how much of each error the network can take."""
    store, found = find_run(run)
    from optexp.analysis.tolerance import error_budget
    from optexp.analysis.tolerance_report import write_budget
    from optexp.runs.loaded import LoadedRun

    budget = error_budget(LoadedRun.of(store.files(found), data_path), drop / 100, devices)
    with store.adding_files(found, "tolerance") as folder:
        say(write_budget(budget, found.name, folder))
