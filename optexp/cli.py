"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import gc
import io
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from optexp.config.choices import LAYER_GROUPS, TOP_GROUPS, choices
from optexp.console import say

if TYPE_CHECKING:
    from optexp.tracking import Run, Store

app = typer.Typer(
    help="Train and test networks whose convolutions are done by light, in a simulated 4f correlator.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

RunName = Annotated[str, Argument(metavar="RUN", help="A run's id or its prefix, its name, its folder, or `last`.")]
Overrides = Annotated[list[str] | None, Argument(help="key=value, in Hydra's grammar.", show_default=False)]
Multirun = Annotated[bool, Option("--multirun", "-m", help="Run every combination of the listed values.")]
ConfigDir = Annotated[
    Path | None,
    Option("--config-dir", "-cd", exists=True, file_okay=False, help="A folder of your own YAML groups."),
]
ShowConfig = Annotated[Literal["job"] | None, Option("--cfg", "-c", help="Print the resolved config, and stop.")]
DataPath = Annotated[Path | None, Option(help="Where the run's data is now, if it has moved.")]


def _choices_help() -> str:
    groups = {"layerN=": "layer"} | {f"layerN/{name}=": f"layer/{name}" for name in LAYER_GROUPS}
    groups |= {f"{name}=": name for name in TOP_GROUPS}
    lines = [f"{key:<19}{', '.join(choices(group))}" for key, group in groups.items()]
    return (
        "\b\n" + "\n".join(lines) + "\n\nN is 1 to 8, and layerN=none removes a layer. `optical` stands for every "
        "optical layer. A slash picks a file and a dot sets a value (layer2.slm.bits=4); --cfg job lists them all."
    )


@app.command(epilog=_choices_help())
def train(
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    cfg: ShowConfig = None,
) -> None:
    """Train a network: by default, row 8 of the paper's Table 1."""
    from optexp.jobs.sweeps import Sweep

    sweep = Sweep(overrides or [], multirun, config_dir)
    raise typer.Exit(sweep.train(only_show=cfg is not None))


@app.command()
def evaluate(
    run: RunName,
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    cfg: ShowConfig = None,
) -> None:
    """Put a run's weights on other hardware.

    For example: optexp evaluate last optical/noise=lab devices=20
    """
    from optexp.jobs.sweeps import Sweep

    sweep = Sweep(overrides or [], multirun, config_dir)
    raise typer.Exit(sweep.evaluate(run, only_show=cfg is not None))


@app.command()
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


@app.command()
def runs(
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    limit: Annotated[
        int | None, Option(min=1, help="How many of the newest.", show_default="50; all with --csv")
    ] = None,
) -> None:
    """List finished runs side by side, with the settings that differ."""
    from optexp import comparison, tables
    from optexp.jobs.runner import open_store

    store, limit = open_store(), limit or (None if csv else 50)
    found = store.finished(limit)
    if not found:
        typer.echo(f"{store} has no finished runs yet.", err=csv)
    elif csv:
        sys.stdout.write(tables.as_csv(comparison.side_by_side(found)))
    else:
        say(tables.as_plain_text(comparison.for_the_terminal(found)))
        if len(found) == limit:
            say(f"These are the newest {limit}; --limit shows more.")


@app.command()
def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this store, on 127.0.0.1."""
    from optexp.jobs.runner import open_store

    store = open_store()
    say(f"The runs in {store} are at {store.ui_address(port)}")
    store.serve_ui(port)


@app.command()
def show(
    run: RunName,
    image: Annotated[int, Option(min=0, help="Which validation image to follow.")] = 0,
    data_path: DataPath = None,
) -> None:
    """Draw the light's way through each layer, the learning curves and the confusion matrix."""
    store, found = _open_run(run)
    from optexp.analysis.pictures import CURVES, draw_run
    from optexp.analysis.subject import Subject

    trained = store.find(found.tags.get("mlflow.parentRunId", found.id))
    curves = {metric: store.history(trained, metric) for metric in CURVES}
    with store.adding_files(found, "show") as folder:
        draw_run(Subject.of(store.files(found), data_path), curves, image, folder)


@app.command()
def tolerance(
    run: RunName,
    drop: Annotated[float, Option(min=0.05, max=50, help="The accuracy to spare, in points.")] = 1.0,
    devices: Annotated[int, Option(min=2, max=1000, help="Devices for each level.")] = 20,
    data_path: DataPath = None,
) -> None:
    """Find how much of each error the network can take."""
    store, found = _open_run(run)
    from optexp.analysis.subject import Subject
    from optexp.analysis.tolerance import error_budget
    from optexp.analysis.tolerance_report import write_budget

    budget = error_budget(Subject.of(store.files(found), data_path), drop / 100, devices)
    with store.adding_files(found, "tolerance") as folder:
        say(write_budget(budget, found.name, folder))


@app.command()
def export(
    run: RunName,
    out: Annotated[Path, Option(help="A new or empty folder.", show_default=False)],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export in that folder.")] = False,
    image_format: Annotated[Literal["png", "bmp"], Option("--format")] = "png",
    resolution: Annotated[
        tuple[int, int] | None,
        Option(metavar="WIDTH HEIGHT", help="The panel's pixels, if the run names none."),
    ] = None,
    centre: Annotated[
        tuple[int, int] | None,
        Option("--centre", "--center", metavar="X Y", help="The panel pixel on the optical axis."),
    ] = None,
    bits: Annotated[int | None, Option(help="For layers trained without a bit depth.", show_default="8")] = None,
    flip: Annotated[Literal["none", "horizontal", "vertical", "both"], Option(help="Mirror the filter.")] = "none",
    phase_sign: Annotated[int, Option(help="-1 if the panel's phase runs against the model's.")] = 1,
    carrier: Annotated[
        tuple[float, float] | None, Option(metavar="X Y", help="A grating, in cycles per panel pixel.")
    ] = None,
    flatness: Annotated[Path | None, Option(help="The vendor's correction bitmap, added to each phase.")] = None,
    flatness_2pi: Annotated[float | None, Option(help="The bitmap's grey level for 2π.")] = None,
    wavelength_nm: float | None = None,
    focal_length_mm: float | None = None,
    pitch_um: Annotated[float | None, Option(help="The panel's pitch, in place of the run's.")] = None,
    frame_rate_hz: Annotated[float | None, Option(help="The panel's rate, in place of the run's.")] = None,
    data_path: DataPath = None,
) -> None:
    """Write the frames for a real SLM, with a manifest and images to align the bench by."""
    from optexp.analysis.export_options import ExportOptions, require_free

    given = locals()
    options = ExportOptions.checked({name: given[name] for name in ExportOptions.model_fields})
    require_free(out, overwrite)
    store, found = _open_run(run)
    from optexp.analysis.export import export_run
    from optexp.analysis.subject import Subject

    say(export_run(Subject.of(store.files(found), data_path), found.id, options, out))


@app.command()
def predict(
    run: RunName,
    images: Annotated[list[Path], Argument(metavar="IMAGE...", exists=True, dir_okay=False, show_default=False)],
    top: Annotated[int, Option(min=1, help="How many classes to print for each image.")] = 3,
) -> None:
    """Classify images, prepared as the run's own were."""
    store, found = _open_run(run, one_dnn=False)
    from optexp.analysis.prediction import predictions

    for line in predictions(store.files(found), images, top):
        say(line)


@app.command()
def bench(
    suite: Annotated[
        Literal["core", "paths", "shapes"],
        Argument(help="core: digital, optical and the paper's Listing 1. paths: every path. shapes: other sizes."),
    ] = "core",
    rounds: Annotated[int, Option(min=1, help="Turns that each case gets.")] = 10,
    peer: Annotated[
        str | None, Option(help="A command that prints another implementation's row 8 step, in ms.")
    ] = None,
) -> None:
    """Time training steps and inference, interleaved in one process."""
    _start_tensorflow()
    from optexp.benchmark.suites import run_suite

    run_suite(suite, rounds, peer)


def _start_tensorflow(one_dnn: bool = True) -> None:
    from optexp import machine

    machine.choose_tensorflow_settings(one_dnn)
    machine.import_tensorflow()


def _open_run(wanted: str, one_dnn: bool = True) -> tuple["Store", "Run"]:
    from optexp.jobs.runner import open_store

    store = open_store()
    run = store.find(wanted)
    say(f"Using run {run.id} ({run.name})")
    _start_tensorflow(one_dnn)
    return store, run


def main() -> None:
    """Exit status: 0 done, 2 bad input, 1 any other failure."""
    gc.set_threshold(100_000)  # imports and long run lists make many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII terminal must not end a night's sweep
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="optexp")
    except SystemExit as ending:
        if ending.code != 130:  # what Typer makes of Ctrl-C
            raise
        sys.exit("Stopped.")
    except OSError as error:
        sys.exit(f"Error: {error}")
    except ValueError as error:
        from optexp.validation import BadInput

        if not isinstance(error, BadInput):
            raise
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
