"""Which validation images each device sees, and the estimate of a drop in accuracy from them.

A small drop comes from the images that the network only just gets right or wrong. So the images are ranked by how
close a call they are, and a device sees equally many from each of a few bands, of which the closest is the narrowest.
Weighting each band by its size makes the estimate unbiased, whichever images do change.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

BAND_EDGES = (1 / 16, 3 / 16, 7 / 16)  # as shares of the ranking


class Estimate(NamedTuple):
    """A measured value, with its standard error and what it rests on."""

    value: float
    error: float
    devices: int
    images: int


def margins(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How far each image is from changing between right and wrong, as a difference of logits."""
    logits = np.log(np.maximum(probabilities, np.finfo(np.float32).tiny))
    is_label = np.arange(logits.shape[1]) == labels[:, None]
    return np.abs(logits[is_label] - np.where(is_label, -np.inf, logits).max(axis=1))


def error_of_mean(values: np.ndarray) -> float:
    """The standard error, widened by Student's t so that twice it holds the truth 95% of the time."""
    widening = special.stdtrit(len(values) - 1, special.ndtr(2)) / 2
    return float(widening * np.std(values, ddof=1) / math.sqrt(len(values)))


class Sample:
    """`shares` holds the images' numbers, as (device, band, image). None repeats until its band is used up."""

    def __init__(self, image_margins: np.ndarray, devices: int, images_per_device: int) -> None:
        count, random = len(image_margins), np.random.default_rng(0)
        ranking = np.argsort(image_margins, kind="stable")
        bands = [np.sort(band) for band in np.split(ranking, [round(edge * count) for edge in BAND_EDGES]) if len(band)]
        shape = (devices, math.ceil(images_per_device / len(bands)))
        self.shares = np.stack([np.resize(random.permutation(band), shape) for band in bands], axis=1)
        self._weights = np.array([len(band) / count for band in bands])

    def estimate(self, losses: np.ndarray) -> Estimate:
        """The drop on all images, from the first devices' shares: 1 where an image was lost, −1 where one was won."""
        devices, _, per_band = losses.shape
        drops = losses.mean(axis=2) @ self._weights
        from_images = math.sqrt(losses.var(axis=(0, 2)) @ self._weights**2 / (devices * per_band))
        unseen = 1 / losses.size  # that no image changed does not show that none would
        error = math.hypot(max(error_of_mean(drops), from_images), unseen)
        return Estimate(float(drops.mean()), error, devices, losses.size)
