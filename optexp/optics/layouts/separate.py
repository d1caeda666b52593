"""Layouts in which each pair of channel and filter has a frame of its own on the panel."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np

from optexp.optics.geometry import Geometry, Size, size_text
from optexp.optics.layouts.layout import Layout
from optexp.support.errors import BadInput
from optexp.support.memory import require_memory


class SeparateLayout(Layout):
    """The filters take turns."""

    @property
    @abstractmethod
    def detections(self) -> int:
        """Camera frames for each filter."""

    @property
    def frames_per_image(self) -> int:
        return self.filters * self.detections

    @property
    def combined_channels(self) -> int:
        """How many beams meet on the detector. A passive combiner passes that share of their power."""
        return self.channels // self.detections

    @cached_property
    def geometry(self) -> Geometry:
        shape, grid = self.convolution, self.optics.grid
        if self.rig:
            grid = (round(self.rig_period_px), round(self.rig_period_px))
            if grid[0] < self._least_side_px:
                raise BadInput(
                    f"the rig gives a grid of {grid[0]} filter pixels, and the input and the kernel need "
                    f"{self._least_side_px}: {self._macro_pixel_fix()}"
                )
        return Geometry.of(self.image_size, shape.kernel_size, shape.strides, shape.padding, grid)

    @property
    def _least_side_px(self) -> int:
        return max(
            size + kernel - 1 for size, kernel in zip(self.image_size, self.convolution.kernel_size, strict=True)
        )

    def _macro_pixel_fix(self) -> str:
        largest = int(self.rig_period_px * self.optics.slm.macro_pixel / self._least_side_px)
        return f"set slm.macro_pixel={largest}" if largest else "lower data.image_size, or raise rig.f1_mm"

    @property
    def filter_grid(self) -> Size:
        return self.geometry.grid

    @property
    def input_samples(self) -> Size:
        return self.image_size

    def window(self, filter_number: int) -> tuple[np.ndarray, np.ndarray]:
        sides = zip(self.geometry, self.stop_places, strict=True)
        rows, columns = (-places[np.array(axis.samples)] for axis, places in sides)
        return rows, columns

    @property
    def camera_samples(self) -> Size:
        return self.image_size

    @property
    def input_frames(self) -> int:
        return self.detections

    def require_buildable(self, input_is_signed: bool) -> None:
        if self.rig and self.rig.input.binary and self.optics.slm.input_bits != 1:
            raise BadInput(
                "only a tiled layer can add up a binary panel's bit planes: set layout=tiled, or slm.input_bits=1"
            )
        super().require_buildable(input_is_signed)

    def require_memory(self, batch: int) -> None:
        grid = self.geometry.grid
        parts = 1 if self.optics.is_hermitian else 2
        if self.optics.pixels == "square":
            grid = max(grid, self.geometry.without_wrap().grid)
        if not self.optics.is_plain_correlation:
            require_memory(
                2 * parts * math.prod(grid) * self.channels * self.filters,
                f"{self.channels}×{self.filters} filters on a {size_text(grid)} grid",
                self._macro_pixel_fix() if self.rig else "lower filters, the input's channels or the image size",
            )
        maps = max(self.channels, parts * self.frames_per_image)
        require_memory(
            batch * maps * math.prod(grid),
            f"a batch of {batch} with {maps} maps of {size_text(grid)} each",
            "lower the batch size, filters or the image size",
        )


class CombinerLayout(SeparateLayout):
    """Each channel has an optical axis, and a combiner adds their fields."""

    detections = 1

    def extra_hardware(self, input_is_signed: bool) -> list[str]:
        needs = {
            f"a combiner, and an optical axis for each of the {self.channels} channels, with stable phases between "
            "them, for the coherent sum": self.channels > 1,
            f"a reference beam, to read the field ({self.optics.activation})": self.optics.reads_field,
            "a reference beam, set for each filter, for the additive bias": self.optics.bias == "additive",
        }
        return [need for need, applies in needs.items() if applies] + super().extra_hardware(input_is_signed)


class IntensityLayout(SeparateLayout):
    """The channels take turns on one axis too, and their camera frames are added electronically."""

    @property
    def detections(self) -> int:
        return self.channels
