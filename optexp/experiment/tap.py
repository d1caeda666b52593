"""The one place that steps through a network, for all that needs the light between its layers."""

from collections.abc import Collection, Iterator

import keras
import numpy as np
from keras import ops

from optexp.data.dataset import Dataset
from optexp.experiment.schema import Config
from optexp.numerics.arrays import Tensor

MAX_SAMPLE_BATCH = 32


def tap(model: keras.Sequential, light: Tensor, learning: Collection[str] = ()) -> Iterator[tuple[keras.Layer, Tensor]]:
    """Each layer with its input.

    A layer runs only when the next one is asked for, so the caller may adjust it first, or stop early.
    The layers named in `learning` run as in training, and so update their exposures.
    """
    for layer in model.layers:
        yield layer, light
        light = layer(light, training=True) if layer.name in learning else layer(light)


def sample_batches(config: Config, dataset: Dataset, count: int, size: int | None = None) -> Iterator[Tensor]:
    """The same random training images every time."""
    size = size or min(config.train.batch_size, MAX_SAMPLE_BATCH)
    for chosen in np.random.default_rng(0).integers(len(dataset.train.labels), size=(count, size)):
        yield ops.convert_to_tensor(dataset.preprocessing.amplitudes(dataset.train.images[chosen]))
