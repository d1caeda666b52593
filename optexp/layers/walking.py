"""The layers of a whole Keras model, and their weights."""

import keras

from optexp.layers.optical import Conv2DOptical


def optical_layers(model: keras.Model) -> list[Conv2DOptical]:
    return [layer for layer in leaves(model) if isinstance(layer, Conv2DOptical)]


def copy_weights(source: keras.Layer, target: keras.Layer) -> None:
    """By name, since hardware settings change which state a layer has."""
    stored = {weight.name: weight for weight in source.weights}
    for weight in target.weights:
        if weight.name in stored:
            weight.assign(stored[weight.name].value)


def leaves(layer: keras.Layer) -> list[keras.Layer]:
    if not isinstance(layer, keras.Model):
        return [] if isinstance(layer, keras.layers.InputLayer) else [layer]
    return [leaf for child in layer.layers for leaf in leaves(child)]
