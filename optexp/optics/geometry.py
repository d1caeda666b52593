"""Sizes: the input, the kernel, the SLM's grid and the detector pixels that are read."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from optexp.support.errors import BadInput

Size = tuple[int, int]
LAG_MARGIN = 1  # the field's slope at the last place that is read depends on the next lags too


@dataclass(frozen=True)
class Axis:
    """Rows or columns: the lengths of the input, the kernel and the grid, and the places that are read."""

    size: int
    kernel: int
    grid: int
    samples: range

    @property
    def centre(self) -> int:
        return (self.kernel - 1) // 2

    @property
    def half(self) -> int:
        """How many frequencies describe a real signal."""
        return self.grid // 2 + 1

    @property
    def lags(self) -> range:
        """Every distance from an input sample to a place that is read."""
        return range(self.samples[0] - (self.size - 1), self.samples[-1] + 1)

    def lag_counts(self) -> np.ndarray:
        """How many pairs of an input sample and a place that is read lie at each of those distances."""
        return np.bincount(np.subtract.outer(np.array(self.samples), np.arange(self.size)).ravel() - self.lags[0])


class Geometry(NamedTuple):
    """A convolution's sizes along both axes."""

    rows: Axis
    columns: Axis

    @classmethod
    def of(cls, image: Size, kernel: Size, strides: Size, padding: str, grid: Size | None) -> Self:
        least = (image[0] + kernel[0] - 1, image[1] + kernel[1] - 1)
        if padding == "valid" and (kernel[0] > image[0] or kernel[1] > image[1]):
            raise BadInput(
                f"the {size_text(kernel)} kernel is larger than its {size_text(image)} input: "
                "lower kernel_size, or use padding=same"
            )
        if grid and (grid[0] < least[0] or grid[1] < least[1]):
            raise BadInput(
                f"grid {size_text(grid)} is too small: a {size_text(image)} input "
                f"and a {size_text(kernel)} kernel need {size_text(least)}"
            )
        axes = zip(image, kernel, grid or least, strides, strict=True)
        return cls(*(Axis(n, k, p, _samples(n, k, stride, padding)) for n, k, p, stride in axes))

    def without_wrap(self) -> Self:
        """On a grid where no two lags meet. It is odd, so that no frequency is its own mirror image."""
        return type(self)(*(replace(axis, grid=(len(axis.lags) + 2 * LAG_MARGIN) | 1) for axis in self))

    @property
    def grid(self) -> Size:
        return self.rows.grid, self.columns.grid

    @property
    def output(self) -> Size:
        return len(self.rows.samples), len(self.columns.samples)


def _samples(size: int, kernel: int, stride: int, padding: str) -> range:
    """Where Conv2D centres its kernel."""
    centre = (kernel - 1) // 2
    if padding == "valid":
        return range(centre, centre + size - kernel + 1, stride)
    span = (size - 1) // stride * stride
    first = centre - max(span + kernel - size, 0) // 2
    return range(first, first + span + 1, stride)


def places_from_axis(size: Size) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a patch, counted from the optical axis, which goes through its middle."""
    rows, columns = (np.arange(side) - side // 2 for side in size)
    return rows, columns


def from_centre_px(grid: int) -> np.ndarray:
    """The place of each filter pixel. Zero frequency comes first."""
    return np.fft.fftfreq(grid, 1 / grid)


def size_text(size: tuple[int, ...]) -> str:
    """As in 28×28."""
    return "×".join(map(str, size))
