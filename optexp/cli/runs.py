"""The commands that list runs."""

import sys
from itertools import islice
from typing import Annotated

import typer
from typer import Option

from optexp.support import console
from optexp.support.console import say

STOPPED_SHOWN = 5


def runs(
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    limit: Annotated[
        int | None, Option(min=1, help="How many of the newest.", show_default="50; all with --csv")
    ] = None,
) -> None:
    """List finished runs side by side, with the settings that differ."""
    from optexp.jobs.orphans import open_store
    from optexp.runs import comparison
    from optexp.runs.finding import stopped_runs
    from optexp.support import tables

    store, limit = open_store(), limit or (None if csv else 50)
    found = store.finished(limit)
    if not found:
        typer.echo(f"{store} has no finished runs yet.", err=csv)
    elif csv:
        sys.stdout.write(tables.as_csv(comparison.side_by_side(found)))
    else:
        say(comparison.for_the_terminal(found, console.columns()))
        if len(found) == limit:
            say(f"These are the newest {limit}; --limit shows more.")
    if not csv and (stopped := list(islice(stopped_runs(store), STOPPED_SHOWN))):
        lines = [f"{run.id[:8]}  {run.status}  {run.name}"[: console.columns()] for run in stopped]
        say("\n".join(["The newest trainings that `optexp resume RUN` can go on with:", *lines]))


def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this store, on 127.0.0.1. For a tracking server, print its address."""
    from optexp.jobs.orphans import open_store
    from optexp.runs import ui

    store = open_store()
    if not store.tracking.is_server:
        ui.require_free(port)
    say(f"The runs in {store} are at {ui.address(store, port)}")
    if not store.tracking.is_server:
        raise typer.Exit(ui.serve(store, port))
