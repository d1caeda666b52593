"""Pictures whose labels are listed in CSV files: a column of file names, and one of labels."""

import os
from collections import defaultdict
from pathlib import Path, PurePosixPath

from optexp.data.csv_table import LABEL_HEADINGS, CsvTable, first_rows, label_arrays, plain_heading
from optexp.data.listing import files_under, is_picture
from optexp.data.picture_sets import picture_source
from optexp.data.source import ROLE_WORDS, Role, Source, composed, role_of
from optexp.optics.geometry import Size
from optexp.support.errors import BadInput
from optexp.support.text import Row, listed

PART_HEADINGS = ("split|subset|set|part|partition|usage|fold",)


class PictureIndex:
    """The pictures under a folder, by each way in which a table may name them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = [file for file in files_under(folder) if is_picture(file)]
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


def read_label_tables(paths: dict[Role, Path], size: Size | None) -> Source:
    """The pictures that each part's table lists. A column such as `split` may name the parts too."""
    index = PictureIndex(paths["train"].parent)
    entries: dict[Role, list[tuple[str, str]]] = {role: [] for role in ROLE_WORDS}
    unlabelled, notes = [], []
    for role, path in paths.items():
        table, file_column = _table(path, index)
        label_column = _label_column(table, file_column)
        if label_column is None and role != "train":
            unlabelled.append(path.name)
            continue
        if label_column is None:
            raise BadInput(f"{path} lists pictures, but which column has their labels? Name it 'label' in a header")
        part_column = _part_column(table)
        for row in table.rows():
            if table.header:
                table.require_width(row, len(table.header.cells))
            row_role = role if part_column is None else _role(table, row, part_column)
            entries[row_role].append((_file(table, row, file_column, index, row_role), table.label(row, label_column)))
        if table.header:
            used = (file_column, label_column, part_column)
            if others := [cell for column, cell in enumerate(table.header.cells) if cell and column not in used]:
                notes.append(
                    f"{path.name}: labels from '{table.header.cells[label_column]}'; passed over {listed(others)}"
                )
    if not entries["train"]:
        raise BadInput(f"{paths['train']} lists no pictures for training")
    # In the files' order, so that sorting a table does not redraw the split.
    parts = {role: _one_label_each(paths["train"], part) for role, part in entries.items() if part}
    labels = label_arrays({role: list(part.values()) for role, part in parts.items()})
    source = picture_source(paths["train"], {role: list(part) for role, part in parts.items()}, labels, size)
    labelled = {file for part in parts.values() for file in part}
    source.notes += notes
    source.pass_over(unlabelled, "no column of labels")
    source.pass_over([index.relative(file) for file in index.files if file not in labelled], "given no label")
    return source


def _table(path: Path, index: PictureIndex) -> tuple[CsvTable, int]:
    """The table, and the column that names its pictures. The header is the last line above them with such a column."""
    rows = first_rows(path)
    columns = range(max((len(row.cells) for row in rows), default=0))
    found = {column: {row.cell(column) for row in rows if index.matches(row.cell(column))} for column in columns}
    if not any(found.values()):
        raise BadInput(f"{path} names no picture that is in or under {index.folder}")
    # Labels and row numbers can pass for the names of 0.png and 1.png, so a name with its suffix counts first.
    file_column = max(columns, key=lambda column: (any(map(is_picture, found[column])), len(found[column])))
    first = next(
        row for row in rows if row.cell(file_column) in found[file_column] or is_picture(row.cell(file_column))
    )
    above = [row for row in rows if row.line < first.line and sum(map(bool, row.cells)) > 1]
    naming_labels = [row for row in above if CsvTable(path, row).column_named(*LABEL_HEADINGS) is not None]
    if above:
        table = CsvTable(path, (naming_labels or above)[-1])
        named = table.column_named("(image|img)?(file)(name|path)?", "(image|img|picture)(name|path|id)?", "path|id")
        return table, named if named is not None and found.get(named) else file_column
    return CsvTable(path, None, first.line), file_column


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


def _one_label_each(path: Path, entries: list[tuple[str, str]]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for file, label in sorted(entries):
        if labels.setdefault(file, label) != label:
            raise BadInput(f"{path} labels {file} both '{labels[file]}' and '{label}': keep one")
    return labels
