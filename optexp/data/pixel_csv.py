"""CSV files with a row for each image: its label, and a column for each pixel."""

import math
import re
import statistics
from pathlib import Path
from typing import NamedTuple

import numpy as np

from optexp.data.arrays import Arrays, array_source
from optexp.data.csv_table import LABEL_HEADINGS, CsvTable, first_rows, label_arrays, plain_heading
from optexp.data.listing import is_picture
from optexp.data.source import Role, Source
from optexp.optics.geometry import Size
from optexp.support.errors import BadInput
from optexp.support.memory import require_memory
from optexp.support.text import Row, as_number, listed, may_be_in_thousands

LEAST_PIXELS = 9
PIXEL_HEADING = re.compile(r"(?P<name>[a-z]*)(?P<number>\d+)(x(?P<column>\d+))?")  # pixel7, 7, or 1x7 for row 1
ROW_NUMBER_HEADINGS = ("id", "index", "imageid", "unnamed0")


class Columns(NamedTuple):
    """Where a table keeps what."""

    label: int | None
    pixels: list[int]  # row by row
    others: list[str]


def holds_pixels(path: Path) -> bool:
    """Whether a table is wide with numbers, and lists no picture files."""
    rows = first_rows(path)
    return any(map(_is_wide, rows)) and not any(map(is_picture, rows[-1].cells))


def read_pixel_tables(paths: dict[Role, Path], size: Size | None) -> Source:
    """Square grey images, in the narrowest type that holds them all."""
    images: dict[Role, np.ndarray] = {}
    labels: dict[Role, list[str]] = {}
    unlabelled, other_columns = [], []
    for role, path in paths.items():
        require_memory(path.stat().st_size // 2, str(path), "use fewer or smaller images")
        table = _table(path)
        columns = _named_columns(table, table.header) if table.header else _unnamed_columns(table)
        if columns.label is None and role == "train":
            raise BadInput(f"{path} has no column of labels: name one 'label' in a header")
        if columns.label is None:
            unlabelled.append(path.name)
            continue
        images[role], labels[role] = _images_and_labels(table, columns.label, columns.pixels)
        other_columns += columns.others
    dtype = _narrowest_type(list(images.values()))
    stored = {role: Arrays(images[role].astype(dtype), part) for role, part in label_arrays(labels).items()}
    source = array_source(paths["train"], stored, size)
    source.pass_over(unlabelled, "no column of labels")
    source.pass_over(dict.fromkeys(other_columns), "columns that are neither pixels nor the label")
    return source


def _is_wide(row: Row) -> bool:
    """Whether a line could be the header or an image, as a title could not."""
    return sum(bool(re.search(r"\d", cell)) for cell in row.cells) >= LEAST_PIXELS


def _table(path: Path) -> CsvTable:
    """The first wide line is the header, unless it is an image already."""
    wide = next(filter(_is_wide, first_rows(path)), None)
    if wide is None:
        raise BadInput(f"{path} has no rows of pixels")
    numbers = [cell for cell in wide.cells if as_number(cell) is not None]
    counts_up = any(numbers == [str(start + place) for place in range(len(numbers))] for start in (0, 1))
    if counts_up or len(numbers) < LEAST_PIXELS:
        return CsvTable(path, wide)
    return CsvTable(path, None, first_line=wide.line)


def _named_columns(table: CsvTable, header: Row) -> Columns:
    """The pixels are the numbered columns with the commonest name, in the order of their numbers."""
    headings = [plain_heading(cell) for cell in header.cells]
    numbered = {column: match for column, name in enumerate(headings) if (match := PIXEL_HEADING.fullmatch(name))}
    names = [match["name"] for match in numbered.values()]
    commonest = statistics.mode(names) if names else None
    places = {
        column: (int(match["number"]), int(match["column"] or 0))
        for column, match in numbered.items()
        if match["name"] == commonest
    }
    if len(set(places.values())) < len(places):
        raise table.fault(header, "two columns name the same pixel")
    _require_square(table, len(places))
    if len({number for number, _ in places.values()}) not in (len(places), math.isqrt(len(places))):
        raise table.fault(header, "the images are not square: save them as an .npz file")
    others = [column for column, name in enumerate(headings) if name and column not in places]
    label = table.column_named(*LABEL_HEADINGS)
    if label is None and len(others) == 1 and headings[others[0]] not in ROW_NUMBER_HEADINGS:
        label = others[0]
    passed_over = [header.cells[column] for column in others if column != label]
    return Columns(label, sorted(places, key=lambda column: places[column]), passed_over)


def _unnamed_columns(table: CsvTable) -> Columns:
    """The label is first or last. It is not at an end that is the same in every row."""
    rows = table.rows()
    first = next(rows)
    last = max(column for column, cell in enumerate(first.cells) if cell)
    if math.isqrt(last + 1) ** 2 == last + 1:
        return Columns(None, list(range(last + 1)), [])
    _require_square(table, last)
    ends = {end for end in (0, last) if as_number(first.cells[end]) is None}
    if not ends:
        ends = {end for row in rows for end in (0, last) if row.cell(end) != first.cell(end)}
    if len(ends) != 1:
        raise BadInput(
            f"{table.path}: is the label the first column or the last? Add a header: label,pixel0,pixel1,..."
        )
    label = ends.pop()
    return Columns(label, [column for column in range(last + 1) if column != label], [])


def _require_square(table: CsvTable, pixels: int) -> None:
    if pixels < LEAST_PIXELS or math.isqrt(pixels) ** 2 != pixels:
        raise BadInput(
            f"{table.path} has {pixels} columns of pixels (named as pixel0, pixel1, ...), which make no square grey "
            "image: reshape them, and save them with np.savez(FILE, x_train=images, y_train=labels)"
        )


def _images_and_labels(table: CsvTable, label: int, pixels: list[int]) -> tuple[np.ndarray, list[str]]:
    images, labels = [], []
    width = len(table.header.cells) if table.header else len(pixels) + 1
    for row in table.rows():
        table.require_width(row, width)
        labels.append(table.label(row, label))
        try:
            image = np.array([row.cells[column] for column in pixels], np.float32)
        except (ValueError, IndexError):
            image = np.array([_pixel(table, row, column) for column in pixels], np.float32)
        if not np.isfinite(image).all():
            raise table.fault(row, f"a pixel is {listed(image[~np.isfinite(image)], most=1)}, not a number")
        images.append(image)
    if not images:
        raise BadInput(f"{table.path} has no rows of pixels")
    stack = np.stack(images)
    if (stack != np.rint(stack)).any():
        _require_no_thousands(table, pixels)
    return stack, labels


def _pixel(table: CsvTable, row: Row, column: int) -> float:
    """The slow way, which takes a decimal comma and names a faulty cell."""
    cell = row.cell(column)
    if (number := as_number(cell)) is None:
        raise table.fault(row, f"column {column + 1} should hold a pixel's value, not '{cell}'")
    return number


def _require_no_thousands(table: CsvTable, pixels: list[int]) -> None:
    """1.250 may be in thousands, unless some other pixel is plainly a decimal."""
    doubtful = None
    for row in table.rows():
        for cell in map(row.cell, pixels):
            if may_be_in_thousands(cell):
                doubtful = doubtful or table.fault(row, f"is '{cell}' in thousands? Save numbers with no such marks")
            elif not cell.isdigit():
                return
    if doubtful:
        raise doubtful


def _narrowest_type(parts: list[np.ndarray]) -> np.dtype:
    low, high = min(part.min() for part in parts), max(part.max() for part in parts)
    if low < 0 or high > np.iinfo(np.uint16).max or any((part != np.rint(part)).any() for part in parts):
        return np.dtype(np.float32)
    return np.min_scalar_type(int(high))
