"""Seeded random numbers in named streams, so that no two sources share a draw."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant, fused

UNIFORM_STEPS = 2**23  # a uniform float's random bits: the last 8 give an angle, the rest a radius
ANGLES_RAD = (np.arange(256) + 0.5) * (2 * math.pi / 256)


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

    def normal_pair(self, shape: Any = ()) -> Complex:
        """Two independent unit Gaussians. Drawing bits is the slow part, so one draw serves."""
        flat = ops.reshape(self.uniform(shape), (-1,))  # so that one trace serves every shape
        return Complex(*_box_muller(flat)).map(lambda part: ops.reshape(part, shape))

    def normal(self, shape: Any = (), sigma: float = 1.0) -> Tensor:
        return self.normal_pair(shape).re * sigma


@fused
def _box_muller(uniform: Tensor) -> list[Tensor]:
    radius = ops.sqrt(-2.0 * ops.log(1.0 - uniform))
    angle = ops.bitwise_and(ops.cast(uniform * UNIFORM_STEPS, "int32"), len(ANGLES_RAD) - 1)
    # From a table, since compiled sines are ten times slower.
    return [radius * ops.take(constant(part(ANGLES_RAD)), angle) for part in (np.cos, np.sin)]
