"""Conv2D's arguments, as an optical layer takes them."""

from typing import Any

import keras
import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor, constant
from optexp.support.errors import BadInput

WEIGHT_OPTIONS = {
    "initializer": keras.initializers,
    "regularizer": keras.regularizers,
    "constraint": keras.constraints,
}


class Within(keras.constraints.Constraint):
    """Keeps weights between two bounds."""

    def __init__(self, low: Any, high: Any) -> None:
        self._low, self._high = low, high

    def __call__(self, weights: Tensor) -> Tensor:
        return ops.clip(weights, constant(self._low), constant(self._high))


@keras.saving.register_keras_serializable("optexp")
class UnitInterval(Within):
    """Keeps an attenuator between fully closed and fully open."""

    def __init__(self) -> None:
        super().__init__(0.0, 1.0)


def refuse_unsupported(data_format: str | None, dilation_rate: Any, groups: int, dtype: str) -> None:
    """The Conv2D options that a correlator cannot follow."""
    supported = {
        "data_format='channels_last'": (data_format or keras.config.image_data_format()) == "channels_last",
        "dilation_rate=1": np.all(np.equal(dilation_rate, 1)),
        "groups=1": groups == 1,
        "dtype='float32'": dtype == "float32",
    }
    for option, is_met in supported.items():
        if not is_met:
            raise BadInput(f"Conv2DOptical supports only {option}")


def activation_name(activation: Any) -> Any:
    """From a name, a Keras function or None."""
    name = getattr(activation, "__name__", activation)
    return "real" if name in (None, "linear") else name


def bias_mode(use_bias: bool | None, bias_mode: str | None) -> str:
    """From Conv2D's `use_bias`, our `bias_mode`, or both."""
    if bias_mode is None:
        return "additive" if use_bias is None or use_bias else "none"
    if use_bias is not None and use_bias != (bias_mode != "none"):
        raise BadInput(f"use_bias={use_bias} contradicts bias_mode={bias_mode!r}: give only one")
    return bias_mode


def weight_options(*values: Any) -> dict[str, Any]:
    """An initializer, a regularizer and a constraint, as Keras objects."""
    return {name: kind.get(value) for (name, kind), value in zip(WEIGHT_OPTIONS.items(), values, strict=True)}
