"""A folder of pictures for each class, alone or under train/, val/ and test/."""

import os
import re
from pathlib import Path

import numpy as np

from optexp.data.listing import files_under, is_picture, loose_files, subfolders
from optexp.data.picture_sets import picture_source
from optexp.data.pictures import SUFFIXES
from optexp.data.settings import Data
from optexp.data.source import ROLE_WORDS, Role, Source, composed, is_only_a_role, role_of
from optexp.support.errors import BadInput
from optexp.support.text import listed, require_utf8_name


def read_class_folders(root: Path, data: Data) -> Source:
    """The pictures under `root`, labelled by their folders' names."""
    folders = part_folders(root)
    unlabelled = [folders.pop(role) for role in list(folders) if role != "train" and _is_unlabelled(folders[role])]
    files: dict[Role, list[str]] = {}
    labels: dict[Role, np.ndarray] = {}
    other_files, nested = [], []
    for role, folder in folders.items():
        files[role], names = [], []
        for name, class_folder in _class_folders(folder).items():
            pictures, others = _class_files(class_folder)
            if role == "test" and name not in labels["train"]:
                raise BadInput(f"{pictures[0]}: class '{name}' has test images, but none to train on")
            files[role] += pictures
            names += [name] * len(pictures)
            other_files += others
            if any(file.rfind(os.sep) > len(str(class_folder)) for file in pictures):
                nested.append(class_folder)
        labels[role] = np.array(names)
    source = picture_source(root, files, labels, data)
    source.pass_over(_relative(root, other_files), "not pictures")
    source.pass_over(_relative(root, unlabelled), "no folder for each class, so no labels")
    source.pass_over(_relative(root, _outside(root, [*folders.values()], unlabelled)), "outside the class folders")
    if nested:
        source.notes.append(
            f"{listed(_relative(root, nested))}: the pictures of inner folders are pooled into the class"
        )
    if {role_of(name) for name in source.class_names} in ({"train", "test"}, {"train", "val"}, set(ROLE_WORDS)):
        source.objections.append(
            f"{root} holds {listed(source.class_names)}, but no classes within them: "
            "put each class in a folder of its own, or list the labels in a CSV file"
        )
    return source


def part_folders(root: Path) -> dict[Role, Path]:
    """The folder of each part, with `train` first. Data that has no parts is all for training."""
    named = {role: [folder for folder in subfolders(root) if role_of(folder.name) == role] for role in ROLE_WORDS}
    has_plain_name = any(is_only_a_role(folder.name) for folder in named["train"])
    has_classes = any(subfolders(folder) for folder in named["train"])  # or else "train" is itself a class
    if not (has_classes and (has_plain_name or named["val"] or named["test"])):
        return {"train": root}
    return {role: _unwrapped(_the_one(role, folders)) for role, folders in named.items() if folders}


def _the_one(role: Role, folders: list[Path]) -> Path:
    plainly_named = [folder for folder in folders if is_only_a_role(folder.name)]
    if len(folders) > 1 and not plainly_named:
        raise BadInput(f"{folders[0]} and {folders[1].name} could both be the {role} part: name one of them {role}")
    return (plainly_named or folders)[0]


def _unwrapped(folder: Path) -> Path:
    """Unpacking an archive may leave seg_train/seg_train/."""
    inner = subfolders(folder)
    return inner[0] if [each.name for each in inner] == [folder.name] else folder


def names_no_class(name: str) -> bool:
    """Whether a folder is named as images/ and images_001/ are."""
    return re.fullmatch(r"(images?|imgs?)[\W_\d]*", name.lower()) is not None


def _is_unlabelled(part: Path) -> bool:
    """Keras's users put unlabelled pictures in one folder, such as test/unknown/."""
    names = [inner.name.lower() for inner in subfolders(part)]
    return len(names) < 2 and all(names_no_class(name) or name.startswith(("unknown", "unlabel")) for name in names)


def _class_folders(folder: Path) -> dict[str, Path]:
    classes: dict[str, Path] = {}
    for class_folder in subfolders(folder):
        require_utf8_name(str(class_folder))
        if classes.setdefault(composed(class_folder.name), class_folder) != class_folder:
            raise BadInput(f"{folder} has two folders that are both spelled {class_folder.name}: merge them")
    return dict(sorted(classes.items()))


def _class_files(class_folder: Path) -> tuple[list[str], list[str]]:
    """The pictures, and the other files."""
    files = list(files_under(class_folder))
    pictures = [file for file in files if is_picture(file)]
    if not pictures:
        found = f", only {listed(_relative(class_folder, files))}" if files else ""
        raise BadInput(
            f"{class_folder} holds no images{found}: save them as {', '.join(SUFFIXES)}, "
            "or all in one .npz file with np.savez(FILE, x_train=images, y_train=labels)"
        )
    return pictures, sorted(set(files).difference(pictures))


def _outside(root: Path, parts: list[Path], unlabelled: list[Path]) -> list[Path]:
    """Whatever lies beside the parts or beside the classes."""
    used = {folder for part in (*parts, *unlabelled) for folder in (part, part.parent)}
    beside_the_parts = [] if root in parts else [folder for folder in subfolders(root) if folder not in used]
    return beside_the_parts + [file for folder in dict.fromkeys([root, *parts]) for file in loose_files(folder)]


def _relative(root: Path, paths: list[Path] | list[str]) -> list[str]:
    return [str(path).removeprefix(f"{root}{os.sep}") for path in paths]
