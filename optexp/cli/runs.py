"""The commands that list runs."""

import sys
from typing import Annotated

import typer
from typer import Option

from optexp.support.console import say


def runs(
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    limit: Annotated[
        int | None, Option(min=1, help="How many of the newest.", show_default="50; all with --csv")
    ] = None,
) -> None:
    """List finished runs side by side, with the settings that differ."""
    from optexp.jobs.runner import open_store
    from optexp.runs import comparison
    from optexp.support import tables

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


def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this store, on 127.0.0.1."""
    from optexp.jobs.runner import open_store

    store = open_store()
    say(f"The runs in {store} are at {store.ui_address(port)}")
    store.serve_ui(port)
