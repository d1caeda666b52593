"""The layers of a whole Keras model, and their weights."""

import keras

from optexp.layers.optical import Conv2DOptical


def optical_layers(model: keras.Layer) -> list[Conv2DOptical]:
    """At any depth, inside custom layers too. Keras has no public way to ask."""
    return [layer for layer in model._flatten_layers() if isinstance(layer, Conv2DOptical)]


def copy_weights(source: keras.Layer, target: keras.Layer) -> None:
    """By name, since hardware settings change which state a layer has."""
    stored = {weight.name: weight for weight in source.weights}
    for weight in target.weights:
        if weight.name in stored:
            weight.assign(stored[weight.name].value)
