"""Complex numbers as pairs of real tensors, and steps that keep gradients finite."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops
from keras.tree import flatten

Tensor = Any  # whatever Keras's back end uses
Tensors = list[Tensor]
LEAST_FUSED_SIZE = 2**16
BATCH_LAST, BATCH_FIRST = (1, 2, 3, 0), (3, 0, 1, 2)  # between Keras's order and (row, column, channel, batch)


@dataclass(frozen=True)
class Complex:
    """`im` is None where the value is known to be real, which halves the work."""

    re: Tensor
    im: Tensor | None = None

    @staticmethod
    def phasor(phase_rad: Tensor) -> "Complex":
        return Complex(ops.cos(phase_rad), ops.sin(phase_rad))

    @staticmethod
    def constant(values: np.ndarray) -> "Complex":
        return Complex(constant(values.real), constant(values.imag))

    @property
    def imag(self) -> Tensor:
        return ops.zeros_like(self.re) if self.im is None else self.im

    def map(self, linear: Any) -> "Complex":
        return Complex(linear(self.re), None if self.im is None else linear(self.im))

    def scaled(self, factor: Tensor) -> "Complex":
        return self.map(lambda part: part * factor)

    def shifted(self, real_offset: Tensor) -> "Complex":
        return Complex(self.re + real_offset, self.im)

    def plus(self, other: "Complex") -> "Complex":
        return Complex(self.re + other.re, other.im if self.im is None else self.im + other.imag)

    def times(self, other: "Complex") -> "Complex":
        if self.im is None:
            return other.scaled(self.re)
        return Complex(self.re * other.re - self.im * other.imag, self.re * other.imag + self.im * other.re)

    def transformed(self, axis: int, matrix: "Complex") -> "Complex":
        """With a complex matrix applied along the first or the second axis."""
        from_real = matrix.map(lambda part: matmul_along(axis, part, self.re))
        if self.im is None:
            return from_real
        from_imaginary = matrix.map(lambda part: matmul_along(axis, part, self.im))
        return Complex(from_real.re - from_imaginary.imag, from_real.imag + from_imaginary.re)

    def fft(self) -> "Complex":
        """Along the last axis."""
        return Complex(*ops.fft((self.re, self.imag)))

    def unscaled_inverse_fft(self) -> "Complex":
        """Keras has no 1-D inverse FFT; swapping the parts on both sides of a forward one makes it."""
        swapped = Complex(self.imag, self.re).fft()
        return Complex(swapped.im, swapped.re)

    def power(self) -> Tensor:
        return ops.square(self.re) if self.im is None else ops.square(self.re) + ops.square(self.im)

    def magnitude(self) -> Tensor:
        return ops.abs(self.re) if self.im is None else root(self.power())

    def angle(self) -> Tensor:
        """In (−π, π], and 0 at the origin."""
        return ops.arctan2(self.imag, self.re + indicator(ops.equal(self.power(), 0.0)))

    def numpy(self) -> np.ndarray:
        return ops.convert_to_numpy(self.re) + 1j * ops.convert_to_numpy(self.imag)


def compiled(function: Callable[..., Any], fuse: bool = False) -> Callable[..., Any]:
    """Have TensorFlow trace a function into a graph. Other back ends run it as it is."""
    if keras.backend.backend() != "tensorflow":
        return function
    import tensorflow as tf

    return tf.function(function, jit_compile=fuse, autograph=False, reduce_retracing=True)


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Have TensorFlow compile a long chain of arithmetic into one pass over memory, where that repays the compiling."""
    in_one_pass, step_by_step = compiled(function, fuse=True), compiled(function)

    def call(*arguments: Any) -> Any:
        is_small = all(
            None not in part.shape and math.prod(part.shape) < LEAST_FUSED_SIZE for part in flatten(arguments)
        )
        return (step_by_step if is_small else in_one_pass)(*arguments)

    return call


def fused_with_gradient(function: Callable[[Tensors, Tensors], Tensors]) -> Callable[[Tensors, Tensors], Tensors]:
    """As `fused`, for a function of what has a gradient and what has none. The way back works its steps out again."""
    if keras.backend.backend() != "tensorflow":
        return function
    import tensorflow as tf

    def gradients(varied: Tensors, fixed: Tensors, upstream: Tensors) -> Tensors:
        with tf.GradientTape() as tape:
            tape.watch(varied)
            outputs = function(varied, fixed)
        return tape.gradient(outputs, varied, upstream)

    forward, backward = fused(function), fused(gradients)

    def call(varied: Tensors, fixed: Tensors) -> Tensors:
        @tf.custom_gradient
        def with_gradient(*parts: Tensor) -> tuple[Tensors, Callable[..., Tensors]]:
            return forward(list(parts), fixed), lambda *upstream: backward(list(parts), fixed, list(upstream))

        return with_gradient(*varied)

    return call


def with_known_shapes(
    function: Callable[..., Tensor], arguments: list[Tensor], output_shape: tuple[Any, ...]
) -> Tensor:
    """Run a function that needs its arguments' sizes from a graph that leaves them open. Only TensorFlow's can."""
    import tensorflow as tf

    return tf.ensure_shape(tf.py_function(function, arguments, tf.float32), output_shape)


def constant(values: np.ndarray | float) -> Tensor:
    """As a float32 tensor."""
    return ops.convert_to_tensor(np.asarray(values, np.float32))


def indicator(condition: Tensor) -> Tensor:
    """1 where it holds, and else 0."""
    return ops.cast(condition, "float32")


def root(values: Tensor) -> Tensor:
    """A square root whose gradient is finite at 0."""
    is_zero = indicator(ops.equal(values, 0.0))
    return ops.sqrt(values + is_zero) - is_zero


def reciprocal(values: Tensor) -> Tensor:
    """1/x, and 0 at 0."""
    is_zero = indicator(ops.equal(values, 0.0))
    return (1.0 - is_zero) / (values + is_zero)


def straight_through(value: Tensor, surrogate: Tensor) -> Tensor:
    """Exactly `value`, with the gradient of `surrogate`."""
    return ops.stop_gradient(value) + (surrogate - ops.stop_gradient(surrogate))


def quantise(values: Tensor, steps: Tensor) -> Tensor:
    """The nearest multiple of 1/steps; ties go to the even one."""
    return ops.round(values * steps) / steps


def slice_along(values: Tensor, axis: int, start: int, stop: int) -> Tensor:
    """A slice along one axis. Indexing gives the same, but its gradient is several times slower."""
    return ops.split(values, [start, stop], axis)[1]


def matmul_along(axis: int, matrix: Tensor, values: Tensor) -> Tensor:
    """Apply a matrix along the first or the second axis, as one large product."""
    shape = list(ops.shape(values))
    if axis == 1 and all(side == 1 for side in values.shape[2:]):  # or each row would be a product of its own
        product = ops.matmul(ops.reshape(values, shape[:2]), ops.transpose(matrix))
    else:
        product = ops.matmul(matrix, ops.reshape(values, [*shape[: axis + 1], -1]))
    shape[axis] = matrix.shape[0]
    return ops.reshape(product, shape)
