"""Trained weights on given hardware: exposure, accuracy over devices, and optical efficiency."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from optexp.data.dataset import Dataset, Preprocessing, Split
from optexp.experiment.network import build_network
from optexp.experiment.schema import Config
from optexp.experiment.tap import sample_batches, tap
from optexp.layers.exposure import MEMORY_BATCHES
from optexp.layers.optical import Conv2DOptical
from optexp.layers.walking import copy_weights, optical_layers
from optexp.numerics.arrays import BATCH_LAST, Tensor


class Classifier:
    """A model's forward pass, traced once for one batch size."""

    def __init__(self, model: keras.Model, preprocessing: Preprocessing, batch_size: int) -> None:
        self._layers, self._preprocessing, self._batch_size = optical_layers(model), preprocessing, batch_size
        self._forward = tf.function(lambda images: model(images, training=False), autograph=False)

    def probabilities(self, images: np.ndarray, device: int = 0) -> np.ndarray:
        for layer in self._layers:
            layer.select_device(device)
        size = min(self._batch_size, len(images))
        batches = (images[np.arange(start, start + size) % len(images)] for start in range(0, len(images), size))
        outputs = [self._forward(self._preprocessing.amplitudes(batch)).numpy() for batch in batches]
        probabilities = np.concatenate(outputs)[: len(images)]
        if not np.isfinite(probabilities).all():
            raise ArithmeticError("the network's outputs are NaN")
        return probabilities

    def accuracy(self, split: Split, device: int = 0) -> float:
        return float((self.probabilities(split.images, device).argmax(axis=1) == split.labels).mean())


def device_accuracies(model: keras.Model, config: Config, dataset: Dataset) -> list[float]:
    """On devices that training never met. Without noise they are all alike, so one stands for all."""
    classifier = Classifier(model, dataset.preprocessing, config.train.batch_size)
    return [classifier.accuracy(dataset.validation, n) for n in range(config.devices if config.is_noisy else 1)]


def on_hardware(trained: keras.Model, trained_config: Config, config: Config, dataset: Dataset) -> keras.Model:
    """The trained weights in `config`'s network, exposed anew from the first changed layer on."""
    model = build_network(config, dataset.preprocessing)
    for layer in model.layers:
        copy_weights(trained.get_layer(layer.name), layer)
    names = list(config.layers)
    changed = [name for name in names if config.layers[name] != trained_config.layers[name]]
    stale = [
        (name, state)
        for name in (names[names.index(changed[0]) :] if changed else [])
        for state in model.get_layer(name).non_trainable_weights
    ]
    for _, state in stale:
        state.assign(ops.zeros_like(state))
    if stale:
        exposing = {name for name, _ in stale}
        for light in sample_batches(config, dataset, MEMORY_BATCHES):
            for _ in tap(model, light, learning=exposing):
                pass
    return model


def efficiencies(model: keras.Model, config: Config, dataset: Dataset) -> dict[str, float]:
    """Each optical layer's share of its input light that reaches the detector, on training images."""
    (light,) = sample_batches(config, dataset, 1)
    return {
        layer.name: _efficiency(layer, inputs)
        for layer, inputs in tap(model, light)
        if isinstance(layer, Conv2DOptical)
    }


def _efficiency(layer: Conv2DOptical, light: Tensor) -> float:
    correlator = layer.correlator()
    detected = correlator.detected_power(ops.transpose(light, BATCH_LAST), correlator.blocks(*layer.draws(False)))
    offered = float(ops.sum(ops.square(light))) * float(correlator.fourier_filter().gain) ** 2
    return float(detected) / offered if offered else 0.0
