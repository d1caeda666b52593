"""The commands that use a bench's devices."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from optexp.cli.common import ConfigDir, Multirun, Overrides, RunName, ShowConfig
from optexp.support.console import say


def measure(
    run: RunName,
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    cfg: ShowConfig = None,
) -> None:
    """Send a run's validation images through a bench's devices.

    For example: optexp measure last rig=virtual rig.faults_seed=7 data.val_size=300
    """
    from optexp.jobs.sweeps import Sweep

    raise typer.Exit(Sweep(overrides or [], multirun, config_dir).from_run("measure", run, only_show=cfg is not None))


def calibrate(
    out: Annotated[Path, Option(help="A folder for --config-dir, which gets rig/calibrated.yaml.", show_default=False)],
    overrides: Overrides = None,
    config_dir: ConfigDir = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier calibration in that folder.")] = False,
) -> None:
    """Show test patterns on a bench, and fit a twin of it.

    For example: optexp calibrate rig=virtual rig.faults_seed=7 --out my_conf
    """
    from optexp.config.composer import Composer
    from optexp.loop.calibrate_command import NAME, Calibrating
    from optexp.support.errors import BadInput

    composer = Composer(config_dir)
    edits, *others = composer.expand(overrides or [])
    if others:
        raise BadInput("calibrate does not sweep: give one value for each setting. A pair is written [3,5]")
    calibrating = Calibrating.of(edits, composer)
    if calibrating.file_in(out).exists() and not overwrite:
        raise BadInput(f"{calibrating.file_in(out)} exists: choose another folder, or add --overwrite")
    calibrating.write(out)
    say(f"Use it with: {shlex.join(['--config-dir', str(out), f'rig={NAME}'])}")


def adapt(
    run: RunName,
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    cfg: ShowConfig = None,
) -> None:
    """Retrain a run on what a bench's camera sees of training images, and then measure it.

    For example: optexp adapt last --config-dir my_conf rig=calibrated data.train_size=1000
    """
    from optexp.jobs.sweeps import Sweep

    raise typer.Exit(Sweep(overrides or [], multirun, config_dir).from_run("adapt", run, only_show=cfg is not None))
