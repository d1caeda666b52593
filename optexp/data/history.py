"""Which images a run has met, known by their pixels, so that it is never scored on those that it trained on."""

import hashlib
from typing import NamedTuple

import numpy as np


def image_id(image: np.ndarray) -> int:
    """A 64-bit name for an image, from its pixels before any resizing. Runs store these, so the rule cannot change."""
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(image).data).digest()[:8], "little")


class History(NamedTuple):
    """Image ids: those that a run or any run before it trained on, and those that it held out, in their order."""

    trained: tuple[int, ...] = ()
    holdout: tuple[int, ...] = ()
    test: tuple[int, ...] = ()
