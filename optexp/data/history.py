"""Which images a run has met, known by their pixels, so that it is never scored on those that it trained on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np


def image_ids(images: Iterable[np.ndarray]) -> np.ndarray:
    """A 64-bit name for each image, from its pixels alone. Runs store these, so the rule must never change."""
    digests = b"".join(hashlib.sha256(np.ascontiguousarray(image).data).digest()[:8] for image in images)
    return np.frombuffer(digests, "<u8")


def _no_ids() -> np.ndarray:
    return image_ids([])


@dataclass(frozen=True)
class History:
    """The ids of the images that a run, or any run that it started from, has trained on or held out."""

    trained: np.ndarray = field(default_factory=_no_ids)
    holdout: np.ndarray = field(default_factory=_no_ids)
    test: np.ndarray = field(default_factory=_no_ids)
