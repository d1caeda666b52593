"""The optical read-outs, as activations for digital layers."""

import keras
from keras import ops

from optexp.numerics.arrays import Tensor


@keras.saving.register_keras_serializable("optexp")
def sru(values: Tensor) -> Tensor:
    """The square, as a camera sees a field."""
    return ops.square(values)


@keras.saving.register_keras_serializable("optexp")
def magnitude(values: Tensor) -> Tensor:
    """The root of that."""
    return ops.abs(values)
