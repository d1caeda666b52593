"""What a change of hardware costs, measured against the run's own hardware on the same devices and images."""

import gc
import math
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np

from optexp.analysis.sampling import Estimate, Sample, error_of_mean, margins
from optexp.experiment.evaluation import Classifier
from optexp.experiment.schema import Config
from optexp.runs.loaded import LoadedRun

FIRST_DEVICE = 2000  # past any that `evaluate` uses, so that it can check the budget on fresh ones
IMAGES_STEP, ENOUGH_IMAGES = 128, 512  # for each device
IMAGES_SCALE = 8  # gives a trial on 20 devices an error of about a fifth of the allowed drop
ERRORS_TO_PASS, ERRORS_TO_FAIL = 2, 0.5  # how clear a trial must be to stop early
LEAST_DEVICES_TO_FAIL = 3  # passing may take more, so as to meet a rare bad one


class Effort(NamedTuple):
    """How much a budget may spend."""

    devices: int  # the most that a level is tried on
    least_devices: int = 5  # that a level must pass on
    least_images: int = IMAGES_STEP  # for each device
    untried_rungs: int = 0  # that may be left between a limit and the first level that costs too much
    tries_less_noise: bool = True


def has_tiled_layer(config: Config) -> bool:
    """Whether any layer runs on fitted holograms."""
    return any(layer.is_tiled for layer in config.layers.values())


def effort_for(config: Config, devices: int | None) -> Effort:
    """A tiled layer takes seconds for each level and each device, and its images are cheap beside that."""
    if has_tiled_layer(config):
        return Effort(devices or 5, least_devices=3, least_images=384, untried_rungs=1, tries_less_noise=False)
    return Effort(devices or 20)


class Trials:
    """`accuracy` is that of the run's own hardware. Several threads may ask for drops at once."""

    def __init__(self, run: LoadedRun, allowed_drop: float, effort: Effort) -> None:
        self.allowed_drop, self.effort = allowed_drop, effort
        self._run, self._validation, self._is_closed = run, run.dataset.validation, False
        classifier, labels = run.classifier(), self._validation.labels
        probabilities, self.accuracy = self._survey(classifier, effort.devices)
        self._sample = Sample(margins(probabilities, labels), effort.devices, self._images_per_device())
        self._is_right = probabilities.argmax(axis=1) == labels
        if run.config.is_noisy:
            self._own_results = list(self._results(classifier))
        else:
            self._own_results = list(self._is_right[self._sample.shares])

    def _survey(self, classifier: Classifier, devices: int) -> tuple[np.ndarray, Estimate]:
        """Every image's probabilities on one of the devices, and the accuracy."""
        images, labels = self._validation
        if not self._run.config.is_noisy:
            probabilities = classifier.probabilities(images)
            accuracy = float(np.mean(probabilities.argmax(axis=1) == labels))
            return probabilities, Estimate(accuracy, error=0.0, devices=1, images=len(labels))
        each = min(max(math.ceil(len(labels) / devices), ENOUGH_IMAGES), len(labels))
        shares = np.resize(np.random.default_rng(0).permutation(len(labels)), (devices, each))
        seen = np.stack([classifier.probabilities(images[share], FIRST_DEVICE + n) for n, share in enumerate(shares)])
        probabilities = np.empty((len(labels), seen.shape[2]))
        probabilities[shares] = seen
        accuracies = np.mean(seen.argmax(axis=2) == labels[shares], axis=1)
        return probabilities, Estimate(float(accuracies.mean()), error_of_mean(accuracies), devices, shares.size)

    def _images_per_device(self) -> int:
        """A weaker network has more close calls, and a smaller drop takes more images to see."""
        wanted = IMAGES_SCALE * math.sqrt(1 - self.accuracy.value) / self.allowed_drop
        most = max(len(self._validation.labels) / self.effort.devices, ENOUGH_IMAGES)
        return max(IMAGES_STEP * round(min(wanted, most) / IMAGES_STEP), self.effort.least_images)

    def drop(self, config: Config) -> Estimate:
        """What this hardware costs: on device after device, until it is clearly allowed or clearly not."""
        if has_tiled_layer(config):
            gc.collect()  # an earlier trial's network holds its holograms' large constants, in reference cycles
        classifier = self._run.with_layers(config.layers).classifier()
        is_noisy = config.is_noisy or self._run.config.is_noisy
        if not is_noisy and len(self._validation.labels) <= self._sample.shares.size:
            return self._exact_drop(classifier)
        losses = []
        for own, changed in zip(self._own_results, self._results(classifier), strict=True):
            losses.append(own.astype(int) - changed)
            if len(losses) >= LEAST_DEVICES_TO_FAIL and self._is_clear(self._sample.estimate(np.array(losses))):
                break
        return self._sample.estimate(np.array(losses))

    def _exact_drop(self, classifier: Classifier) -> Estimate:
        images, labels = self._validation
        is_right = self._answers(classifier, images, FIRST_DEVICE) == labels
        return Estimate(float(np.mean(self._is_right.astype(int) - is_right)), error=0.0, devices=1, images=len(labels))

    def close(self) -> None:
        """End the trials that other threads are in, so that Ctrl-C need not wait for them."""
        self._is_closed = True

    def allows(self, drop: Estimate) -> bool:
        """Whether this cost, plus its error, is within the allowed drop."""
        return drop.value + drop.error <= self.allowed_drop

    def _is_clear(self, drop: Estimate) -> bool:
        excess = drop.value - self.allowed_drop
        passes = drop.devices >= self.effort.least_devices and excess < -ERRORS_TO_PASS * drop.error
        return passes or excess > ERRORS_TO_FAIL * drop.error

    def _results(self, classifier: Classifier) -> Iterator[np.ndarray]:
        """Whether each image of a device's share is right; one device at a time, so that the caller may stop."""
        images, labels = self._validation
        for number, share in enumerate(self._sample.shares):
            answers = self._answers(classifier, images[share.ravel()], FIRST_DEVICE + number)
            yield answers.reshape(share.shape) == labels[share]

    def _answers(self, classifier: Classifier, images: np.ndarray, device: int) -> np.ndarray:
        if self._is_closed:
            raise CancelledError
        return classifier.probabilities(images, device).argmax(axis=1)
