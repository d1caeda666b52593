"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import _thread
import atexit
import gc
import io
import signal
import sys
import threading

import typer

from optexp.cli import bench, export, jobs, loop, predict, runs, show, tolerance
from optexp.cli.choices_help import choices_help

app = typer.Typer(
    help="Train and test networks whose convolutions are done by light, in a simulated 4f correlator.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(epilog=choices_help())(jobs.train)
for command in (
    jobs.resume,
    jobs.evaluate,
    jobs.study,
    runs.runs,
    runs.ui,
    show.show,
    tolerance.tolerance,
    export.export,
    loop.measure,
    loop.calibrate,
    loop.adapt,
    predict.predict,
    bench.bench,
):
    app.command()(command)


def main() -> None:
    """Exit status: 0 done, 2 bad input, 1 any other failure."""
    gc.set_threshold(100_000)  # imports and long run lists make many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII terminal must not end a night's sweep
    atexit.register(gc.freeze)  # or Python would spend seconds collecting graphs as it ends
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _repeat_a_lost_ctrl_c
    try:
        app(prog_name="optexp")
    except SystemExit as ending:
        if ending.code != 130:  # what Typer makes of Ctrl-C
            raise
        _stopped()
    except KeyboardInterrupt:
        _stopped()
    except OSError as error:
        sys.exit(f"Error: {error}")
    except ValueError as error:
        from optexp.support.errors import BadInput

        if not isinstance(error, BadInput):
            raise
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)


def _repeat_a_lost_ctrl_c(unraisable: "sys.UnraisableHookArgs") -> None:
    """One that lands in the garbage collector's callbacks would print a traceback, and stop nothing."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


def _stopped() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C would break into Python's own tidying
    sys.exit("Stopped.")
