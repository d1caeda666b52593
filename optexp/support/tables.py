"""Tables as Markdown and CSV, in which users' text stays text."""

import re
from typing import Any

import pandas as pd

FORMULA = re.compile(r"(?!-[\d.]+(e[-+]?\d+)?$)[=+\-@\t\r]")


def markdown_text(text: str) -> str:
    """An underscore inside a word is no emphasis, so names such as phase_sru stay readable."""
    return re.sub(r"([\\`*\[\]<>|~$&]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def as_markdown(table: pd.DataFrame) -> str:
    """A Markdown table, with each cell escaped."""
    return table.map(lambda cell: markdown_text(str(cell))).to_markdown(index=False, disable_numparse=True)


def as_plain_text(table: pd.DataFrame, widths: dict[str, int] | None = None) -> str:
    """Aligned columns. Those in `widths` are wrapped at so many characters."""
    limits = [widths.get(name) for name in table] if widths else None
    return table.to_markdown(index=False, tablefmt="simple", disable_numparse=True, maxcolwidths=limits)


def plain_width(table: pd.DataFrame, widths: dict[str, int] | None = None) -> int:
    """The terminal columns that `as_plain_text` takes."""
    return len(as_plain_text(table, widths).splitlines()[1])


def as_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet finds no formula."""
    return table.map(_not_a_formula).to_csv(index=False, lineterminator="\n")


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
