"""Light scattered into a random field."""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant, matmul_along, root
from optexp.numerics.draws import Draws
from optexp.optics.settings import Noise


def speckled(field: Complex, noise: Noise, draws: Draws) -> Complex:
    """Scatter a share of each (row, column, filter, batch) map's power."""
    sigma = root(ops.mean(field.power(), axis=(0, 1)) * (noise.speckle / 2))
    scattered = draws.normal_pair(ops.shape(field.re))
    if noise.speckle_grain_px:
        scattered = scattered.map(lambda part: _grainy(part, noise.speckle_grain_px))
    scattered, direct = scattered.scaled(sigma), field.scaled(math.sqrt(1 - noise.speckle))
    return Complex(direct.re + scattered.re, scattered.im if direct.im is None else direct.im + scattered.im)


def _grainy(white: Tensor, grain_px: float) -> Tensor:
    """Keep the variance, and make the intensity's autocorrelation `grain_px` wide at half height."""
    for axis in (0, 1):
        places = np.arange(white.shape[axis])
        lags = np.subtract.outer(places, places)
        values, vectors = np.linalg.eigh(0.5 ** (2 * (lags / grain_px) ** 2))
        white = matmul_along(axis, constant(vectors * np.sqrt(values.clip(0)) @ vectors.T), white)
    return white
