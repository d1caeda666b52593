"""The panel that shows a layer's input."""

from keras import ops

from optexp.numerics.arrays import Tensor, indicator, quantise, reciprocal, straight_through


def show_input(images: Tensor, bits: int, full_scale: Tensor, is_signed: Tensor) -> Tensor:
    """The input as an SLM shows it. `full_scale` is an intensity; zero stays zero."""
    peak = ops.sqrt(full_scale)
    steps = (2**bits - 1) - is_signed * 2 ** (bits - 1)
    clipped = ops.minimum(ops.maximum(images * reciprocal(peak), -is_signed), 1.0)
    shown = quantise(clipped, ops.maximum(steps, 1.0)) * (peak * indicator(steps > 0))
    return straight_through(shown, images)
