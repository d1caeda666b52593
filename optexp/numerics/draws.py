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
        return keras.random.uniform(shape, dtype="float32", seed=_Key(self._key))

    def normal_pair(self, shape: Any = ()) -> Complex:
        """Two independent unit Gaussians. A device is made of these, so a stored run relies on their values."""
        flat = ops.reshape(self.uniform(shape), (-1,))  # so that one trace serves every shape
        return Complex(*_box_muller(flat)).map(lambda part: ops.reshape(part, shape))

    def normal(self, shape: Any = (), sigma: float = 1.0) -> Tensor:
        return self.normal_pair(shape).re * sigma

    def quick_pair(self, shape: Any) -> Complex:
        """As `normal_pair`, at a third of the cost, for the noise of one pass."""
        return Complex(*_hashed_pair(*self._numbered(shape))).map(lambda part: ops.reshape(part, shape))

    def quick_normal(self, shape: Any) -> Tensor:
        return ops.reshape(_hashed_normal(*self._numbered(shape)), shape)

    def _numbered(self, shape: Any) -> tuple[Tensor, Tensor]:
        return ops.arange(math.prod(shape), dtype="int32"), ops.cast(self._key, "int32")

    @property
    def _key(self) -> Tensor:
        stream_id = int.from_bytes(hashlib.sha256(self.stream.encode()).digest()[:4]) >> 2
        return ops.stack([ops.full_like(self.count, stream_id), self.count])


@fused
def _box_muller(uniform: Tensor) -> list[Tensor]:
    radius = ops.sqrt(-2.0 * ops.log(1.0 - uniform))
    angle = ops.bitwise_and(ops.cast(uniform * UNIFORM_STEPS, "int32"), len(ANGLES_RAD) - 1)
    # From a table, since compiled sines are ten times slower.
    return [radius * ops.take(constant(part(ANGLES_RAD)), angle) for part in (np.cos, np.sin)]


@fused
def _hashed_pair(numbers: Tensor, key: Tensor) -> list[Tensor]:
    return _hashed(numbers, key)


@fused
def _hashed_normal(numbers: Tensor, key: Tensor) -> Tensor:
    return _hashed(numbers, key)[0]


def _hashed(numbers: Tensor, key: Tensor) -> list[Tensor]:
    """Box and Muller's method on a hash of each number: 23 bits give the radius, 8 an angle, and 1 its side."""
    stream, count = ops.unstack(key)
    bits = _mixed(ops.bitwise_xor(_mixed(numbers + _mixed(count) + stream), _mixed(stream + count)))
    radius = ops.sqrt(-2.0 * ops.log(1.0 - ops.cast(_top_bits(bits, 23), "float32") * 2.0**-23))
    angle_rad = (ops.cast(ops.bitwise_and(bits, 255), "float32") - 127.5) * (math.pi / 256)
    side = ops.cast(ops.bitwise_and(bits, 256), "float32") / 128 - 1.0
    square = ops.square(angle_rad)  # Taylor's series, since compiled sines are ten times slower
    sine = angle_rad * (1 - square / 6 * (1 - square / 20 * (1 - square / 42 * (1 - square / 72))))
    return [radius * sine, radius * side * ops.sqrt(1 - ops.square(sine))]


def _mixed(bits: Tensor) -> Tensor:
    """Each of the 32 bits comes to depend on all the others."""
    for kept, factor in ((16, 0x21F0AAAD), (17, 0x735A2D97)):
        bits = ops.bitwise_xor(bits, _top_bits(bits, kept)) * factor
    return ops.bitwise_xor(bits, _top_bits(bits, 17))


def _top_bits(bits: Tensor, count: int) -> Tensor:
    return ops.bitwise_and(ops.right_shift(bits, 32 - count), 2**count - 1)
