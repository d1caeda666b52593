"""Seeded random numbers in named streams, so that no two sources share a draw."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import keras
from keras import ops

from optexp.optics.arrays import Complex, Tensor

ANGLE_SPLIT = 2.0**15  # a uniform float has 23 random bits: the last 8 give an angle, the rest a radius


class _Key(keras.random.SeedGenerator):
    """A fixed key. Keras's random functions take a key that is a tensor only from a SeedGenerator."""

    def __init__(self, key: Tensor) -> None:
        self._key = key

    def next(self, ordered: bool = True) -> Tensor:
        return self._key


@dataclass(frozen=True)
class Draws:
    """The same `stream` and `count` (a step, or a device's number) always give the same numbers."""

    stream: str
    count: Tensor

    def __getitem__(self, name: object) -> Self:
        return replace(self, stream=f"{self.stream}/{name}")

    def uniform(self, shape: Any = ()) -> Tensor:
        stream_id = int.from_bytes(hashlib.sha256(self.stream.encode()).digest()[:4]) >> 2
        key = ops.stack([ops.full_like(self.count, stream_id), self.count])
        return keras.random.uniform(shape, dtype="float32", seed=_Key(key))

    def normal_pair(self, shape: Any = (), sigma: Tensor = 1.0) -> Complex:
        """Two independent Gaussians, by Box and Muller. Drawing bits is the slow part, so one draw serves."""
        uniform = self.uniform(shape)
        turns = uniform * ANGLE_SPLIT
        angle_rad = (turns - ops.floor(turns)) * (2 * math.pi) + math.pi / 256
        return Complex.phasor(angle_rad).scaled(ops.sqrt(-2.0 * ops.log(1.0 - uniform)) * sigma)

    def normal(self, shape: Any = (), sigma: Tensor = 1.0) -> Tensor:
        return self.normal_pair(shape, sigma).re
