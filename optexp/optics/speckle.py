"""Light scattered into a random field."""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor, constant, matmul_along, root
from optexp.numerics.draws import Draws
from optexp.optics.light import Light
from optexp.optics.settings import Noise


def speckled(light: Light, noise: Noise, draws: Draws) -> Light:
    """Scatter a share of each (row, column, filter, batch) map's power."""
    sigma = root(ops.mean(light.intensity(), axis=(0, 1)) * (noise.speckle / 2))
    scattered = draws.quick_pair(ops.shape(light.field.re))
    if noise.speckle_grain_px:
        scattered = scattered.map(lambda part: _grainy(part, noise.speckle_grain_px))
    direct = light.scaled(math.sqrt(1 - noise.speckle))
    return direct._replace(field=direct.field.plus(scattered.scaled(sigma)))


def _grainy(white: Tensor, grain_px: float) -> Tensor:
    """Keep the variance, and make the intensity's autocorrelation `grain_px` wide at half height."""
    for axis in (0, 1):
        places = np.arange(white.shape[axis])
        lags = np.subtract.outer(places, places)
        values, vectors = np.linalg.eigh(0.5 ** (2 * (lags / grain_px) ** 2))
        white = matmul_along(axis, constant(vectors * np.sqrt(values.clip(0)) @ vectors.T), white)
    return white
