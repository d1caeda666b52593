"""The training loop."""

import math
import statistics
import time
from collections.abc import Callable
from itertools import islice

import keras
import numpy as np

from optexp.data.dataset import Dataset
from optexp.experiment.checkpoint import Checkpoint, Position
from optexp.experiment.evaluation import Classifier, accuracy_name
from optexp.experiment.recipe import Batch, batches, make_optimizer, make_step
from optexp.experiment.schema import Config
from optexp.support.machine import Contention

UNTIMED_STEPS = 3  # they trace the graph and fill the allocator

Report = Callable[[int, dict[str, float]], None]  # gets the number of steps done, and metrics


class Diverged(ArithmeticError):
    """The network's numbers are no longer finite."""


class Training:
    """A training of `model` in place, from the checkpoint if that holds a state, and else from its present weights."""

    def __init__(
        self, model: keras.Model, config: Config, dataset: Dataset, report: Report, checkpoint: Checkpoint | None = None
    ) -> None:
        self._recipe, self._dataset, self._report, self._checkpoint = config.train, dataset, report, checkpoint
        optimizer = make_optimizer(model, self._recipe, self._recipe.count_steps(len(dataset.train.labels)))
        self._step = make_step(model, self._recipe, optimizer)
        self._classifier = Classifier(model, dataset.preprocessing, self._recipe.batch_size)
        self._accuracy_name = accuracy_name(model)
        self._variables = [*model.variables, *optimizer.variables]  # unlike `weights`, with the seed generators
        self._random = np.random.default_rng(config.seed)
        self._contention = Contention()
        restored = checkpoint.restore(self._variables) if checkpoint else None
        self.position = restored or Position(random_state=dict(self._random.bit_generator.state))

    def finish(self) -> dict[str, float]:
        """Do the epochs that are left, and return the last one's metrics."""
        position = self.position
        while True:
            self._finish_epoch()
            metrics = {"loss": position.loss, "train_accuracy": position.accuracy}
            if position.epoch == self._recipe.epochs:
                times_ms = position.step_times_ms
                return metrics | {
                    "step_time_ms": round(statistics.median(times_ms[UNTIMED_STEPS:] or times_ms[-1:]), 2)
                }
            metrics[self._accuracy_name] = self._classifier.accuracy(self._dataset.validation)
            self._report(position.steps_done, metrics)
            position.epoch += 1
            position.batches_done, position.loss, position.accuracy = 0, 0.0, 0.0
            position.random_state = dict(self._random.bit_generator.state)

    def _finish_epoch(self) -> None:
        # The batches that are done are drawn again and passed over, so that the rest are those of an unbroken epoch.
        self._random.bit_generator.state = self.position.random_state
        for batch in islice(batches(self._dataset, self._recipe, self._random), self.position.batches_done, None):
            self._learn(batch)
            if self._checkpoint and self._checkpoint.is_due:
                self._save()
        self._save()

    def _learn(self, batch: Batch) -> None:
        position, start = self.position, time.perf_counter()
        loss, accuracy = map(float, self._step(batch.amplitudes, batch.labels, batch.shares))
        position.step_times_ms.append(1e3 * (time.perf_counter() - start))
        if not math.isfinite(loss):
            raise Diverged(f"training diverged to NaN at step {position.steps_done}: lower train.learning_rate")
        share_of_epoch = int(np.count_nonzero(batch.shares)) / len(self._dataset.train.labels)
        position.loss += share_of_epoch * loss
        position.accuracy += share_of_epoch * accuracy
        position.batches_done += 1
        self._report(position.steps_done, {"step_loss": loss, "step_accuracy": accuracy})

    def _save(self) -> None:
        self.position.on_shared_cores |= self._contention.is_high()
        if self._checkpoint:
            self._checkpoint.save(self._variables, self.position)
