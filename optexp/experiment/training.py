"""The training loop."""

import math
import statistics
import time
from collections.abc import Callable

import keras
import numpy as np

from optexp.data.dataset import Dataset
from optexp.experiment.evaluation import Classifier
from optexp.experiment.recipe import batches, make_optimizer, make_step, scale_start
from optexp.experiment.schema import Config

UNTIMED_STEPS = 3  # they trace the graph and fill the allocator

Report = Callable[[int, dict[str, float]], None]  # gets the number of steps done, and metrics


class Diverged(ArithmeticError):
    pass


def train(model: keras.Model, config: Config, dataset: Dataset, report: Report) -> dict[str, float]:
    """Train in place, and return the last epoch's metrics. The caller validates the final weights."""
    recipe = config.train
    scale_start(model, config, dataset)
    step = make_step(model, recipe, make_optimizer(model, recipe, recipe.count_steps(len(dataset.train.labels))))
    classifier = Classifier(model, dataset.preprocessing, recipe.batch_size)
    random = np.random.default_rng(config.seed)
    times_ms: list[float] = []
    for epoch in range(1, recipe.epochs + 1):
        totals = np.zeros(2)
        for images, labels, shares in batches(dataset, recipe, random):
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
