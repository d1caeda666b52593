"""The Keras model that a config describes: convolutions with their electronics, then the classifier."""

import random
from collections.abc import Collection

import keras
import numpy as np

from optexp.data.dataset import Preprocessing
from optexp.experiment.schema import Config
from optexp.experiment.settings import POOL_SIDE_PX, Layer
from optexp.layers.activations import magnitude, sru
from optexp.layers.hologram import HologramConv2D
from optexp.layers.optical import Conv2DOptical
from optexp.optics.settings import Convolution

POOLING = {"max": keras.layers.MaxPooling2D, "average": keras.layers.AveragePooling2D}
DIGITAL_ACTIVATIONS = {"real": None, "relu": "relu", "sru": sru, "magnitude": magnitude}
NORM_MOMENTUM = 0.9  # Keras's 0.99 would leave a short run's statistics far behind its weights


def build_network(config: Config, preprocessing: Preprocessing, fitted: Collection[str] = ()) -> keras.Sequential:
    """An untrained network. Each convolution is named `layerN`, and its electronics `layerN_pool` and so on.

    A tiled layer is its digital twin, unless it is among those `fitted`, which have room for holograms.
    """
    # Keras draws its layers' seeds from this. Its `set_random_seed` would also empty TensorFlow's cache of graphs.
    random.seed(config.seed)
    noise_seeds = np.random.SeedSequence(config.seed).generate_state(len(config.layers))
    layers = []
    for (name, layer), seed in zip(config.layers.items(), noise_seeds, strict=True):
        layers += [_convolution(name, layer, config, int(seed), name in fitted), *_electronics(name, layer)]
    layers += _classifier(config, len(preprocessing.class_names))
    model = keras.Sequential([keras.Input(preprocessing.image_shape), *layers], name="optexp")
    for name, layer in config.layers.items():
        for weight in model.get_layer(name).trainable_weights:  # not the whole layer: its exposure follows the light
            weight.trainable = layer.trainable
    return model


def _convolution(name: str, layer: Layer, config: Config, noise_seed: int, is_fitted: bool) -> keras.Layer:
    common = {key: getattr(layer, key) for key in Convolution.model_fields}
    common |= {"name": name, "kernel_initializer": config.train.kernel_initializer}
    if not layer.is_optical:
        activation = DIGITAL_ACTIVATIONS[layer.optics.activation]
        return keras.layers.Conv2D(**common, activation=activation, use_bias=layer.bias != "none")
    optics = layer.optics.model_dump()
    kind = HologramConv2D if is_fitted else Conv2DOptical
    return kind(**common, bias_mode=optics.pop("bias"), **optics, rig=config.rig, seed=noise_seed)


def _electronics(name: str, layer: Layer) -> list[keras.Layer]:
    steps = []
    if layer.pool != "none":
        steps.append(POOLING[layer.pool](POOL_SIDE_PX, name=f"{name}_pool"))
    if layer.norm == "batch":
        steps.append(
            keras.layers.BatchNormalization(momentum=NORM_MOMENTUM, trainable=layer.trainable, name=f"{name}_norm")
        )
    if layer.rectifies:
        steps.append(keras.layers.ReLU(name=f"{name}_rectifier"))
    return steps


def _classifier(config: Config, classes: int) -> list[keras.Layer]:
    head, recipe = config.model, config.train
    steps = [] if head.pooling == "none" else [POOLING[head.pooling](POOL_SIDE_PX, name="pooling")]
    if head.head == "global_average":
        steps.append(keras.layers.GlobalAveragePooling2D(name="global_average"))
    steps.append(keras.layers.Dropout(recipe.feature_dropout, name="feature_dropout"))
    if head.head == "dense":
        steps += [
            keras.layers.Flatten(name="flatten"),
            keras.layers.Dense(head.dense_units, "relu", name="dense"),
            keras.layers.Dropout(recipe.dense_dropout, name="dense_dropout"),
        ]
    return [*steps, keras.layers.Dense(classes, "softmax", name="classes")]
