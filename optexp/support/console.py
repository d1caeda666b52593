"""The terminal. Text is printed as it is: users' names are never read as markup."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    """Print a result."""
    _console.print(text)


def note(text: str) -> None:
    """Print a remark on stderr, where it stays out of a result that is piped to a file."""
    print(text, file=sys.stderr, flush=True)


def is_terminal() -> bool:
    """Whether progress bars show."""
    return _console.is_terminal


def columns() -> int:
    """The terminal's width, or 120 where the output goes elsewhere."""
    return _console.width if is_terminal() else 120


def progress_bars() -> Progress:
    """Bars that show only on a terminal, and leave no trace."""
    parts = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    return Progress(*parts, console=_console, transient=True, refresh_per_second=3, disable=not is_terminal())
