"""What the `train` settings mean: the start, the batches, the optimizer and a step."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from optexp.data.dataset import Dataset
from optexp.experiment.schema import Config
from optexp.experiment.settings import Train
from optexp.experiment.tap import sample_batches, tap

WARM_UP_SHARE = 0.05  # of a cosine schedule
TOO_MANY_SQUARINGS = 3  # from an unscaled start, they leave too little light to learn from
SQUARING_START_RMS = 0.3


class Batch(NamedTuple):
    """What one training step takes."""

    amplitudes: np.ndarray
    labels: np.ndarray
    shares: np.ndarray  # of the loss; 0 for an image that only fills the batch


def scale_start(model: keras.Sequential, config: Config, dataset: Dataset) -> None:
    """Scale each fresh kernel to give `train.start_rms`. A panel that passes much DC would start far too bright."""
    squarings = sum(layer.activation == "sru" for layer in config.layers.values())
    wanted_rms = config.train.start_rms or (SQUARING_START_RMS if squarings >= TOO_MANY_SQUARINGS else None)
    if not wanted_rms:
        return
    (light,) = sample_batches(config, dataset, 1)
    for layer, inputs in tap(model, light):
        settings = config.layers.get(layer.name)
        if settings and settings.gain == "auto" and (found_rms := float(tf.sqrt(tf.reduce_mean(layer(inputs) ** 2)))):
            exponent = 0.5 if settings.activation == "sru" else 1
            layer.kernel.assign(layer.kernel * (wanted_rms / found_rms) ** exponent)


def batches(dataset: Dataset, recipe: Train, random: np.random.Generator) -> Iterator[Batch]:
    """One epoch. The last batch is filled with images that do not count, so that one traced graph serves all."""
    order = random.permutation(len(dataset.train.labels))
    size = min(recipe.batch_size, len(order))
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        shares = (np.arange(size) < len(chosen)).astype(np.float32) / len(chosen)
        # Filled with other images, not with repeats, which would skew a batch norm.
        images, labels = dataset.train.take(np.concatenate([chosen, order[: size - len(chosen)]]))
        if recipe.jitter_px:
            images = _jittered(images, recipe.jitter_px, random)
        if recipe.flip:
            is_mirrored = random.random((size, 1, 1, 1)) < 0.5
            images = np.where(is_mirrored, images[:, :, ::-1], images)
        yield Batch(dataset.preprocessing.amplitudes(images), labels.astype(np.int64), shares)


def _jittered(images: np.ndarray, reach_px: int, random: np.random.Generator) -> np.ndarray:
    padded = np.pad(images, [(0, 0), (reach_px, reach_px), (reach_px, reach_px), (0, 0)], mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, images.shape[1:3], axis=(1, 2))
    rows, columns = random.integers(2 * reach_px + 1, size=(2, len(images)))
    return np.moveaxis(windows[np.arange(len(images)), rows, columns], 1, 3)


def make_optimizer(model: keras.Model, recipe: Train, total_steps: int) -> keras.Optimizer:
    """Built, so that its state can be saved or restored before the first step."""
    rate = recipe.learning_rate
    if recipe.schedule == "cosine":
        warm_up = int(WARM_UP_SHARE * total_steps)
        start = rate / (warm_up + 1)
        rate = keras.optimizers.schedules.CosineDecay(
            start, total_steps - warm_up, warmup_target=rate, warmup_steps=warm_up
        )
    kind = {"adadelta": keras.optimizers.Adadelta, "adam": keras.optimizers.Adam}[recipe.optimizer]
    optimizer = kind(rate, weight_decay=recipe.weight_decay or None)
    optimizer.exclude_from_weight_decay([weight for weight in model.trainable_variables if weight.name != "kernel"])
    optimizer.build(model.trainable_variables)
    return optimizer


def make_step(model: keras.Model, recipe: Train, optimizer: keras.Optimizer) -> Callable[..., Any]:
    """A function from a `Batch`'s parts to (loss, accuracy), that trains."""
    classes = model.output_shape[-1]

    @tf.function(autograph=False, jit_compile=False)  # XLA is slower here
    def step(images: Any, labels: Any, shares: Any) -> tuple[Any, Any]:
        with tf.GradientTape() as tape:
            probabilities = model(images, training=True)
            losses = keras.losses.categorical_crossentropy(
                tf.one_hot(labels, classes), probabilities, label_smoothing=recipe.label_smoothing
            )
            loss = tf.reduce_sum(losses * shares)
        gradients = tape.gradient(loss, model.trainable_variables)
        optimizer.apply(gradients, model.trainable_variables)
        # Max pooling and ReLU can hide a NaN from the loss, but not from the first kernel's gradient.
        loss = tf.where(tf.math.is_finite(tf.reduce_sum(gradients[0])), loss, math.nan)
        return loss, tf.reduce_sum(tf.cast(tf.argmax(probabilities, 1) == labels, tf.float32) * shares)

    return step
