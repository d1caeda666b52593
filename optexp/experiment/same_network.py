"""Whether a Keras model from elsewhere is the network that a config describes."""

from typing import Any

import keras

from optexp.data.dataset import Preprocessing
from optexp.experiment.network import build_network
from optexp.experiment.schema import Config
from optexp.support.errors import BadInput

ONLY_FOR_TRAINING = ("trainable", "seed", "rate", "initializer", "regularizer", "constraint")


def require_same_network(model: keras.Model, config: Config, preprocessing: Preprocessing) -> None:
    """Refuse, naming the first difference, a model that computes otherwise than `config`'s would with its weights."""
    wanted = build_network(config, preprocessing)
    names, wanted_names = ([layer.name for layer in each.layers] for each in (model, wanted))
    if names != wanted_names:
        raise BadInput(f"it has the layers {', '.join(names)}, not {', '.join(wanted_names)}")
    for layer, wanted_layer in zip(model.layers, wanted.layers, strict=True):
        found = _makeup(layer)
        for key, value in _makeup(wanted_layer).items():
            if found.get(key) != value:
                raise BadInput(f"its {layer.name} has {key} {found.get(key)}, not {value}")


def _makeup(layer: keras.Layer) -> dict[str, Any]:
    makeup: dict[str, Any] = {"type": type(layer).__name__}
    for key, value in layer.get_config().items():
        if key in ("slm", "noise"):
            makeup |= {f"{key}.{inner}": setting for inner, setting in value.items()}
        elif key != "dtype" and not key.endswith(ONLY_FOR_TRAINING):
            makeup[key] = value
    return makeup | {"weights": {weight.name: tuple(weight.shape) for weight in layer.weights}}
