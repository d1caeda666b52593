"""The optical read-outs, as activations for digital layers."""

import keras
from keras import ops

from optexp.numerics.arrays import Tensor


@keras.saving.register_keras_serializable("optexp")
def sru(values: Tensor) -> Tensor:
    return ops.square(values)


@keras.saving.register_keras_serializable("optexp")
def magnitude(values: Tensor) -> Tensor:
    return ops.abs(values)
