"""The Keras model that a config describes: convolutions, then the paper's electronic classifier."""

import keras
import numpy as np

from optexp.data.dataset import Preprocessing
from optexp.experiment.schema import Config, Layer
from optexp.layers.activations import magnitude, sru
from optexp.layers.optical import Conv2DOptical
from optexp.optics.settings import Convolution, Optics

POOLING = {"max": keras.layers.MaxPooling2D, "average": keras.layers.AveragePooling2D}
DIGITAL_ACTIVATIONS = {"real": None, "relu": "relu", "sru": sru, "magnitude": magnitude}


def build_network(config: Config, preprocessing: Preprocessing) -> keras.Model:
    keras.utils.set_random_seed(config.seed)
    noise_seeds = np.random.SeedSequence(config.seed).generate_state(len(config.layers))
    layers = [
        _convolution(name, layer, config.train.kernel_initializer, int(seed))
        for (name, layer), seed in zip(config.layers.items(), noise_seeds, strict=True)
    ]
    head = config.model
    if head.pooling != "none":
        layers.append(POOLING[head.pooling](2, name="pooling"))
    layers += [
        keras.layers.Dropout(config.train.feature_dropout, name="feature_dropout"),
        keras.layers.Flatten(name="flatten"),
        keras.layers.Dense(head.dense_units, "relu", name="dense"),
        keras.layers.Dropout(config.train.dense_dropout, name="dense_dropout"),
        keras.layers.Dense(len(preprocessing.class_names), "softmax", name="classes"),
    ]
    return keras.Sequential([keras.Input(preprocessing.image_shape), *layers], name="optexp")


def _convolution(name: str, layer: Layer, initializer: str, noise_seed: int) -> keras.Layer:
    common = {key: getattr(layer, key) for key in Convolution.model_fields}
    common |= {"name": name, "kernel_initializer": initializer}
    if not layer.is_optical:
        activation = DIGITAL_ACTIVATIONS[layer.activation]
        return keras.layers.Conv2D(**common, activation=activation, use_bias=layer.bias != "none")
    optics = {key: getattr(layer, key) for key in Optics.model_fields}
    return Conv2DOptical(**common, bias_mode=optics.pop("bias"), **optics, seed=noise_seed)
