"""The training loop."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from optexp.data.dataset import Dataset
from optexp.experiment.evaluation import Classifier
from optexp.experiment.schema import Config, Train
from optexp.experiment.tap import sample_batches, tap

WARM_UP_SHARE = 0.05  # of a cosine schedule
UNTIMED_STEPS = 3  # they trace the graph and fill the allocator

Report = Callable[[int, dict[str, float]], None]  # gets the number of steps done, and metrics


class Diverged(ArithmeticError):
    pass


def make_step(model: keras.Model, recipe: Train, total_steps: int) -> Callable[..., Any]:
    """A function from (images, labels, each image's share of the loss) to (loss, accuracy), that trains."""
    rate = recipe.learning_rate
    if recipe.schedule == "cosine":
        warm_up = int(WARM_UP_SHARE * total_steps)
        start = rate / (warm_up + 1)
        rate = keras.optimizers.schedules.CosineDecay(
            start, total_steps - warm_up, warmup_target=rate, warmup_steps=warm_up
        )
    kind = {"adadelta": keras.optimizers.Adadelta, "adam": keras.optimizers.Adam}[recipe.optimizer]
    optimizer = kind(rate)
    optimizer.build(model.trainable_variables)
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


def train(model: keras.Model, config: Config, dataset: Dataset, report: Report) -> dict[str, float]:
    """Train in place, and return the last epoch's metrics. The caller validates the final weights."""
    recipe = config.train
    if recipe.start_rms:
        _scale_start(model, config, dataset, recipe.start_rms)
    step = make_step(model, recipe, recipe.count_steps(len(dataset.train.labels)))
    classifier = Classifier(model, dataset.preprocessing, recipe.batch_size)
    random = np.random.default_rng(config.seed)
    times_ms: list[float] = []
    for epoch in range(1, recipe.epochs + 1):
        totals = np.zeros(2)
        for images, labels, shares in _batches(dataset, recipe, random):
            start = time.perf_counter()
            loss, accuracy = map(float, step(images, labels, shares))
            times_ms.append(1e3 * (time.perf_counter() - start))
            if not math.isfinite(loss):
                raise Diverged(f"training diverged to NaN at step {len(times_ms)}: lower train.learning_rate")
            totals += np.count_nonzero(shares) * np.array([loss, accuracy]) / len(dataset.train.labels)
            report(len(times_ms), {"step_loss": loss, "step_accuracy": accuracy})
        metrics = {"loss": float(totals[0]), "train_accuracy": float(totals[1])}
        if epoch < recipe.epochs:
            report(len(times_ms), metrics | {"val_accuracy": classifier.accuracy(dataset.validation)})
    return metrics | {"step_time_ms": statistics.median(times_ms[UNTIMED_STEPS:] or times_ms[-1:])}


def _scale_start(model: keras.Model, config: Config, dataset: Dataset, output_rms: float) -> None:
    """Scale each kernel to give this output. A panel that passes much DC would start far too bright."""
    (light,) = sample_batches(config, dataset, 1)
    for layer, inputs in tap(model, light):
        settings = config.layers.get(layer.name)
        if settings and (found_rms := float(tf.sqrt(tf.reduce_mean(tf.square(layer(inputs)))))):
            layer.kernel.assign(layer.kernel * (output_rms / found_rms) ** (0.5 if settings.activation == "sru" else 1))


def _batches(dataset: Dataset, recipe: Train, random: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
    """The last batch is filled with images that do not count, so that one traced graph serves every step."""
    order = random.permutation(len(dataset.train.labels))
    size = min(recipe.batch_size, len(order))
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        images, labels = dataset.train.take(np.resize(chosen, size))
        if recipe.jitter_px:
            images = _jittered(images, recipe.jitter_px, random)
        shares = (np.arange(size) < len(chosen)).astype(np.float32) / len(chosen)
        yield dataset.preprocessing.amplitudes(images), labels.astype(np.int64), shares


def _jittered(images: np.ndarray, reach_px: int, random: np.random.Generator) -> np.ndarray:
    padded = np.pad(images, [(0, 0), (reach_px, reach_px), (reach_px, reach_px), (0, 0)], mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, images.shape[1:3], axis=(1, 2))
    rows, columns = random.integers(2 * reach_px + 1, size=(2, len(images)))
    return np.moveaxis(windows[np.arange(len(images)), rows, columns], 1, 3)
