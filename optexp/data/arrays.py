"""Images and labels that are held in arrays, whichever file they came from."""

import math
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import idx2numpy
import numpy as np

from optexp.data.history import image_id
from optexp.data.resizing import empty_stack, resized
from optexp.data.source import Part, Role, Source, numbered_classes
from optexp.optics.geometry import Size, size_text
from optexp.support.errors import BadInput

READ_ERRORS = (OSError, ValueError, EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError, idx2numpy.FormatError)


class Arrays(NamedTuple):
    """One part, as it was stored."""

    images: np.ndarray
    labels: np.ndarray


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Word the errors of a damaged file as bad input."""
    try:
        yield
    except BadInput:
        raise
    except READ_ERRORS as error:
        pickled = "pickle" in str(error)
        cause = "it holds pickled objects, which are unsafe to load; save plain arrays" if pickled else error
        raise BadInput(f"cannot read {path}: {cause}") from None


def array_source(path: Path, stored: dict[Role, Arrays], size: Size | None) -> Source:
    """A source from each part's arrays, once they have been checked."""
    images = {role: checked_images(path, part.images) for role, part in stored.items()}
    labels = {role: _checked_labels(path, part.labels) for role, part in stored.items()}
    train = images["train"]
    for role, part in images.items():
        if len(part) != len(labels[role]):
            raise BadInput(f"{path} has {len(part)} images for {len(labels[role])} labels")
        if part.shape[1:] != train.shape[1:] or part.dtype.kind != train.dtype.kind:
            raise BadInput(
                f"{path}: the training images are {size_text(train.shape[1:])} {train.dtype}, "
                f"but the {role} images are {size_text(part.shape[1:])} {part.dtype}"
            )
    if len({part.dtype.kind == "U" for part in labels.values()}) > 1:
        labels = {role: part.astype(str) for role, part in labels.items()}
    class_names, numbers = numbered_classes(labels)
    parts = {role: _part(part, numbers[role], size) for role, part in images.items()}
    source = Source(parts, class_names)
    if stored["train"].images.ndim == 2:
        source.notes.append(f"each row of pixels is read as a {size_text(train.shape[1:3])} image, row by row")
    if size and size != train.shape[1:3]:
        source.notes.append(f"every image: resized from {size_text(train.shape[1:3])} to {size_text(size)}")
    return source


def _part(images: np.ndarray, labels: np.ndarray, size: Size | None) -> Part:
    ids = np.array([image_id(image) for image in images], np.uint64)
    return Part(partial(_fetched, images, size), np.arange(len(images)), labels, ids)


def _fetched(images: np.ndarray, size: Size | None, rows: np.ndarray) -> np.ndarray:
    if size is None:
        return images[rows]
    stack = empty_stack(len(rows), (*size, images.shape[3]), images.dtype)
    for index, row in enumerate(rows):
        stack[index] = resized(images[row], size)
    return stack


def checked_images(path: Path, images: np.ndarray) -> np.ndarray:
    """(image, row, column, channel), or BadInput. A flat image must be square."""
    if images.ndim == 2 and images.size and (side := math.isqrt(images.shape[1])) ** 2 == images.shape[1]:
        images = images.reshape(-1, side, side)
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


def _checked_labels(path: Path, labels: np.ndarray) -> np.ndarray:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    is_float = labels.dtype.kind == "f"
    if labels.ndim != 1 or (is_float and not (np.isfinite(labels).all() and (labels % 1 == 0).all())):
        raise BadInput(f"{path}: labels should be a whole number, a name or a one-hot row per image, with no NaN")
    if labels.dtype.kind == "S":
        with reading(path):
            return np.char.decode(labels, "utf-8")
    return labels.astype(int) if is_float else labels
