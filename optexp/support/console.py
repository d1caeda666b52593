"""The terminal. Text is printed as it is: users' names are never read as markup."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    _console.print(text)


def progress_bars() -> Progress:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    return Progress(*columns, console=_console, transient=True, refresh_per_second=3, disable=not _console.is_terminal)
