"""Pictures whose labels are listed in CSV files: a column of file names, and one of labels."""

import os
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from optexp.data.csv_table import LABEL_HEADINGS, CsvTable, first_rows, label_arrays, plain_heading
from optexp.data.listing import files_under, is_picture, loose_files, subfolders
from optexp.data.picture_sets import picture_source
from optexp.data.settings import Data
from optexp.data.source import ROLE_WORDS, Role, Source, composed, role_of
from optexp.support.errors import BadInput
from optexp.support.text import Row, listed

FILE_HEADINGS = ("(image|img)?file(name|path)?", "(image|img|picture)(name|path|id)?", "path", "id")  # best first
PART_HEADINGS = ("split|subset|set|part|partition|usage|fold",)


class PictureIndex:
    """The pictures under a folder, by each way in which a table may name them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        within = (file for inner in subfolders(folder) for file in files_under(inner))  # images/ may be a link
        self.files = [file for file in (*map(str, loose_files(folder)), *within) if is_picture(file)]
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in self.files:
            steps = Path(composed(self.relative(file))).parts
            for start in range(len(steps)):
                ending = "/".join(steps[start:])
                self._by_name[ending].append(file)
                self._by_name[ending.rpartition(".")[0]].append(file)

    def relative(self, file: str) -> str:
        """A file's path from the folder."""
        return file.removeprefix(f"{self.folder}{os.sep}")

    def matches(self, cell: str) -> list[str]:
        """The pictures whose paths end so, with or without the suffix, or else the one at that very path."""
        name = str(PurePosixPath(composed(cell).replace("\\", "/")))
        exact = self.folder / name
        if is_picture(name) and os.path.isfile(exact):  # noqa: PTH113 (Path.is_file raises for an overlong name)
            return [str(exact)]
        return self._by_name.get(name, [])


class Entry(NamedTuple):
    """A row of a table of labels."""

    file: str
    label: str
    role: Role


def read_label_tables(paths: dict[Role, Path], data: Data) -> Source:
    """The pictures that each part's table lists. A column such as `split` may name the parts too."""
    train_table, index = paths["train"], PictureIndex(paths["train"].parent)
    entries, notes = [], []
    for role, path in paths.items():
        table_entries, note = _entries(path, role, index)
        entries += table_entries
        notes += [note] if note else []
    parts = {role: _one_label_each(train_table, entries, role) for role in ROLE_WORDS}
    if not parts["train"]:
        raise BadInput(f"{train_table} lists no pictures for training")
    files = {role: list(part) for role, part in parts.items() if part}
    labels = label_arrays({role: list(parts[role].values()) for role in files})
    source = picture_source(train_table, files, labels, data)
    source.notes += notes
    labelled = {entry.file for entry in entries}
    source.pass_over([index.relative(file) for file in index.files if file not in labelled], "given no label")
    return source


def _entries(path: Path, role: Role, index: PictureIndex) -> tuple[list[Entry], str | None]:
    """A table's rows, and a note of whatever in it is passed over."""
    table, file_column = _table(path, index)
    label_column, part_column = _label_column(table, file_column), _part_column(table)
    if label_column is None and role != "train":
        return [], f"passed over {path.name}: no column of labels"
    if label_column is None:
        raise BadInput(f"{path} lists pictures, but which column has their labels? Name it 'label' in a header")
    headings, entries = table.header.cells if table.header else [], []
    for row in table.rows():
        table.require_width(row, len(headings) or len(row.cells))
        row_role = role if part_column is None else _role(table, row, part_column)
        entries.append(Entry(_file(table, row, file_column, index, row_role), table.label(row, label_column), row_role))
    used = (file_column, label_column, part_column)
    if others := [heading for column, heading in enumerate(headings) if heading and column not in used]:
        return entries, f"{path.name}: labels from the column {headings[label_column]}; passed over {listed(others)}"
    return entries, None


def _table(path: Path, index: PictureIndex) -> tuple[CsvTable, int]:
    """The table, and the column that names its pictures. The header is above the first of them."""
    rows = first_rows(path)
    columns = range(max((len(row.cells) for row in rows), default=0))
    found = {column: {row.cell(column) for row in rows if index.matches(row.cell(column))} for column in columns}
    if not any(found.values()):
        raise BadInput(f"{path} has no rows of pixels, and names no picture that is in or under {index.folder}")
    # Labels and row numbers can pass for the names of 0.png and 1.png, so a name with its suffix counts first.
    likeliest = max(columns, key=lambda column: (any(map(is_picture, found[column])), len(found[column])))
    first = next(row for row in rows if row.cell(likeliest) in found[likeliest] or is_picture(row.cell(likeliest)))
    above = [row for row in rows if row.line < first.line and sum(map(bool, row.cells)) > 1]
    if not above:
        return CsvTable(path, None, first.line), likeliest
    naming_labels = [row for row in above if CsvTable(path, row).column_named(*LABEL_HEADINGS) is not None]
    table = CsvTable(path, (naming_labels or above)[-1])
    named = table.column_named(*FILE_HEADINGS)
    return table, named if named is not None and found[named] else likeliest


def _label_column(table: CsvTable, file_column: int) -> int | None:
    """The one so named, or else the only other one."""
    if (named := table.column_named(*LABEL_HEADINGS)) is not None:
        return named
    rows = [table.header] if table.header else table.rows()
    others = {column for row in rows for column, cell in enumerate(row.cells) if plain_heading(cell)}
    others -= {file_column, _part_column(table)}
    return others.pop() if len(others) == 1 else None


def _part_column(table: CsvTable) -> int | None:
    column = table.column_named(*PART_HEADINGS)
    return column if column is not None and any(role_of(row.cell(column)) for row in table.rows()) else None


def _role(table: CsvTable, row: Row, column: int) -> Role:
    if role := role_of(row.cell(column)):
        return role
    raise table.fault(row, f"the part should be train, val or test, not '{row.cell(column)}'")


def _file(table: CsvTable, row: Row, column: int, index: PictureIndex, role: Role) -> str:
    matches = index.matches(row.cell(column))
    if not matches:
        raise table.fault(row, f"there is no picture '{row.cell(column)}' in or under {index.folder}")
    in_its_part = [file for file in matches if role_of(index.relative(file).partition(os.sep)[0]) == role]
    if len(in_its_part or matches) > 1:
        raise table.fault(row, f"'{row.cell(column)}' could be {listed(map(index.relative, matches))}: give its path")
    return (in_its_part or matches)[0]


def _one_label_each(path: Path, entries: list[Entry], role: Role) -> dict[str, str]:
    """A part's labels, in the files' order, so that sorting a table does not redraw the split."""
    labels: dict[str, str] = {}
    for entry in sorted(entry for entry in entries if entry.role == role):
        if labels.setdefault(entry.file, entry.label) != entry.label:
            raise BadInput(f"{path} labels {entry.file} both '{labels[entry.file]}' and '{entry.label}': keep one")
    return labels
