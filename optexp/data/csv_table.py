"""What the two kinds of CSV file share: the header, and the column of labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from optexp.data.source import Role, composed
from optexp.support.errors import BadInput
from optexp.support.text import Row, as_number, read_rows

SUFFIXES = (".csv", ".tsv")
MOST_TITLE_LINES = 30
LABEL_HEADINGS = ("labels?", "class(es)?|category|target|y", "(label|class|category)(name|id|index)")  # best first
MISSING_LABELS = ("", "na", "n/a", "#n/a", "nan", "null", "-", "?")


def plain_heading(cell: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", cell.lower())


@dataclass(frozen=True)
class CsvTable:
    """A file's rows, below its header if it has one."""

    path: Path
    header: Row | None
    first_line: int = 1  # of a table with title lines but no header

    def rows(self) -> Iterator[Row]:
        """The rows of data. Comments, and the header where it is repeated, are left out."""
        for row in read_rows(self.path):
            is_above_the_data = self.header and (row.line <= self.header.line or row.cells == self.header.cells)
            is_comment = row.cells[0].startswith("# ") or (row.is_comment and not any(row.cells[1:]))
            if row.line >= self.first_line and not (is_above_the_data or is_comment):
                yield row

    def column_named(self, *patterns: str) -> int | None:
        """The column that the first fitting pattern names."""
        headings = [plain_heading(cell) for cell in self.header.cells] if self.header else []
        for pattern in patterns:
            columns = [column for column, heading in enumerate(headings) if re.fullmatch(pattern, heading)]
            if len(columns) > 1:
                names = " and ".join(headings[column] for column in columns)
                raise BadInput(f"{self.path} has the columns {names}, and either could be meant: remove or rename one")
            if columns:
                return columns[0]
        return None

    def label(self, row: Row, column: int) -> str:
        """A row's label, or BadInput if it has none."""
        if row.cell(column).lower() in MISSING_LABELS:
            raise self.fault(row, f"there is no label ('{row.cell(column)}'): label the row, or remove it")
        return composed(" ".join(row.cell(column).split()))

    def require_width(self, row: Row, width: int) -> None:
        """Refuse a row whose columns may have shifted."""
        if any(row.cells[width:]):
            raise self.fault(row, f"there are {len(row.cells)} cells for {width} columns: quote any that holds a comma")

    def fault(self, row: Row, cause: str) -> BadInput:
        """The refusal of one row."""
        return BadInput(f"{self.path}, line {row.line}: {cause}")


def first_rows(path: Path) -> list[Row]:
    """Enough rows to hold any title lines, the header and some data."""
    return list(islice(read_rows(path), MOST_TITLE_LINES))


def label_arrays(labels: dict[Role, list[str]]) -> dict[Role, np.ndarray]:
    """Whole numbers if every label is one, so that 1 and 1.0 are one class and 10 follows 9. Otherwise text."""
    numbers = {label: as_number(label) for part in labels.values() for label in set(part)}
    if all(number is not None and number.is_integer() and abs(number) < 2**53 for number in numbers.values()):
        return {role: np.array([numbers[label] for label in part]).astype(int) for role, part in labels.items()}
    return {role: np.array(part) for role, part in labels.items()}
