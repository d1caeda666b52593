"""Reading a look-up table from a lab's text file."""

import re
from itertools import takewhile
from pathlib import Path

from optexp.optics.lut import LookupTable
from optexp.support.errors import BadInput
from optexp.support.text import Row, as_number, may_be_in_thousands, read_rows, spaced_words

MAX_FILE_BYTES = 8 * 2**20
WANTED = ("grey level", "phase", "amplitude")  # and their order, where no header gives another
# What a column's name says that it holds. The first that fits counts, so "phase error" is not a phase.
NAME_PATTERNS = {
    "aside": r"std|\bsd\b|sigma|σ|±|\berr|uncert|\bvolt|\btemp|\btime|\bdate|wavelength|remark|comment|note",
    "phase": r"phas|retard|\bphi\b|φ|ϕ",
    "amplitude": r"(?<![a-z])amp",
    "power": r"power|intensit|transmi|reflect|efficien",
    "grey level": r"gr[ae]y|grau|level|\b(gl|gv|code|dac)\b",
}
WANTED_TEXT = "grey level, phase, optional amplitude"


def read_table(path: Path) -> LookupTable:
    """Read rows of grey level, phase and optional amplitude, by their header if there is one."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, too large for a look-up table")
    above, rows = _titles_and_data(list(read_rows(path, errors="replace")))
    if not rows:
        raise BadInput(f"{path} has no rows of numbers: expected {WANTED_TEXT}")
    names = _column_names(above, rows)
    numeric = sorted({column for row in rows for column, cell in enumerate(row.cells) if _is_number(cell)})
    columns = _columns_by_name(path, names, numeric) if names else _columns_in_order(numeric)
    last_used = max(*columns.values(), *(column for column in numeric if column < len(names)))
    _require_width(path, rows, least=last_used + 1, most=max(len(names), last_used + 1))
    values = {wanted: _numbers(path, rows, column, wanted) for wanted, column in columns.items()}
    how_read = ", ".join(f"column {column + 1} as the {wanted}" for wanted, column in columns.items())
    advice = f"It was read with {how_read}. To read it otherwise, add a header that names grey, phase and any amplitude"
    if fractional := [level for level in values["grey level"] if not level.is_integer()]:
        raise BadInput(f"{path} has a grey level of {fractional[0]:g}, but those are whole numbers. {advice}")
    if not names and (amplitudes := values.get("amplitude")) and max(amplitudes) > 1:
        raise BadInput(f"{path} has amplitudes up to {max(amplitudes):g}, but those run from 0 to 1. {advice}")
    return LookupTable.checked(
        {
            "source": path.name,
            "grey": values["grey level"],
            "phase": values["phase"],
            "amplitude": values.get("amplitude"),
            "phase_heading": names[columns["phase"]] if names else "",
        }
    )


def _meaning(name: str) -> str | None:
    words = spaced_words(name)
    unqualified = re.sub(r"\b(at|for|vs)\b.*|[(\[].*", "", words).strip()  # "phase at wavelength 633" is a phase
    meanings = (meaning for meaning, pattern in NAME_PATTERNS.items() if re.search(pattern, unqualified or words))
    return next(meanings, None)


def _is_number(cell: str) -> bool:
    return as_number(cell) is not None


def _count_numbers(row: Row) -> int:
    return 0 if row.is_comment else sum(map(_is_number, row.cells))


def _could_be_data(row: Row) -> bool:
    """One number makes a row, if a faulty one, unless it is in a title such as "Wavelength,633" or "633 nm panel"."""
    first = next(filter(None, row.cells))
    if re.search(r"[^\W\d]{2}", first) and first.lower() != "nan":
        return False
    could_be_prose = row.is_spaced and len(row.cells) > 2
    return _count_numbers(row) >= (2 if could_be_prose else 1)


def _is_header(row: Row) -> bool:
    return not _could_be_data(row) and {"grey level", "phase"} <= set(map(_meaning, row.cells))


def _titles_and_data(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The lines above the data, and the data without its comments or any repeat of those lines."""
    starts = [place for place, row in enumerate(rows) if _could_be_data(row)]
    up_to_second_start = rows[: starts[1]] if len(starts) > 1 else rows  # one line such as "633,21" may be a title
    if headers := [place for place, row in enumerate(up_to_second_start) if _is_header(row)]:
        starts = [place for place in range(headers[0] + 1, len(rows)) if _count_numbers(rows[place])]
    start = starts[0] if starts else len(rows)
    repeats = {tuple(row.cells) for row in rows[:start]}
    data = [row for row in rows[start:] if not (row.is_comment or tuple(row.cells) in repeats)]
    return rows[:start], list(map(_without_remark, data))


def _column_names(above: list[Row], rows: list[Row]) -> list[str]:
    """From the header, with any line of units under it. Empty if no line names the columns."""
    width = _count_numbers(rows[0])
    wordy = [row for row in above if _could_be_names(_names(row, width))]
    headers = list(filter(_is_header, wordy)) or [row for row in wordy[-1:] if any(map(_meaning, row.cells))]
    if not headers:
        return []
    names = _names(headers[-1], width)
    for row in above:
        if row.line > headers[-1].line and not row.is_comment and len(row.cells) <= len(names):
            names = [f"{name} {row.cell(column)}".strip() for column, name in enumerate(names)]
    return names


def _could_be_names(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and not any(map(_is_number, cells))


def _names(row: Row, width: int) -> list[str]:
    """A header's cells. Where spaces separate them, "Grey level" and "Phase (rad)" are put together again."""
    cells = [row.cells[0].lstrip("#% "), *row.cells[1:]]
    if not row.is_spaced:
        return cells
    names: list[str] = []
    words = list(filter(None, cells))
    for word in words:
        is_unit = word.startswith(("(", "[", "/"))
        if names and (is_unit or (len(words) > width and _meaning(word) in (None, _meaning(names[-1])))):
            names[-1] += f" {word}"
        else:
            names.append(word)
    return names


def _columns_in_order(numeric: list[int]) -> dict[str, int]:
    """Without a header. A sheet may start with empty columns."""
    count = 3 if numeric[-1] - numeric[0] >= 2 else 2
    return {wanted: numeric[0] + place for place, wanted in enumerate(WANTED[:count])}


def _columns_by_name(path: Path, names: list[str], numeric: list[int]) -> dict[str, int]:
    """Columns with names of no known meaning stand in, in order, for a grey level or a phase that none names."""
    meanings = [_meaning(name) for name in names]
    for wanted in WANTED:
        if meanings.count(wanted) > 1:
            twins = " and ".join(f"'{name}'" for name in names if _meaning(name) == wanted)
            raise BadInput(f"{path}: {twins} could both be the {wanted}: keep one")
    columns = {wanted: meanings.index(wanted) for wanted in WANTED if wanted in meanings}
    named = [column for column, name in enumerate(names) if name and column in numeric]
    unknown = [column for column in named if not meanings[column]]
    for wanted in ("grey level", "phase"):
        if wanted not in columns and not unknown:
            raise BadInput(f"{path} has the columns {', '.join(filter(None, names))}, but no {wanted}: name one so")
        if wanted not in columns:
            columns[wanted] = unknown.pop(0)
    doubtful = [column for column in unknown if column > columns["grey level"]]  # one before it numbers the rows
    doubtful += [column for column in named if meanings[column] == "power"]
    if doubtful and "amplitude" not in columns:
        raise BadInput(
            f"{path}: is the column '{names[doubtful[0]]}' the field amplitude? If so, name it amplitude "
            "(a power needs its square root taken first). If not, remove it"
        )
    return columns


def _require_width(path: Path, rows: list[Row], least: int, most: int) -> None:
    """A number too many, or a cell too few where spaces separate them, would shift the columns."""
    for row in rows:
        if any(map(_is_number, row.cells[most:])) or (row.is_spaced and len(row.cells) < least):
            found = " ".join(row.cells)[:60]
            raise BadInput(f"{path}, line {row.line}: expected {most} columns ({WANTED_TEXT}), found '{found}'")


def _without_remark(row: Row) -> Row:
    """Where spaces separate the cells, words after the first two are a remark, whatever numbers it holds."""
    if not row.is_spaced:
        return row
    return row._replace(cells=[*row.cells[:2], *takewhile(lambda cell: re.search(r"\d|nan", cell), row.cells[2:])])


def _numbers(path: Path, rows: list[Row], column: int, wanted: str) -> list[float]:
    if not any(row.cell(column) for row in rows):
        raise BadInput(f"{path} has no {wanted}s: column {column + 1} is empty")
    has_decimal_points = any("." in row.cell(column) for row in rows)
    is_whole = wanted == "grey level" and any(row.cell(column).isdigit() for row in rows)
    numbers = []
    for row in rows:
        cell = row.cell(column)
        number = as_number(cell)
        if number is None or (is_whole and may_be_in_thousands(cell)) or (has_decimal_points and "," in cell):
            raise BadInput(f"{path}, line {row.line}: the {wanted} should be a plain number, not '{cell[:60]}'")
        numbers.append(number)
    return numbers
