"""`optexp tolerance`."""

from typing import Annotated

from typer import Option

from optexp.cli.common import DataPath, RunName, find_run
from optexp.support.console import say


def tolerance(
    run: RunName,
    drop: Annotated[float, Option(min=0.05, max=50, help="The accuracy to spare, in points.")] = 1.0,
    devices: Annotated[
        int | None, Option(min=2, max=1000, help="The most that a level is tried on: 20, or 5 with tiled layers.")
    ] = None,
    sources: Annotated[
        list[str] | None,
        Option(metavar="NAME,NAME", help="Try only these settings, as in crosstalk_px,photons.", show_default=False),
    ] = None,
    data_path: DataPath = None,
) -> None:
    """Find how much of each error the network can take."""
    from optexp.analysis.error_sources import sources_named

    wanted = sources_named([name.strip() for names in sources or () for name in names.split(",")])
    store, found = find_run(run)
    from optexp.analysis.tolerance import error_budget
    from optexp.analysis.tolerance_report import write_budget
    from optexp.runs.loaded import LoadedRun

    budget = error_budget(LoadedRun.of(store.files(found), data_path), drop / 100, devices, wanted)
    with store.adding_files(found, "tolerance") as folder:
        say(write_budget(budget, found.name, folder))
