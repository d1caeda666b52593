"""Dividing a source into the images to train on and those to score on, which never overlap."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from optexp.data.history import History
from optexp.data.settings import Data
from optexp.data.source import Part, Role
from optexp.support.errors import BadInput
from optexp.support.text import counted

DEFAULT_TEST_SHARE = 0.2


class Division(NamedTuple):
    """The images that a run uses, and the history that it stores."""

    train: Part
    validation: Part
    history: History


@dataclass
class Splitter:
    """Divides a source's parts as the settings ask, given what an earlier run has met."""

    data: Data
    earlier: History
    is_training: bool
    notes: list[str] = field(default_factory=list)

    def divide(self, parts: dict[Role, Part], class_names: tuple[str, ...]) -> Division:
        """Hold out the test part and any holdout, then take the subsets."""
        train, test = self._train_and_test(parts)
        train, holdout = self._train_and_holdout(train, parts)
        train = self._without_copies_of(train, test, "test")
        if holdout:
            train = self._without_copies_of(train, holdout, "holdout")
        self._require_every_class(train, class_names)
        train_size = self.data.train_size
        if self.is_training:
            self._note_copies_within(train)
        elif train_size:
            train_size = min(train_size, len(train))  # files may have gone since
        train = self._subset(train, train_size, "data.train_size")
        validation = self._subset(self._never_trained_on(holdout or test), self.data.val_size, "data.val_size")
        if not self.is_training:
            return Division(train, validation, self.earlier)
        trained = tuple(sorted({*self.earlier.trained, *_ids(train)}))
        return Division(train, validation, History(trained, holdout=_ids(holdout), test=_ids(test)))

    def _train_and_test(self, parts: dict[Role, Part]) -> tuple[Part, Part]:
        train = parts["train"]
        if own_test := parts.get("test") or parts.get("val"):
            if self.data.test_share:
                raise BadInput(f"{self.data.path or self.data.name} has a test part of its own: drop data.test_share")
            return train, own_test
        count = max(round(len(_originals(train)) * (self.data.test_share or DEFAULT_TEST_SHARE)), 1)
        if not self.is_training and self.earlier.test and set(self.earlier.test) <= set(_ids(train)):
            count = len(self.earlier.test)  # so that added files do not move a run's score
        return self._drawn(train, count, "data.test_share", self.earlier.test, kept_apart=self.earlier.holdout)

    def _train_and_holdout(self, train: Part, parts: dict[Role, Part]) -> tuple[Part, Part | None]:
        holdout, has_spare_val = self.data.holdout, "val" in parts and "test" in parts
        if holdout == "val":
            if not has_spare_val:
                raise BadInput("data.holdout=val needs data with both a val and a test part: give a number of images")
            return train, parts["val"]
        if has_spare_val:
            spare = counted(len(parts["val"]), "image")
            self.notes.append(f"the val part ({spare}) is kept for tuning: data.holdout=val validates on it")
        if holdout:
            return self._drawn(train, holdout, "data.holdout", self.earlier.holdout, kept_apart=self.earlier.test)
        return train, None

    def _drawn(
        self, pool: Part, count: int, setting: str, held_before: tuple[int, ...], kept_apart: tuple[int, ...]
    ) -> tuple[Part, Part]:
        """The rest of the pool, and up to `count` different images held out of it. Those held before come first."""
        originals = _originals(pool)
        if len(originals) - count < len(np.unique(pool.labels)):
            raise BadInput(f"{setting} leaves too few of the {len(originals)} different images to train on every class")
        order = originals[_stratified_order(pool.labels[originals], self.data.split_seed)]
        drawn = order[-count:]
        was_met = pool.is_among((*self.earlier.trained, *kept_apart, *held_before))
        place_before = {image: place for place, image in enumerate(held_before)}
        again = order[pool.is_among(held_before)[order]]
        again = again[np.argsort([place_before[image] for image in pool.ids[again].tolist()], kind="stable")]
        held = np.concatenate([drawn[~was_met[drawn]], again])[-count:]
        if not held.size:
            raise BadInput(f"{setting}: the run has trained on every image that would be held out")
        if set(held) != set(drawn):
            self.notes.append(
                f"the split follows the earlier run's: of the {counted(len(held), 'image')} held out, "
                f"it held out {min(len(again), count):,} too, and trained on none"
            )
        copies = np.setdiff1d(np.arange(len(pool)), originals)
        return pool.take(np.concatenate([order[~np.isin(order, held)], copies])), pool.take(held)

    def _without_copies_of(self, train: Part, held_out: Part, name: str) -> Part:
        """Copies leave the training images, so that the part that is scored stays whole."""
        is_copy = train.is_among(held_out.ids)
        if is_copy.any() and self.is_training:
            shared = counted(int(held_out.is_among(train.ids).sum()), f"{name} image")
            self.notes.append(f"{shared} also found among the training images, and left out of training")
        return train.take(~is_copy)

    def _require_every_class(self, train: Part, class_names: tuple[str, ...]) -> None:
        if missing := sorted(set(range(len(class_names))) - set(train.labels.tolist())):
            raise BadInput(
                f"{self.data.path}: every training image of class '{class_names[missing[0]]}' is also among those "
                "held out: test on other images than you train on"
            )
        if self.data.train_size and self.data.train_size < len(class_names):
            raise BadInput(f"data.train_size={self.data.train_size} is too few for {len(class_names)} classes")

    def _note_copies_within(self, train: Part) -> None:
        different = len(np.unique(train.ids))
        if different < len(train):
            note = f"{counted(len(train) - different, 'duplicate')} among the training images"
            in_two_classes = len(_originals(train)) - different
            self.notes.append(f"{note}, {in_two_classes:,} under another class" if in_two_classes else note)

    def _never_trained_on(self, validation: Part) -> Part:
        is_known = validation.is_among(self.earlier.trained)
        if is_known.all():
            raise BadInput(f"data: the run has trained on all {len(validation):,} images that it would be scored on")
        if is_known.any():
            self.notes.append(f"left out {counted(int(is_known.sum()), 'validation image')} that the run trained on")
        return validation.take(~is_known)

    def _subset(self, part: Part, size: int | None, setting: str) -> Part:
        if size and size > len(part):
            raise BadInput(f"{setting}={size}, but there are only {len(part)} such images")
        return part.take(_stratified_order(part.labels, self.data.split_seed)[:size]) if size else part


def holds_only_templates(parts: dict[Role, Part]) -> bool:
    """Whether each class is copies of one picture, so that nothing else could be held out."""
    return len(parts) == 1 and len(_originals(parts["train"])) == len(np.unique(parts["train"].labels))


def with_copies_told_apart(parts: dict[Role, Part]) -> dict[Role, Part]:
    """Each further copy of an image gets an id of its own, and is then split like any other image."""
    seen: Counter[int] = Counter()
    renamed = {}
    for role, part in parts.items():
        copy_numbers = []
        for image in _ids(part):
            copy_numbers.append(seen[image])
            seen[image] += 1
        renamed[role] = replace(part, ids=part.ids + np.array(copy_numbers, np.uint64))
    return renamed


def _ids(part: Part | None) -> tuple[int, ...]:
    return tuple(part.ids.tolist()) if part else ()


def _originals(part: Part) -> np.ndarray:
    """The indices of the images that repeat no earlier image of their class."""
    first_places: dict[tuple[int, int], int] = {}
    for place, image_and_label in enumerate(zip(_ids(part), part.labels.tolist(), strict=True)):
        first_places.setdefault(image_and_label, place)
    return np.array(list(first_places.values()))


def _stratified_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """A seeded order that starts with one image of each class, and keeps their shares in every prefix."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    place = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels[shuffled] == label
        place[members] = np.arange(members.sum()) / members.sum()
    return shuffled[np.argsort(place, kind="stable")]
