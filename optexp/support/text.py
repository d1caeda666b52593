"""Users' text: names, and tables as labs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from optexp.support.errors import BadInput

SEPARATORS = "\t;|,"  # a comma comes last, as it may be a decimal mark
SAMPLED_LINES = 200
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Row(NamedTuple):
    """A line of a table. An empty cell keeps its place."""

    line: int
    cells: list[str]
    is_spaced: bool  # spaces separate the cells, so none can be empty and a name may be split

    def cell(self, column: int) -> str:
        """Empty past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


def read_rows(path: Path, errors: str = "strict") -> Iterator[Row]:
    """The rows of a UTF-8 table that are not blank. `errors` is as in `open`."""
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as file:
            sample = list(islice(file, SAMPLED_LINES))
            if any("\0" in line for line in sample):
                raise UnicodeError
            separator = _separator(sample)
            file.seek(0)
            for number, line in enumerate(file, start=1):
                cells = _cells(line, separator) if separator else line.split()
                if any(cells):
                    yield Row(number, cells, is_spaced=not separator)
    except UnicodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it as CSV (UTF-8)") from None
    except csv.Error as error:
        raise BadInput(f"{path} is not a table: {error}") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _cells(line: str, separator: str) -> list[str]:
    """Each line is split alone, so that a stray quote cannot swallow the rows after it."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _separator(lines: list[str]) -> str | None:
    """The one in most lines, where those with numbers count before any title. None stands for spaces."""
    lines = [re.sub('"[^"]*"', "0", line.strip(" \n")) for line in lines if re.search(r"\w", line)]
    lines = [line for line in lines if not line.startswith("#")]
    lines = [line for line in lines if re.match(r"\W*\d+\b(?! *[^\W\d])", line)][1:] or lines
    if _most(bool(re.match(r"\d+ +[-−]?\d+,\d", line)) for line in lines):
        return None
    return next((separator for separator in SEPARATORS if _most(separator in line for line in lines)), None)


def _most(answers: Iterable[bool]) -> bool:
    votes = list(answers)
    return 2 * sum(votes) >= len(votes) > 0


def as_number(cell: str) -> float | None:
    """A cell's value, with a point or a comma as its decimal mark, or None if it is no number."""
    text = cell.strip("'").replace("−", "-").replace(",", ".")
    return float(text) if NUMBER.fullmatch(text) else None


def may_be_in_thousands(cell: str) -> bool:
    """Whether a number is written as 1,023 and 1.023 are."""
    return re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) is not None


def spaced_words(name: str) -> str:
    """A name in lower case, with spaces where it had underscores or a capital after a small letter."""
    return re.sub("(?<=[a-z])(?=[A-Z])|_", " ", name).lower()


def printable(name: str) -> str:
    """A file's name, with the bytes that are not UTF-8 spelled out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def require_utf8_name(name: str) -> None:
    """Refuse a name that could not be stored with a run."""
    if printable(name) != name:
        raise BadInput(f"the name {printable(name)} is not UTF-8 (it may be Latin-1, from an old archive): rename it")


def counted(count: int, noun: str) -> str:
    """As in '1 image' and '2,000 images'."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Iterable[object], most: int = 3) -> str:
    """The first few names, and how many more there are."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
