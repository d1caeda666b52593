"""From the `data` settings to a dataset."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from optexp.data import arrays, pictures, standard
from optexp.data.dataset import Dataset, Preprocessing, Source, Split
from optexp.data.history import History, image_ids
from optexp.data.settings import Data
from optexp.optics.geometry import Size
from optexp.support.errors import BadInput

DEFAULT_TEST_SHARE = 0.2


@lru_cache(maxsize=2)
def load_dataset(data: Data) -> Dataset:
    path = data.path or standard.folder(data.name)
    train, test, class_names = _read(path, data.image_size)
    if class_names == tuple("0123456789"):
        class_names = standard.CLASS_NAMES.get(data.name, class_names)
    _check_classes(path, train, class_names)
    if test and data.test_share:
        raise BadInput(f"{path} has a test part of its own: drop data.test_share")
    if not test:
        test_size = max(round(len(train.labels) * (data.test_share or DEFAULT_TEST_SHARE)), 1)
        train, test = _divided(train, test_size, "data.test_share", data.split_seed)
    if data.holdout:
        train, test = _divided(train, data.holdout, "data.holdout", data.split_seed)
    if data.encoding == "intensity" and min(train.images.min(), test.images.min()) < 0:
        raise BadInput(f"{path} has negative pixels, which cannot be intensities: use data.encoding=amplitude")
    preprocessing = Preprocessing(
        class_names=class_names,
        image_shape=train.images.shape[1:],
        stored_type=train.images.dtype.name,
        full_scale=_full_scale(train.images),
        encoding=data.encoding,
    )
    if data.train_size and data.train_size < len(class_names):
        raise BadInput(f"data.train_size={data.train_size} is too few for {len(class_names)} classes")
    train = _subset(train, data.train_size, "data.train_size", data.split_seed)
    validation = _subset(test, data.val_size, "data.val_size", data.split_seed)
    return Dataset(train, validation, preprocessing, History(trained=image_ids(train.images)))


def _read(path: Path, image_size: Size | None) -> Source:
    if not path.exists():
        raise BadInput(f"data.path: {path} does not exist")
    source = arrays.read(path)
    if source is None:
        return pictures.read_folder(path, image_size)
    if image_size is None:
        return source
    return source._replace(
        train=pictures.resized_split(source.train, image_size),
        test=source.test and pictures.resized_split(source.test, image_size),
    )


def _check_classes(path: Path, train: Split, class_names: tuple[str, ...]) -> None:
    if len(class_names) < 2:
        raise BadInput(f"{path} holds fewer than two classes")
    if missing := sorted(set(range(len(class_names))) - set(np.unique(train.labels))):
        raise BadInput(f"{path}: class '{class_names[missing[0]]}' has test images, but none to train on")


def _full_scale(images: np.ndarray) -> float:
    """1 for floats within ±1; else the top of the bit depth in use, so a 12-bit camera fills the range too."""
    if images.dtype == np.uint8:
        return 255.0
    peak = max(float(images.max()), -float(images.min()), 1.0)
    return float(2 ** int(np.ceil(peak)).bit_length() - 1)


def _stratified_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """A seeded order that starts with one image of each class, and keeps their shares in every prefix."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    place = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels[shuffled] == label
        place[members] = np.arange(members.sum()) / members.sum()
    return shuffled[np.argsort(place, kind="stable")]


def _divided(split: Split, held_out: int, setting: str, seed: int) -> tuple[Split, Split]:
    if len(split.labels) - held_out < len(np.unique(split.labels)):
        raise BadInput(f"{setting} leaves too few of the {len(split.labels)} images to train on every class")
    order = _stratified_order(split.labels, seed)
    return split.take(order[:-held_out]), split.take(order[-held_out:])


def _subset(split: Split, size: int | None, setting: str, seed: int) -> Split:
    if size and size > len(split.labels):
        raise BadInput(f"{setting}={size}, but there are only {len(split.labels)} such images")
    return split.take(_stratified_order(split.labels, seed)[:size]) if size else split
