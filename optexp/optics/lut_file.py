"""Reading a look-up table from a lab's text file."""

import re
from pathlib import Path

from optexp.optics.lut import LookupTable
from optexp.support.errors import BadInput
from optexp.support.text import Row, as_number, read_rows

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
    columns = _columns(path, names, rows)
    _require_no_extra_numbers(path, rows, len(names) or max(columns.values()) + 1, exactly=bool(names))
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
            "phase_heading": names[columns["phase"]].replace("${", "{") if names else "",
        }
    )


def _meaning(name: str) -> str | None:
    words = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    words = re.sub(r"\b(at|for|vs)\b.*|[(\[].*", "", words).strip() or words  # "phase at wavelength 633" is a phase
    return next((meaning for meaning, pattern in NAME_PATTERNS.items() if re.search(pattern, words)), None)


def _count_numbers(row: Row) -> int:
    return sum(as_number(cell) is not None for cell in row.cells)


def _could_be_data(row: Row) -> bool:
    """A title starts with a word, as "Wavelength,633" does, or is words after a number, as "633 nm" is."""
    first = next(filter(None, row.cells))
    starts_with_a_word = re.search(r"[^\W\d]{2}", first) and first.lower() != "nan"
    is_prose = row.is_spaced and _count_numbers(row) < 2 and len(row.cells) > 2
    return not (row.is_comment or is_prose) and _count_numbers(row) > (1 if starts_with_a_word else 0)


def _is_header(row: Row) -> bool:
    return not _could_be_data(row) and {"grey level", "phase"} <= set(map(_meaning, row.cells))


def _titles_and_data(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The lines above the data, and the data without its comments or any repeat of those lines."""
    start = next((place for place, row in enumerate(rows) if _could_be_data(row)), len(rows))
    header = next((place for place, row in enumerate(rows) if _is_header(row)), None)
    if header is not None and sum(map(_could_be_data, rows[:header])) < 2:  # one such line is a title: "633,21"
        below = range(header + 1, len(rows))
        start = next(
            (place for place in below if _count_numbers(rows[place]) and not rows[place].is_comment), len(rows)
        )
    above = [row.cells for row in rows[:start]]
    return rows[:start], [row for row in rows[start:] if not (row.is_comment or row.cells in above)]


def _column_names(above: list[Row], rows: list[Row]) -> list[str]:
    """From the header, with any line of units under it. Empty if no line names the columns."""
    width = _count_numbers(rows[0])
    candidates = [(row, _names(row, width)) for row in above]
    candidates = [
        (row, names) for row, names in candidates if sum(map(bool, names)) > 1 and not any(map(_is_number, names))
    ]
    naming = [each for each in candidates if _is_header(each[0])] or [
        each for each in candidates[-1:] if any(map(_meaning, each[1]))
    ]
    if not naming:
        return []
    header, names = naming[-1]
    for row in above:
        if row.line > header.line and not row.is_comment and len(row.cells) <= len(names):
            names = [f"{name} {row.cell(column)}".strip() for column, name in enumerate(names)]
    return names


def _is_number(cell: str) -> bool:
    return as_number(cell) is not None


def _names(row: Row, width: int) -> list[str]:
    """A header's cells. Where spaces separate them, "Grey level" and "Phase (rad)" are put together again."""
    cells = [row.cells[0].lstrip("#% "), *row.cells[1:]]
    if not row.is_spaced:
        return cells
    names: list[str] = []
    words = [word for word in cells if word]
    for word in words:
        is_unit = word.startswith(("(", "[", "/"))
        goes_on = len(words) > width and bool(names) and _meaning(word) in (None, _meaning(names[-1]))
        if names and (is_unit or goes_on):
            names[-1] += f" {word}"
        else:
            names.append(word)
    return names


def _columns(path: Path, names: list[str], rows: list[Row]) -> dict[str, int]:
    """Where each wanted quantity is."""
    numeric = sorted({column for row in rows for column, cell in enumerate(row.cells) if _is_number(cell)})
    if not names:
        first = numeric[0]  # a sheet may start with empty columns
        return {
            wanted: first + place for place, wanted in enumerate(WANTED) if place < 2 or first + place <= numeric[-1]
        }
    meanings = [_meaning(name) for name in names]
    for wanted in WANTED:
        if meanings.count(wanted) > 1:
            twins = " and ".join(f"'{name}'" for name in names if _meaning(name) == wanted)
            raise BadInput(f"{path}: {twins} could both be the {wanted}: keep one")
    columns = {wanted: meanings.index(wanted) for wanted in WANTED if wanted in meanings}
    unknown = [column for column in numeric if column < len(names) and names[column] and not meanings[column]]
    for wanted in WANTED[:2]:
        if wanted not in columns and not unknown:
            raise BadInput(f"{path} has the columns {', '.join(filter(None, names))}, but no {wanted}: name one so")
        if wanted not in columns:
            columns[wanted] = unknown.pop(0)
    doubtful = [column for column in unknown if column > columns["grey level"]]
    doubtful += [column for column in numeric if column < len(names) and meanings[column] == "power"]
    if doubtful and "amplitude" not in columns:
        raise BadInput(
            f"{path}: is the column '{names[doubtful[0]]}' the field amplitude? If so, name it amplitude "
            "(a power needs its square root taken first). If not, remove it"
        )
    return columns


def _require_no_extra_numbers(path: Path, rows: list[Row], width: int, exactly: bool) -> None:
    """A cell too many, or one too few where spaces separate them, would shift the columns."""
    for row in rows:
        has_too_many = any(map(_is_number, row.cells[width:] if not row.is_spaced else row.cells[width : width + 1]))
        has_too_few = exactly and row.is_spaced and len(row.cells) < min(width, max(map(_count_numbers, rows[:1])) + 1)
        if has_too_many or has_too_few:
            found = " ".join(row.cells)[:60]
            raise BadInput(f"{path}, line {row.line}: expected {width} columns ({WANTED_TEXT}), found '{found}'")


def _numbers(path: Path, rows: list[Row], column: int, wanted: str) -> list[float]:
    if not any(row.cell(column) for row in rows):
        raise BadInput(f"{path} has no {wanted}s: column {column + 1} is empty")
    has_points = any("." in row.cell(column) for row in rows)
    numbers = []
    for row in rows:
        cell = row.cell(column)
        number = as_number(cell)
        is_grouped = (
            re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) and wanted == "grey level" and rows[0].cell(column).isdigit()
        )
        if number is None or is_grouped or (has_points and "," in cell):
            raise BadInput(f"{path}, line {row.line}: the {wanted} should be a plain number, not '{cell[:60]}'")
        numbers.append(number)
    return numbers
