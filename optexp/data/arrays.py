"""Datasets stored as arrays: Keras-style .npz, IDX files, and CIFAR-10's binary files."""

import gzip
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import idx2numpy
import numpy as np

from optexp.data.dataset import Source, Split
from optexp.support.errors import BadInput
from optexp.support.memory import require_memory

CIFAR_ARCHIVE = "cifar-10-binary.tar.gz"
CIFAR_RECORD_BYTES = 1 + 3 * 32 * 32
READ_ERRORS = (OSError, ValueError, EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError, idx2numpy.FormatError)


def read(path: Path) -> Source | None:
    """None for a folder that holds no such files."""
    if path.is_dir():
        if (path / CIFAR_ARCHIVE).exists() or (path / "test_batch.bin").exists():
            return _read_cifar(path)
        return _read_idx(path)
    if path.suffix.lower() == ".npz":
        return _read_npz(path)
    if path.name == CIFAR_ARCHIVE:
        return _read_cifar(path.parent)
    raise BadInput(f"data.path: {path} should be an .npz file, or a folder (of classes, or of IDX files)")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except READ_ERRORS as error:
        pickled = "pickle" in str(error)
        cause = "it holds pickled objects, which are unsafe to load; save plain arrays" if pickled else error
        raise BadInput(f"cannot read {path}: {cause}") from None


def _read_npz(path: Path) -> Source:
    with _reading(path), np.load(path, allow_pickle=False) as archive:
        stored_bytes = sum(member.file_size for member in archive.zip.infolist())
        require_memory(stored_bytes // 4, str(path), "use fewer or smaller images")
        names = {name.lower(): name for name in archive.files}
        parts = [("x_train", "y_train"), ("x_test", "y_test")] if "x_train" in names else [("x", "y")]
        parts = parts[:1] + [part for part in parts[1:] if names.keys() & set(part)]
        if not all(name in names for part in parts for name in part):
            raise BadInput(
                f"{path} holds {', '.join(archive.files) or 'nothing'}: "
                "expected x_train and y_train (with x_test and y_test, if there is a test part)"
            )
        return _source(path, [(archive[names[x]], archive[names[y]]) for x, y in parts])


def _read_idx(folder: Path) -> Source | None:
    files = sorted(file for file in folder.iterdir() if re.search(r"idx\d", file.name.lower()) and file.is_file())
    files = [file for file in files if not file.name.startswith(".")]
    if not files:
        return None
    parts = []
    for part in ("train", "t10k|test"):
        found = [_idx_file(files, part, kind) for kind in ("images", "labels")]
        if found[0] and found[1]:
            parts.append((_idx_array(found[0]), _idx_array(found[1])))
        elif part == "train" or any(found):
            raise BadInput(f"{folder} lacks an IDX file: expected {part.split('|')[0]}-images-* and -labels-*")
    return _source(folder, parts)


def _idx_file(files: list[Path], part: str, kind: str) -> Path | None:
    found = [file for file in files if re.search(f"({part}).*{kind}", file.name.lower())]
    if len({file.name.removesuffix(".gz") for file in found}) > 1:
        raise BadInput(f"{found[0]} and {found[-1].name} could both be the {kind}: keep one dataset in a folder")
    return next(iter(found), None)


def _idx_array(path: Path) -> np.ndarray:
    with _reading(path):
        contents = path.read_bytes()
        array = idx2numpy.convert_from_string(gzip.decompress(contents) if path.suffix.lower() == ".gz" else contents)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _read_cifar(folder: Path) -> Source:
    with _reading(folder):
        batches = {file.name: file.read_bytes() for file in folder.glob("*_batch*.bin")}
        if not batches:
            with tarfile.open(folder / CIFAR_ARCHIVE) as archive:
                members = ((member, archive.extractfile(member)) for member in archive)
                batches = {Path(member.name).name: file.read() for member, file in members if file}
        parts = []
        for prefix in ("data_batch", "test_batch"):
            contents = b"".join(batches[name] for name in sorted(batches) if name.startswith(prefix))
            records = np.frombuffer(contents, np.uint8).reshape(-1, CIFAR_RECORD_BYTES)
            parts.append((records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), records[:, 0]))
    return _source(folder, parts)


def _source(path: Path, parts: list[tuple[np.ndarray, np.ndarray]]) -> Source:
    images = [_images(path, part_images) for part_images, _ in parts]
    labels = [_labels(path, part_labels) for _, part_labels in parts]
    for part_images, part_labels in zip(images, labels, strict=True):
        if len(part_images) != len(part_labels):
            raise BadInput(f"{path} has {len(part_images)} images for {len(part_labels)} labels")
    if images[0].shape[1:] != images[-1].shape[1:] or images[0].dtype.kind != images[-1].dtype.kind:
        raise BadInput(f"{path}: the training and test images differ in shape or in type")
    classes = np.unique(np.concatenate(labels))
    train, *test = (Split(x, np.searchsorted(classes, y)) for x, y in zip(images, labels, strict=True))
    return Source(train, next(iter(test), None), tuple(map(str, classes)))


def _images(path: Path, images: np.ndarray) -> np.ndarray:
    if images.ndim not in (3, 4) or not images.size or images.dtype.kind not in "buif":
        raise BadInput(
            f"{path} holds {images.dtype} images of shape {images.shape}: "
            "expected real numbers, as (image, row, column) or (image, row, column, channel)"
        )
    if images.dtype.kind == "f" and not np.isfinite(images).all():
        first = np.argmin(np.isfinite(images).reshape(len(images), -1).all(axis=1))
        raise BadInput(f"{path}: image {first} has NaN or infinite pixels")
    if images.ndim == 4 and images.shape[1] in (1, 3) and images.shape[3] > 4:
        raise BadInput(f"{path}: shape {images.shape} looks channels-first; move the channels to the last axis")
    return images.reshape(*images.shape[:3], -1)


def _labels(path: Path, labels: np.ndarray) -> np.ndarray:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    is_float = labels.dtype.kind == "f"
    if labels.ndim != 1 or (is_float and not (np.isfinite(labels).all() and (labels % 1 == 0).all())):
        raise BadInput(f"{path}: labels should be a whole number, a name or a one-hot row per image, with no NaN")
    return labels.astype(int if is_float else str) if labels.dtype.kind in "fS" else labels
