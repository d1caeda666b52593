"""A layer's memory of how bright its light is."""

from typing import Any

from keras import ops

from optexp.numerics.arrays import Tensor, indicator
from optexp.optics import camera

MEMORY_BATCHES = 10
STATE_SHAPE = (3,)


class Exposure:
    """One pass's view of a state vector: full scale, the batches behind it, and whether light was signed.

    A pass is exposed by the batches before it, so an image never depends on the others in its batch.
    Until there has been a training batch, each image is exposed to its own peak.
    """

    def __init__(self, state: Any, learns: bool) -> None:
        self._state = state
        self._full_scale, self._batches, self._is_signed = ops.unstack(ops.stop_gradient(state * 1.0))
        self._learns, self._frames = learns, list[Tensor]()
        self._seen_signed = self._is_signed

    def full_scale(self, intensity: Tensor) -> Tensor:
        """For (row, column, map, batch) intensities."""
        if self._learns:
            self._frames.append(intensity)
        return ops.where(self._batches > 0, self._full_scale, _per_image_peak(intensity))

    def is_signed(self, field: Tensor) -> Tensor:
        has_negative = indicator(_per_image_peak(-field) > 0)
        self._seen_signed = ops.maximum(self._is_signed, ops.max(has_negative))
        return ops.where(self._batches > 0, self._is_signed, has_negative)

    def remember(self) -> None:
        """Fold this pass into the running average, if it learns. A dark batch says nothing about the exposure."""
        if not self._learns:
            return
        seen = camera.full_scale(self._frames)
        is_lit = indicator(seen > 0)
        batches = ops.minimum(self._batches + is_lit, MEMORY_BATCHES)
        full_scale = self._full_scale + is_lit * (seen - self._full_scale) / ops.maximum(batches, 1.0)
        self._state.assign(ops.stack([full_scale, batches, self._seen_signed]))


def _per_image_peak(values: Tensor) -> Tensor:
    return ops.max(values, axis=(0, 1, 2))
