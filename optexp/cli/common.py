"""The arguments and first steps that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from optexp.support.console import say

if TYPE_CHECKING:
    from optexp.runs.record import RunRecord
    from optexp.runs.store import Store


RunName = Annotated[str, Argument(metavar="RUN", help="A run's id or its prefix, its name, its folder, or `last`.")]
Overrides = Annotated[list[str] | None, Argument(help="key=value, in Hydra's grammar.", show_default=False)]
Multirun = Annotated[bool, Option("--multirun", "-m", help="Run every combination of the listed values.")]
ConfigDir = Annotated[
    Path | None,
    Option("--config-dir", "-cd", exists=True, file_okay=False, help="A folder of your own YAML groups."),
]
ShowConfig = Annotated[Literal["job"] | None, Option("--cfg", "-c", help="Print the resolved config, and stop.")]
DataPath = Annotated[Path | None, Option(help="Where the run's data is now, if it has moved.")]


def start_tensorflow(one_dnn: bool = True) -> None:
    """Import it, set up as for a job."""
    from optexp.support import machine

    machine.choose_tensorflow_settings(one_dnn)
    machine.import_tensorflow()


def find_run(wanted: str, one_dnn: bool = True) -> tuple["Store", "RunRecord"]:
    """The run that RUN names, with the store to get its files from, and TensorFlow started."""
    from optexp.jobs.orphans import open_store
    from optexp.runs.finding import find_trained

    store = open_store()
    run = find_trained(store, wanted)
    say(f"Using run {run.id} ({run.name})")
    start_tensorflow(one_dnn)
    return store, run
