"""Noise of about the size that a tiled layer's bench will add, cheap enough to train a plain convolution with.

Scatter adds a random kernel as wide as the input. Its output is as smooth as the input, and grows with the input's
whole power and with the light that the true kernel takes. So training learns kernels that get much from little light.
"""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor, constant, matmul_along, root
from optexp.numerics.draws import Draws
from optexp.optics.layouts import TiledLayout

EFFECTIVE_LIGHT_SHARE = 0.04  # less than a fit gives, for the references' share and the errors that are not scatter
NEIGHBOUR_CORRELATION = 0.6


def scattered_field(layout: TiledLayout, inputs: Tensor, kernel: Tensor, step: Draws) -> Tensor:
    """As (batch, row, column, filter). Like a device's errors, one pattern serves the whole batch."""
    pattern = step["scatter"].normal((*layout.geometry.output, layout.filters))
    for number, axis in enumerate(layout.geometry):
        correlations = NEIGHBOUR_CORRELATION ** np.abs(np.subtract.outer(axis.samples, axis.samples))
        pattern = matmul_along(number, constant(np.linalg.cholesky(correlations)), pattern)
    in_phase_share = layout.scattered_share / 2
    strength = math.sqrt(in_phase_share * layout.filters_per_frame / EFFECTIVE_LIGHT_SHARE) / layout.rig_period_px
    pattern = pattern * (strength * root(ops.sum(ops.square(kernel), axis=(0, 1, 2))))
    input_norms = root(ops.sum(ops.square(inputs), axis=(1, 2, 3)))
    return ops.reshape(ops.matmul(input_norms[:, None], ops.reshape(pattern, (1, -1))), (-1, *pattern.shape))
