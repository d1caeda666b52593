"""Reading a look-up table from a lab's text file."""

import re
from pathlib import Path

from optexp.optics.lut import LookupTable
from optexp.support.errors import BadInput

MAX_FILE_BYTES = 8 * 2**20


def read_table(path: Path) -> LookupTable:
    """Read rows of grey level, phase and optional amplitude, below any title or header lines."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, too large for a look-up table")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise BadInput(f"cannot read the look-up table {path}: {error.strerror}") from None
    if "\0" in text:
        raise BadInput(f"{path} is not UTF-8 text: save it as CSV (UTF-8)")
    header: list[str] = []
    rows: list[list[float]] = []
    for number, line in enumerate(text.splitlines(), start=1):
        cells = _cells(line)
        if not cells or (rows and line.lstrip().startswith("#")):
            continue
        if not rows and not any(map(_is_number, cells[:1] if len(cells) > 3 else cells[:2])):
            header = cells
            continue
        while len(cells) > 2 and not re.search(r"\d", cells[-1]):
            cells.pop()  # a remark beside the numbers
        width = len(rows[0]) if rows else min(max(len(cells), 2), 3)
        if len(cells) != width or not all(map(_is_number, cells)):
            raise BadInput(
                f"{path}, line {number}: expected {width} numbers (grey level, phase, optional amplitude), "
                f"found '{line.strip()[:60]}'"
            )
        rows.append([float(cell) for cell in cells])
    return _table(path, header, rows)


def _cells(line: str) -> list[str]:
    line = line.replace("−", "-").strip()
    if re.search(r"[;\t]|^\d+ +-?\d+,\d", line):  # then a comma is a decimal mark
        cells = re.split(r"[;\t]" if re.search(r"[;\t]", line) else r" +", line.replace(",", "."))
    else:
        cells = line.split("," if "," in line else None)
    return [cell for cell in (cell.strip("\"'# \xa0") for cell in cells) if cell]


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", cell) is not None


def _table(path: Path, header: list[str], rows: list[list[float]]) -> LookupTable:
    if not rows:
        raise BadInput(f"{path} has no rows of numbers: expected grey level, phase, optional amplitude")
    columns = list(zip(*rows, strict=True))
    roles = [_role(name) for name in header[: len(columns)]]
    if len(roles) == len(columns) and set(roles) == set(range(len(columns))):
        columns = [columns[roles.index(role)] for role in range(len(columns))]
    elif len(roles) == len(columns) == 3 and 2 not in roles and 1 in roles:
        raise BadInput(
            f"{path}: of the columns {', '.join(header)}, none is named amplitude: rename or remove the third"
        )
    grey, phase, *amplitude = columns
    if fractional := [level for level in grey if not level.is_integer()]:
        raise BadInput(f"{path}: the first column holds {fractional[0]:g}, but grey levels are whole numbers")
    values = {"source": path.name, "grey": grey, "phase": phase, "amplitude": next(iter(amplitude), None)}
    return LookupTable.checked(values)


def _role(column_name: str) -> int:
    """Where a column of this name belongs: grey level, phase, amplitude."""
    name = column_name.lower()
    return 1 if "phas" in name else 2 if "amp" in name else 0
