"""Trained weights on given hardware: setting it up, and its accuracy on each device."""

import math
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from optexp.data.dataset import Dataset, Preprocessing, Split
from optexp.experiment.network import build_network
from optexp.experiment.schema import Config
from optexp.experiment.tap import sample_batches, tap
from optexp.layers.exposure import MEMORY_BATCHES
from optexp.layers.walking import copy_weights, optical_layers

STATISTICS_IMAGES = 512
STATISTICS_PIXELS = STATISTICS_IMAGES * 32 * 32  # so larger images are fewer


class Classifier:
    """A model's forward pass, traced once for one batch size. `set_up` is called for each device that it meets."""

    def __init__(
        self,
        model: keras.Model,
        preprocessing: Preprocessing,
        batch_size: int,
        set_up: Callable[[], None] | None = None,
    ) -> None:
        self._layers, self._preprocessing, self._batch_size = optical_layers(model), preprocessing, batch_size
        self._forward = tf.function(lambda images: model(images, training=False), autograph=False)
        self._set_up = set_up

    def select_device(self, device: int) -> None:
        """Put the whole model on this device."""
        for layer in self._layers:
            layer.select_device(device)
        if self._set_up:
            self._set_up()

    def probabilities(self, images: np.ndarray, device: int = 0) -> np.ndarray:
        """For images in their stored type."""
        self.select_device(device)
        size = min(self._batch_size, len(images))
        batches = (images[np.arange(start, start + size) % len(images)] for start in range(0, len(images), size))
        outputs = [self._forward(self._preprocessing.amplitudes(batch)).numpy() for batch in batches]
        probabilities = np.concatenate(outputs)[: len(images)]
        if not np.isfinite(probabilities).all():
            raise ArithmeticError("the network's outputs are NaN")
        return probabilities

    def accuracy(self, split: Split, device: int = 0) -> float:
        return float((self.probabilities(split.images, device).argmax(axis=1) == split.labels).mean())


def classifier_of(model: keras.Sequential, config: Config, dataset: Dataset) -> Classifier:
    """As a lab would use the network: with its normalisation taken for the device at hand."""

    def set_up() -> None:
        take_statistics(model, config, dataset)

    return Classifier(model, dataset.preprocessing, config.train.batch_size, set_up if config.is_noisy else None)


def device_accuracies(model: keras.Sequential, config: Config, dataset: Dataset) -> list[float]:
    """On devices that training never met. Without noise they are all alike, so one stands for all."""
    classifier = classifier_of(model, config, dataset)
    last_to_first = reversed(range(config.devices if config.is_noisy else 1))  # which leaves the model on device 0
    return [classifier.accuracy(dataset.validation, device) for device in last_to_first][::-1]


def on_hardware(
    trained: keras.Model, trained_config: Config, config: Config, dataset: Dataset, keep_classes: bool = True
) -> keras.Sequential:
    """The trained weights in `config`'s network, set up anew from the first changed layer on."""
    model = build_network(config, dataset.preprocessing)
    for layer in model.layers:
        if layer.weights and (keep_classes or layer.name != "classes"):
            copy_weights(trained.get_layer(layer.name), layer)
    changed = [
        name
        for name, layer in config.layers.items()
        if not layer.acts_like(trained_config.layers[name]) or (layer.is_optical and config.rig != trained_config.rig)
    ]
    if changed:
        stale = model.layers[model.layers.index(model.get_layer(changed[0])) :]
        _take_exposures(model, stale, config, dataset)
        take_statistics(model, config, dataset)
    return model


def _take_exposures(model: keras.Sequential, stale: list[keras.Layer], config: Config, dataset: Dataset) -> None:
    exposed = [layer for layer in optical_layers(model) if layer in stale and layer.exposures]
    for layer in exposed:
        for state in layer.exposures:
            state.assign(ops.zeros_like(state))
    learning = {layer.name for layer in stale if layer in exposed or _is_norm(layer)}
    for light in sample_batches(config, dataset, MEMORY_BATCHES if exposed else 0):
        for _ in tap(model, light, learning):
            pass


def take_statistics(model: keras.Sequential, config: Config, dataset: Dataset) -> None:
    """Give each norm the mean and variance that training images have on the selected device."""
    if not any(map(_is_norm, model.layers)):
        return
    images = min(STATISTICS_PIXELS // math.prod(dataset.preprocessing.image_shape[:2]), STATISTICS_IMAGES)
    (light,) = sample_batches(config, dataset, 1, size=max(images, config.train.batch_size))
    for layer, inputs in tap(model, light):
        if _is_norm(layer):
            mean, variance = ops.moments(inputs, axes=(0, 1, 2))
            layer.moving_mean.assign(mean)
            layer.moving_variance.assign(variance)


def _is_norm(layer: keras.Layer) -> bool:
    return isinstance(layer, keras.layers.BatchNormalization)
