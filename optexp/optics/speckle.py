"""Light scattered into a random field."""

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, Tensors, constant, fused_with_gradient, matmul_along, root
from optexp.numerics.draws import Draws
from optexp.optics.light import Light
from optexp.optics.settings import Noise


def speckled(light: Light, noise: Noise, draws: Draws) -> Light:
    """Scatter a share of each (row, column, filter, batch) map's power."""
    scattered = draws.quick_pair(ops.shape(light.field.re))
    if noise.speckle_grain_px:
        scattered = scattered.map(lambda part: _grainy(part, noise.speckle_grain_px))
    varying = light.varying_power
    mean_varying = constant(0.0) if varying is None else ops.mean(varying, axis=(0, 1))
    field = _with_scatter(
        [light.field.re, light.field.imag, mean_varying], [constant(noise.speckle), scattered.re, scattered.im]
    )
    return Light(Complex(*field), None if varying is None else varying * (1 - noise.speckle))


@fused_with_gradient
def _with_scatter(light: Tensors, noise: Tensors) -> Tensors:
    (re, im, mean_varying_power), (share, scattered_re, scattered_im) = light, noise
    mean_power = ops.mean(Complex(re, im).power(), axis=(0, 1)) + mean_varying_power
    direct, sigma = ops.sqrt(1 - share), root(mean_power * (share / 2))
    return [direct * re + sigma * scattered_re, direct * im + sigma * scattered_im]


def _grainy(white: Tensor, grain_px: float) -> Tensor:
    """Keep the variance, and make the intensity's autocorrelation `grain_px` wide at half height."""
    for axis in (0, 1):
        places = np.arange(white.shape[axis])
        lags = np.subtract.outer(places, places)
        values, vectors = np.linalg.eigh(0.5 ** (2 * (lags / grain_px) ** 2))
        white = matmul_along(axis, constant(vectors * np.sqrt(values.clip(0)) @ vectors.T), white)
    return white
