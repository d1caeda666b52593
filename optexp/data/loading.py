"""From the `data` settings to a dataset."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from optexp.data import standard
from optexp.data.dataset import Dataset, Preprocessing, Split
from optexp.data.finding import read_source
from optexp.data.history import History, image_id
from optexp.data.scale import OUTLIER_RATIO, find_scale, ranges_disagree, typical_range
from optexp.data.settings import Data
from optexp.data.source import Source
from optexp.data.splitting import Splitter, holds_only_templates, with_copies_told_apart
from optexp.support.errors import BadInput
from optexp.support.text import counted


class Purpose(NamedTuple):
    """What the data is for, if not for a new run."""

    earlier: History = History()
    is_training: bool = True
    # Split as for a run from before 0.3.0, and spare it the refusals that it did not meet.
    is_for_an_old_run: bool = False


NEW_RUN = Purpose()


@lru_cache(maxsize=3)
def load_dataset(data: Data, purpose: Purpose = NEW_RUN) -> Dataset:
    """Read, check, split and scale the images. The arrays are shared between callers, so leave them unchanged."""
    path = data.path or standard.folder(data.name)
    source = read_source(path, data)
    class_names = _class_names(path, source, data)
    parts = source.parts
    if purpose.is_for_an_old_run and path.suffix.lower() == ".npz":
        parts = {role: part for role, part in parts.items() if role != "val"}
    may_overlap = purpose.is_for_an_old_run or holds_only_templates(parts)
    splitter = Splitter(data, purpose.earlier, purpose.is_training)
    division = splitter.divide(with_copies_told_apart(parts) if may_overlap else parts, class_names)
    train, validation = division.train.fetched(), division.validation.fetched()
    source.notes += splitter.notes
    if may_overlap:
        source.notes += _overlap_notes(train, validation)
    if data.encoding == "intensity" and min(train.images.min(), validation.images.min()) < 0:
        raise BadInput(f"{path} has negative pixels, which cannot be intensities: use data.encoding=amplitude")
    preprocessing = Preprocessing(
        class_names=class_names,
        image_shape=train.images.shape[1:],
        stored_type=train.images.dtype.name,
        full_scale=data.full_scale or 1.0,  # until it is found below, or taken from the run that is scored
        encoding=data.encoding,
        clipped=data.full_scale is not None,
    )
    if purpose.is_training and not data.full_scale:
        preprocessing = _with_found_scale(preprocessing, train, validation, source, path)
        if len(parts) > 1:
            source.objections += _range_objections(path, train.images, validation.images)
    if preprocessing.clipped:
        source.notes += _clipping_notes(preprocessing.full_scale, train, validation)
    if source.objections and not purpose.is_for_an_old_run:
        raise BadInput(source.objections[0])
    source.on_accepted()
    return Dataset(train, validation, preprocessing, division.history, tuple(source.notes))


def _class_names(path: Path, source: Source, data: Data) -> tuple[str, ...]:
    names = source.class_names
    if len(names) < 2:
        raise BadInput(f"{path} holds fewer than two classes")
    if missing := sorted(set(range(len(names))) - set(source.parts["train"].labels.tolist())):
        raise BadInput(f"{path}: class '{names[missing[0]]}' has test images, but none to train on")
    spellings: dict[str, str] = {}
    for name in names:
        plain = " ".join(name.replace("_", " ").split())
        first = spellings.setdefault(plain.casefold() if len(plain) > 1 else plain, name)  # a and A are two letters
        if first != name:
            source.objections.append(f"{path} has the classes '{first}' and '{name}': merge them, or rename one")
    return standard.CLASS_NAMES.get(data.name, names) if names == tuple("0123456789") else names


def _with_found_scale(
    preprocessing: Preprocessing, train: Split, validation: Split, source: Source, path: Path
) -> Preprocessing:
    """The training images set the scale. Pixels are clipped to it only where some lie far above."""
    scale = find_scale(train.images)
    if scale.objection:
        source.objections.append(f"{path}: {scale.objection}")
    peak = float(max(train.images.max(), validation.images.max()))
    has_hot_pixels = scale.has_hot_pixels or peak > OUTLIER_RATIO * scale.full_scale
    return preprocessing.replace(full_scale=scale.full_scale, clipped=has_hot_pixels)


def _clipping_notes(full_scale: float, *splits: Split) -> list[str]:
    beyond = sum(int((split.images > full_scale).sum() + (split.images < -full_scale).sum()) for split in splits)
    peak = max(split.images.max() for split in splits)
    return [f"{counted(beyond, 'pixel')} beyond the full scale, up to {peak:g}, clipped to it"] if beyond else []


def _range_objections(path: Path, train: np.ndarray, validation: np.ndarray) -> list[str]:
    if not ranges_disagree(typical_range(train), typical_range(validation)):
        return []
    return [
        f"{path}: the training images run from {train.min():g} to {train.max():g}, but the test images from "
        f"{validation.min():g} to {validation.max():g}: scale both alike, or set data.full_scale if this is meant"
    ]


def _overlap_notes(train: Split, validation: Split) -> list[str]:
    trained = set(map(image_id, train.images))
    copies = sum(image_id(image) in trained for image in validation.images)
    note = (
        f"{counted(copies, 'validation image')} also among the training images, so the score is not one on new images"
    )
    return [note] if copies else []
