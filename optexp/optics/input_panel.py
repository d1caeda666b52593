"""The panel that shows a layer's input."""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor, constant, indicator, quantise, reciprocal, straight_through
from optexp.numerics.draws import Draws
from optexp.optics.geometry import Size


def show_input(images: Tensor, bits: int, full_scale: Tensor, is_signed: Tensor, leak: float) -> Tensor:
    """The input as an SLM shows it. `full_scale` is an intensity; zero shows as `leak` of its field."""
    peak = ops.sqrt(full_scale)
    steps = (2**bits - 1) - is_signed * 2 ** (bits - 1)
    clipped = ops.minimum(ops.maximum(images * reciprocal(peak), -is_signed), 1.0)
    shown = quantise(clipped, ops.maximum(steps, 1.0)) * (peak * indicator(steps > 0))
    if leak:
        shown = shown * (1 - leak) + leak * peak
    return straight_through(shown, images)


def beam_profile(size: Size, falloff: float, device: Draws) -> Tensor:
    """A Gaussian beam's field over the input, as (row, column). Its peak lies anywhere in the middle half."""
    centre = device["beam"].uniform((2,)) - 0.5
    rows, columns = (constant((2 * np.arange(side) + 1 - side) / max(size)) for side in size)
    radius_squared = ops.square(rows - centre[0])[:, None] + ops.square(columns - centre[1])
    return ops.exp(math.log(1 - falloff) * radius_squared)
