"""The commands that run jobs."""

from typing import Annotated

import typer
from typer import Argument

from optexp.cli.common import ConfigDir, DataPath, Multirun, Overrides, RunName, ShowConfig
from optexp.config.choices import choices
from optexp.support.console import say


def train(
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    cfg: ShowConfig = None,
) -> None:
    """Train a network: by default, row 8 of the paper's Table 1.

    name=NAME names the run. start=RUN, or start=FILE.keras, begins from its config and weights.
    """
    from optexp.jobs.sweeps import Sweep

    sweep = Sweep(overrides or [], multirun, config_dir)
    raise typer.Exit(sweep.train(only_show=cfg is not None))


def resume(
    run: RunName,
    overrides: Annotated[
        list[str] | None, Argument(help="Hydra's launcher, or a bench's `rig=` again.", show_default=False)
    ] = None,
    config_dir: ConfigDir = None,
    data_path: DataPath = None,
) -> None:
    """Go on with a stopped training or measurement. Here `last` is the one that stopped last."""
    from optexp.jobs.sweeps import Sweep

    raise typer.Exit(Sweep(overrides or [], True, config_dir).resume(run, data_path))


def evaluate(
    run: RunName,
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    cfg: ShowConfig = None,
) -> None:
    """Put a run's weights on other hardware. Here `last` is the newest finished training.

    For example: optexp evaluate last optical/noise=lab devices=20
    """
    from optexp.jobs.sweeps import Sweep

    sweep = Sweep(overrides or [], multirun, config_dir)
    raise typer.Exit(sweep.from_run("evaluate", run, only_show=cfg is not None))


def study(
    name: Annotated[str | None, Argument(help="A study's name, or a YAML file.", show_default=False)] = None,
    overrides: Overrides = None,
    config_dir: ConfigDir = None,
) -> None:
    """Run what a study lacks, and write its table and figure. Alone, list the studies."""
    from optexp.studies.definition import read_study

    if name is None:
        for known, path in choices("study", config_dir).items():
            say(f"{known:<13}{read_study(path).title}")
        return
    from optexp.studies.command import conduct

    raise typer.Exit(conduct(name, overrides or [], config_dir))
