"""NumPy's files: one .npz of named arrays, a file for each such array, or a file for each class."""

import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from optexp.data.arrays import Arrays, array_source, checked_images, reading
from optexp.data.source import ROLE_WORDS, Role, Source, composed, role_of
from optexp.optics.geometry import Size, size_text
from optexp.support.errors import BadInput
from optexp.support.memory import FLOAT_BYTES, require_memory
from optexp.support.text import listed, require_utf8_name

SUFFIXES = (".npy", ".npz")
KIND_WORDS = {"labels": "y|labels?|lbls?|targets?", "images": "x|images?|imgs?|data"}


def read_npz(path: Path, size: Size | None) -> Source:
    """Arrays that are named for their part and kind, as x_train or test_labels."""
    with reading(path), _opened_npz(path) as archive:
        return _from_named_arrays(path, archive.files, archive.__getitem__, size)


def read_numpy_files(folder: Path, files: list[Path], size: Size | None) -> Source:
    """Files that are named as an .npz file's arrays are, or else for their classes."""
    by_name = {file.name: file for file in files}
    if any(_kind(name) == "labels" for name in by_name):
        return _from_named_arrays(folder, list(by_name), lambda name: _only_array(by_name[name]), size)
    for file in files:
        require_utf8_name(str(file))
    stacks = [checked_images(file, _only_array(file)) for file in files]
    for file, stack in zip(files, stacks, strict=True):
        if (stack.shape[1:], stack.dtype) != (stacks[0].shape[1:], stacks[0].dtype):
            raise BadInput(
                f"{file} holds {size_text(stack.shape[1:])} {stack.dtype} images, "
                f"but {files[0].name} holds {size_text(stacks[0].shape[1:])} {stacks[0].dtype}"
            )
    if parts := [file.name for file in files if role_of(file.stem) in ("val", "test")]:
        raise BadInput(f"{folder} holds {listed(parts)}, but no labels: add y_train.npy and the like")
    labels = np.repeat([composed(file.stem) for file in files], [len(stack) for stack in stacks])
    source = array_source(folder, {"train": Arrays(np.concatenate(stacks), labels)}, size)
    source.notes.append("each file is read as the images of one class")
    return source


def _from_named_arrays(path: Path, names: list[str], load: Callable[[str], np.ndarray], size: Size | None) -> Source:
    stored: dict[Role, Arrays] = {}
    used: list[str] = []
    for role in ROLE_WORDS:
        images, labels = (_named(path, names, role, kind) for kind in ("images", "labels"))
        if images and labels:
            stored[role] = Arrays(load(images), load(labels))
            used += [images, labels]
        elif role == "train" or labels:
            raise BadInput(
                f"{path} holds {listed(names, 10) or 'nothing'}: "
                "expected x_train and y_train (with x_test and y_test, if there is a test part)"
            )
    source = array_source(path, stored, size)
    source.pass_over([name for name in names if name not in used], "not a part's images with their labels")
    return source


def _named(path: Path, names: Iterable[str], role: Role, kind: str) -> str | None:
    """The array of this part and kind. Plain x and y are for training, if nothing else is."""
    of_kind = [name for name in names if _kind(name) == kind]
    found = [name for name in of_kind if role_of(name) == role]
    if role == "train" and not found:
        found = [name for name in of_kind if not role_of(name)]
    plainly_named = [name for name in found if re.fullmatch(f"[xy](_{role})?", name.lower())]
    if len(found) > 1 and not plainly_named:
        raise BadInput(f"{path}: {found[0]} and {found[1]} could both be the {role} {kind}: keep one of them")
    return next(iter(plainly_named or found), None)


def _kind(name: str) -> str | None:
    words = re.findall("[a-z]+", re.sub("|".join(ROLE_WORDS.values()), " ", name.lower()))
    return next((kind for kind, word in KIND_WORDS.items() if any(re.fullmatch(word, each) for each in words)), None)


def _opened_npz(path: Path) -> np.lib.npyio.NpzFile:
    with zipfile.ZipFile(path) as archive:
        _require_room(path, sum(member.file_size for member in archive.infolist()))
    return np.load(path, allow_pickle=False)


def _only_array(file: Path) -> np.ndarray:
    with reading(file):
        if file.suffix.lower() == ".npy":
            _require_room(file, file.stat().st_size)
            return np.load(file, allow_pickle=False)
        with _opened_npz(file) as archive:
            if len(archive.files) != 1:
                raise BadInput(f"{file} holds {listed(archive.files)}: if it is a whole dataset, point data.path at it")
            return archive[archive.files[0]]


def _require_room(path: Path, stored_bytes: int) -> None:
    require_memory(stored_bytes // FLOAT_BYTES, str(path), "use fewer or smaller images")
