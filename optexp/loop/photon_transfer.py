"""A camera's gain and read noise, from its variance against its mean, as EMVA 1288 has it."""

import math
from typing import NamedTuple

import numpy as np

LINEAR_SHARE = 0.7  # of the range: nearer to saturation, the variance is clipped
ROUNDING_DN2 = 1 / 12
BINS = 32


class CameraNoise(NamedTuple):
    """A camera with no shot noise, which only a simulation has, has a gain of 0."""

    dn_per_e: float
    read_noise_e: float


def fit_camera(
    signals_dn: np.ndarray, variances_dn2: np.ndarray, dark_variance_dn2: float, range_dn: float
) -> CameraNoise:
    """From mean signals above the dark level, and their temporal variances."""
    is_linear = signals_dn <= LINEAR_SHARE * range_dn
    signals_dn, shot_dn2 = signals_dn[is_linear], variances_dn2[is_linear] - dark_variance_dn2
    dn_per_e = float(signals_dn @ shot_dn2 / (signals_dn @ signals_dn))
    if dn_per_e <= 0:
        return CameraNoise(0.0, 0.0)
    return CameraNoise(dn_per_e, math.sqrt(max(dark_variance_dn2 - ROUNDING_DN2, 0)) / dn_per_e)


def transfer_curve(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Signals and variances from two frames of one scene, with pixels of like brightness taken together."""
    second = second * (first.sum(dtype=float) / second.sum(dtype=float))  # the laser's own drift is not the camera's
    means, squares = (first + second).ravel() / 2, np.square(first - second).ravel() / 2
    bins = np.digitize(means, np.linspace(0, means.max(), BINS)[1:])
    counts = np.bincount(bins)
    is_full = counts >= min(200, counts.max())
    signals_dn, variances_dn2 = (np.bincount(bins, values)[is_full] / counts[is_full] for values in (means, squares))
    return signals_dn, variances_dn2
