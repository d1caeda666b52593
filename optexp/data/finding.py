"""Which reader a path needs."""

from pathlib import Path

from optexp.data import binary_files, csv_table, numpy_files
from optexp.data.folders import names_no_class, part_folders, read_class_folders
from optexp.data.label_csv import read_label_tables
from optexp.data.listing import files_under, is_picture, loose_files, subfolders
from optexp.data.pixel_csv import holds_pixels, read_pixel_tables
from optexp.data.settings import Data
from optexp.data.source import ROLE_WORDS, Role, Source, is_only_a_role, role_of
from optexp.support.errors import BadInput
from optexp.support.text import listed

FORMS = (
    "a folder of pictures for each class, pictures with a CSV file of labels, a CSV file of pixels, IDX files, "
    "or an .npz file, as np.savez(FILE, x_train=images, y_train=labels) writes"
)


def read_source(path: Path, data: Data) -> Source:
    """Whatever dataset is at `path`. Its images come at `data.image_size`, if that is set."""
    if not path.exists():
        raise BadInput(f"data.path: {path} does not exist")
    if path.is_dir():
        return _read_folder(path, data)
    if path.suffix.lower() == ".npz":
        return numpy_files.read_npz(path, data.image_size)
    if path.suffix.lower() in csv_table.SUFFIXES:
        return _read_tables({"train": path}, data)
    if path.name == binary_files.CIFAR_ARCHIVE:
        return binary_files.read_cifar(path.parent, data.image_size)
    raise BadInput(
        f"data.path: {path} should be {FORMS}. Unpack an archive first, and give a file of arrays by its folder"
    )


def _read_folder(folder: Path, data: Data) -> Source:
    files, inner = loose_files(folder), subfolders(folder)
    if binary_files.holds_cifar(folder):
        return binary_files.read_cifar(folder, data.image_size)
    if idx_files := [file for file in files if binary_files.is_idx(file)]:
        return binary_files.read_idx(folder, idx_files, data.image_size)
    if _holds_classes(folder):
        return read_class_folders(folder, data)
    tables = [file for file in files if file.suffix.lower() in csv_table.SUFFIXES]
    arrays = [file for file in files if file.suffix.lower() in numpy_files.SUFFIXES]
    if _only_wraps_the_data(inner, files):
        source, used = _read_folder(inner[0], data), []
    elif len(arrays) == 1 and arrays[0].suffix.lower() == ".npz":
        source, used = numpy_files.read_npz(arrays[0], data.image_size), arrays
    elif len(arrays) > 1:
        source, used = numpy_files.read_numpy_files(folder, arrays, data.image_size), arrays
    elif tables:
        by_role = _tables_by_role(folder, tables)
        source, used = _read_tables(by_role, data), [*by_role.values(), *filter(is_picture, files)]
    elif inner:
        return read_class_folders(folder, data)
    else:
        raise BadInput(f"{folder} holds {listed(file.name for file in files) or 'nothing'}: expected {FORMS}")
    source.pass_over([file.name for file in files if file not in used], "not part of the dataset")
    return source


def _only_wraps_the_data(inner: list[Path], files: list[Path]) -> bool:
    """Whether the data is in a folder's only subfolder, as unpacking an archive leaves it."""
    if len(inner) != 1 or is_only_a_role(inner[0].name):
        return False
    data_suffixes = (*csv_table.SUFFIXES, *numpy_files.SUFFIXES)
    data_files = [file for file in files if is_picture(file) or file.suffix.lower() in data_suffixes]
    has_labels_for_it = names_no_class(inner[0].name) and any("label" in file.stem.lower() for file in data_files)
    return not data_files or (_holds_classes(inner[0]) and not has_labels_for_it)


def _holds_classes(folder: Path) -> bool:
    """Whether there are folders of pictures that are named for classes, and not as images/ or train/ and test/ are."""
    classes = subfolders(part_folders(folder)["train"])
    names = [each.name for each in classes]
    if len(names) < 2 or all(map(role_of, names)) or any(map(names_no_class, names)):
        return False
    return any(is_picture(file) for each in classes for file in files_under(each))


def _tables_by_role(folder: Path, tables: list[Path]) -> dict[Role, Path]:
    found = {role: [table for table in tables if role_of(table.stem) == role] for role in ROLE_WORDS}
    if not found["train"]:
        unnamed = [table for table in tables if not role_of(table.stem)]
        found["train"] = [table for table in unnamed if "label" in table.stem.lower()] or unnamed
    if not found["train"] or any(len(part) > 1 for part in found.values()):
        raise BadInput(
            f"{folder} holds {listed((table.name for table in tables), 6)}: "
            "point data.path at one, or name them train.csv and test.csv"
        )
    return {role: part[0] for role, part in found.items() if part}


def _read_tables(paths: dict[Role, Path], data: Data) -> Source:
    return read_pixel_tables(paths, data.image_size) if holds_pixels(paths["train"]) else read_label_tables(paths, data)
