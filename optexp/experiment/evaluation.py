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
from optexp.experiment.tap import MAX_SAMPLE_BATCH, sample_batches, tap
from optexp.layers.hologram import HologramConv2D, OnProgress, fit_holograms
from optexp.layers.walking import copy_weights, optical_layers
from optexp.numerics.arrays import Tensor

EXPOSURE_BATCHES = 4
LARGE_BATCH_IMAGES = 512
LARGE_BATCH_PIXELS = LARGE_BATCH_IMAGES * 32 * 32  # so larger images are fewer
HOLOGRAM_BATCHES = 5  # large ones, which go through holograms together, since each pass pays for their responses


class Classifier:
    """A model's forward pass, in batches. `set_up` is called for each device that it meets."""

    def __init__(
        self,
        model: keras.Model,
        preprocessing: Preprocessing,
        batch_size: int,
        set_up: Callable[[], None] | None = None,
    ) -> None:
        self._layers, self._preprocessing, self._batch_size = optical_layers(model), preprocessing, batch_size
        self._forward = lambda images: model(images, training=False)
        # Holograms take longer to trace than a graph would ever save.
        self._is_traced = not any(isinstance(layer, HologramConv2D) for layer in self._layers)
        if self._is_traced:
            self._forward = tf.function(self._forward, autograph=False)
        else:
            self._batch_size = HOLOGRAM_BATCHES * _large_batch(batch_size, preprocessing)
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
        count = math.ceil(len(images) / size) * size if self._is_traced else len(images)  # a graph has one batch size
        batches = np.split(np.arange(count) % len(images), range(size, count, size))
        outputs = [self._forward(self._preprocessing.amplitudes(images[batch])).numpy() for batch in batches]
        probabilities = np.concatenate(outputs)[: len(images)]
        if not np.isfinite(probabilities).all():
            raise ArithmeticError("the network's outputs are NaN")
        return probabilities

    def accuracy(self, split: Split, device: int = 0) -> float:
        return float((self.probabilities(split.images, device).argmax(axis=1) == split.labels).mean())


def accuracy_name(model: keras.Model) -> str:
    """What its accuracy is logged as. Until its holograms are fitted, a tiled network is only its digital twin."""
    return "twin_val_accuracy" if is_twin(model) else "val_accuracy"


def is_twin(model: keras.Model) -> bool:
    """Whether a tiled layer still waits for its holograms."""
    return any(layer.awaits_holograms for layer in optical_layers(model))


def classifier_of(model: keras.Sequential, config: Config, dataset: Dataset) -> Classifier:
    """As a lab would use the network: with its normalisation and tiled layers' exposures set for the device at hand."""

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
    """The trained weights in `config`'s network, set up anew from the first changed layer on.

    A tiled layer keeps its holograms where they still hold. Otherwise it waits for `with_holograms`.
    """
    fitted = [
        name
        for name, layer in config.layers.items()
        if isinstance(trained.get_layer(name), HologramConv2D)
        and config.rig == trained_config.rig
        and layer.takes_holograms_of(trained_config.layers[name])
    ]
    model = build_network(config, dataset.preprocessing, fitted)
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


def with_holograms(
    model: keras.Sequential, config: Config, dataset: Dataset, on_progress: OnProgress | None = None
) -> keras.Sequential:
    """The network with every tiled layer on its rig: a fitted copy, or the model itself if none is waiting."""
    if not is_twin(model):
        return model
    (light,) = sample_batches(config, dataset, 1, size=_large_batch(config.train.batch_size, dataset.preprocessing))
    fitted = fit_holograms(model, light, on_progress)
    take_statistics(fitted, config, dataset)
    return fitted


def _take_exposures(model: keras.Sequential, stale: list[keras.Layer], config: Config, dataset: Dataset) -> None:
    exposed = [
        layer for layer in optical_layers(model) if layer in stale and layer.exposures and not layer.optics.is_tiled
    ]
    for layer in exposed:
        for state in layer.exposures:
            state.assign(ops.zeros_like(state))
    learning = {layer.name for layer in stale if layer in exposed or is_norm(layer)}
    for light in sample_batches(config, dataset, EXPOSURE_BATCHES if exposed else 0):
        for layer, _ in tap(model, light, learning):
            if model.layers.index(layer) > model.layers.index(exposed[-1]):
                break


def take_statistics(model: keras.Sequential, config: Config, dataset: Dataset) -> None:
    """Set each norm's mean and variance, and each hologram's exposure, by training images on the selected device."""
    waiting = [
        layer for layer in model.layers if is_norm(layer) or (isinstance(layer, HologramConv2D) and layer.exposures)
    ]
    if not waiting:
        return
    size = _large_batch(config.train.batch_size, dataset.preprocessing) if any(map(is_norm, waiting)) else None
    (light,) = sample_batches(config, dataset, 1, size)
    for layer, inputs in tap(model, light):
        if isinstance(layer, HologramConv2D):
            layer.expose(inputs[:MAX_SAMPLE_BATCH])
        if is_norm(layer):
            set_statistics(layer, inputs)
        if layer is waiting[-1]:
            return


def set_statistics(norm: keras.Layer, inputs: Tensor) -> None:
    """Give a batch normalisation the mean and the variance of these inputs."""
    mean, variance = ops.moments(inputs, axes=(0, 1, 2))
    norm.moving_mean.assign(mean)
    norm.moving_variance.assign(variance)


def _large_batch(batch_size: int, preprocessing: Preprocessing) -> int:
    images = min(LARGE_BATCH_PIXELS // math.prod(preprocessing.image_shape[:2]), LARGE_BATCH_IMAGES)
    return max(images, batch_size)


def is_norm(layer: keras.Layer) -> bool:
    """Whether it is a batch normalisation."""
    return isinstance(layer, keras.layers.BatchNormalization)
