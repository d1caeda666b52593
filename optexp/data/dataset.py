"""What a dataset is, once it has been read."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from optexp.data.history import History
from optexp.optics.geometry import size_text
from optexp.support.settings import Settings


class Split(NamedTuple):
    images: np.ndarray  # (image, row, column, channel), in their stored type
    labels: np.ndarray

    def take(self, indices: np.ndarray | slice) -> "Split":
        return Split(self.images[indices], self.labels[indices])


class Source(NamedTuple):
    """What a reader found on disk."""

    train: Split
    test: Split | None
    class_names: tuple[str, ...]


class Preprocessing(Settings):
    """How stored pixels become the network's input. Saved with each run."""

    class_names: tuple[str, ...]
    image_shape: tuple[int, int, int]
    stored_type: str
    full_scale: float
    encoding: Literal["amplitude", "intensity"]

    def amplitudes(self, images: np.ndarray) -> np.ndarray:
        scaled = images.astype(np.float32) / np.float32(self.full_scale)
        return np.sqrt(scaled) if self.encoding == "intensity" else scaled


@dataclass(frozen=True)
class Dataset:
    train: Split
    validation: Split
    preprocessing: Preprocessing
    history: History = field(default_factory=History)
    notes: tuple[str, ...] = ()

    def description(self) -> list[str]:
        """The lines that a run prints about its data."""
        prepared = self.preprocessing
        return [
            f"data: {len(self.train.labels):,} training and {len(self.validation.labels):,} validation images, "
            f"{size_text(prepared.image_shape)} {prepared.stored_type}, full scale {prepared.full_scale:g}",
            f"data: {len(prepared.class_names)} classes: {', '.join(prepared.class_names)}",
            *(f"data: {note}" for note in self.notes),
        ]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.preprocessing.model_dump_json().encode())
        for array in (*self.train, *self.validation):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
