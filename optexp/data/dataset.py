"""What a dataset is, once it has been read."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from optexp.data.history import History
from optexp.optics.geometry import size_text
from optexp.support.settings import Settings
from optexp.support.text import listed, printable

CLASSES_SHOWN = 20
IMAGES_SAMPLED = 1000


class Split(NamedTuple):
    """Images with their class numbers."""

    images: np.ndarray  # (image, row, column, channel), in their stored type
    labels: np.ndarray

    def take(self, indices: np.ndarray | slice) -> "Split":
        """Some of the images, with their labels."""
        return Split(self.images[indices], self.labels[indices])


class Preprocessing(Settings):
    """How stored pixels become the network's input. Saved with each run."""

    class_names: tuple[str, ...]
    """In the order of the network's outputs."""
    image_shape: tuple[int, int, int]
    """Rows, columns and channels."""
    stored_type: str
    """The NumPy type of the stored pixels."""
    full_scale: float
    """The stored value that becomes 1."""
    encoding: Literal["amplitude", "intensity"]
    """`intensity` takes the square root of each pixel."""
    clipped: bool = False
    """Whether pixels beyond the full scale are clipped to it."""

    def shares_of_full_scale(self, images: np.ndarray) -> np.ndarray:
        """Stored pixels as floats, with the full scale at 1."""
        shares = images.astype(np.float32) / np.float32(self.full_scale)
        return np.clip(shares, -1, 1) if self.clipped else shares

    def amplitudes(self, images: np.ndarray) -> np.ndarray:
        """The network's input for these stored pixels."""
        shares = self.shares_of_full_scale(images)
        return np.sqrt(shares) if self.encoding == "intensity" else shares

    def backgrounds(self, images: np.ndarray) -> np.ndarray:
        """The median of each image's border, as a share of the full scale."""
        edges = (images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1])
        return np.median(self.shares_of_full_scale(np.concatenate(edges, axis=1)), axis=(1, 2))


@dataclass(frozen=True)
class Dataset:
    """The images that a run trains and is scored on."""

    train: Split
    validation: Split
    preprocessing: Preprocessing
    history: History = field(default_factory=History)
    notes: tuple[str, ...] = ()  # whatever was passed over, rescaled, turned or found twice

    @cached_property
    def digest(self) -> str:
        """Equal only for equal data. Stored runs are checked against it, so the rule cannot change."""
        digest = hashlib.sha256(self.preprocessing.model_dump_json(exclude_defaults=True).encode())
        for array in (*self.train, *self.validation):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    @property
    def background_range(self) -> tuple[float, float]:
        """Where nearly all the training images' backgrounds lie, as shares of the full scale."""
        step = max(len(self.train.labels) // IMAGES_SAMPLED, 1)
        low, high = np.quantile(self.preprocessing.backgrounds(self.train.images[::step]), [0.01, 0.99])
        return float(low), float(high)

    def description(self) -> list[str]:
        """The lines that a run prints about its data."""
        prepared = self.preprocessing
        counts = np.bincount(self.train.labels, minlength=len(prepared.class_names))
        classes = (f"{name} ({count:,})" for name, count in zip(prepared.class_names, counts, strict=True))
        lines = [
            f"{len(self.train.labels):,} training and {len(self.validation.labels):,} validation images, "
            f"{size_text(prepared.image_shape)} {prepared.stored_type}, full scale {prepared.full_scale:g}",
            f"{len(counts)} classes: {listed(classes, CLASSES_SHOWN)}",
            *self.notes,
        ]
        return [f"data: {printable(line)}" for line in lines]
