"""A vendor's flatness map: the grey level to add at each of the panel's pixels."""

import re
from itertools import dropwhile
from pathlib import Path

import numpy as np

from optexp.data.pictures import read_picture
from optexp.optics.geometry import size_text
from optexp.support.errors import BadInput
from optexp.support.text import Row, as_number, may_be_in_thousands, read_rows

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MAX_TABLE_BYTES = 128 * 2**20
FEWEST_GREYS_THAT_WRAP = 16  # a map with fewer has steps, not wraps
WRAP_TOLERANCE = 0.015  # vendors call 2π either the last code or the one after it


def read_flatness(path: Path, grey_2pi: float, resolution_px: tuple[int, int]) -> np.ndarray:
    """The map in turns, as (row, column)."""
    grey = _read_table(path) if path.suffix.lower() in TABLE_SUFFIXES else _read_bitmap(path)
    if grey.shape[::-1] != resolution_px:
        raise BadInput(f"{path} has {size_text(grey.shape[::-1])} pixels, but the panel has {size_text(resolution_px)}")
    wrap = _wrap_level(grey)
    if wrap and abs(wrap / grey_2pi - 1) > WRAP_TOLERANCE:
        raise BadInput(
            f"{path} itself wraps at {wrap}, so --flatness-2pi {grey_2pi:g} would leave a step at each wrap: "
            f"give --flatness-2pi {wrap}. The panel's own level for 2π belongs in slm.phase_range_rad or slm.lut"
        )
    return grey / grey_2pi


def _wrap_level(grey: np.ndarray) -> int | None:
    """How far the map jumps where it wraps, beyond its slope there."""
    if len(np.unique(grey)) < FEWEST_GREYS_THAT_WRAP:
        return None
    found = []
    for steps in (np.diff(grey), np.diff(grey.T)):
        excess = steps[:, 1:-1] - (steps[:, :-2] + steps[:, 2:]) / 2
        found.append(np.abs(excess[np.abs(steps[:, 1:-1]) > np.ptp(grey) / 2]))
    jumps = np.concatenate(found)
    if not len(jumps):
        return None
    level = np.median(jumps)
    is_regular = np.mean(np.abs(jumps - level) <= 2 * WRAP_TOLERANCE * level) > 0.5
    return round(level) if is_regular else None


def _read_bitmap(path: Path) -> np.ndarray:
    picture = read_picture(path)
    if picture.shape[2] > 1:
        raise BadInput(f"{path} is in colour: a flatness map is a grey bitmap, or a CSV file")
    return picture[..., 0].astype(float)


def _read_table(path: Path) -> np.ndarray:
    """Bare rows of grey levels, or Santec's layout, whose first row and column number the pixels."""
    rows = _rows_below_title(path)
    values = {cell: as_number(cell) for cell in {"", *(cell for row in rows for cell in row.cells)}}
    _refuse_thousands_marks(path, [cell for cell, value in values.items() if value is not None])
    columns = [column for column in range(max(len(row.cells) for row in rows)) if any(row.cell(column) for row in rows)]
    if len(rows) * len(columns) > MAX_TABLE_BYTES:
        raise BadInput(f"{path} has rows of very different lengths: a flatness map has a cell for each pixel")
    numbers = np.array([[values[row.cell(column)] for column in columns] for row in rows], float)
    is_bad = ~np.isfinite(numbers)
    has_labels, is_bad[0, 0] = is_bad[0, 0], False
    if is_bad.any():
        row_index, column_index = np.argwhere(is_bad)[0]
        row, column = rows[row_index], columns[column_index]
        found = row.cell(column)[:20]
        raise BadInput(f"{path}, line {row.line}, cell {column + 1}: expected a grey level, found '{found}'")
    if not has_labels:
        return numbers
    if any((np.diff(labels) != 1).any() for labels in (numbers[0, 1:], numbers[1:, 0])):
        raise BadInput(f"{path} starts with no grey level, so its first row and column must count 0, 1, 2 and so on")
    return numbers[1:, 1:]


def _rows_below_title(path: Path) -> list[Row]:
    if path.is_file() and path.stat().st_size > MAX_TABLE_BYTES:
        raise BadInput(f"{path} is over {MAX_TABLE_BYTES >> 20} MiB, too large for a flatness map")

    def is_title(row: Row) -> bool:
        return sum(as_number(cell) is not None for cell in row.cells) < max(2, sum(map(bool, row.cells)) / 2)

    rows = list(dropwhile(is_title, (row for row in read_rows(path, errors="replace") if not row.is_comment)))
    if not rows:
        raise BadInput(f"{path} has no rows of grey levels")
    return rows


def _refuse_thousands_marks(path: Path, numbers: list[str]) -> None:
    marked = sorted(number for number in numbers if re.search("[.,]", number))
    if marked and all(map(may_be_in_thousands, marked)):
        raise BadInput(f"{path}: the mark in {marked[0]} may separate thousands or decimals. Save it without the mark")
