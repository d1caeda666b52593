"""Layouts in which each pair of channel and filter has a frame of its own on the panel."""

import math
from abc import abstractmethod

from optexp.optics.geometry import size_text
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

    def require_buildable(self, input_is_signed: bool) -> None:
        super().require_buildable(input_is_signed)
        slm, (rows, columns) = self.optics.slm, self.geometry.grid
        if slm.resolution_px:
            largest = min(slm.resolution_px[0] // columns, slm.resolution_px[1] // rows)
            if slm.macro_pixel > largest:
                fix = f"set slm.macro_pixel={largest} or less" if largest else "lower the image size or the grid"
                raise BadInput(
                    f"the filter takes {size_text((columns * slm.macro_pixel, rows * slm.macro_pixel))} pixels, "
                    f"and does not fit on its {size_text(slm.resolution_px)} panel: {fix}"
                )

    def require_memory(self, batch: int) -> None:
        grid = self.geometry.grid
        parts = 1 if self.optics.is_hermitian else 2
        if not self.optics.is_plain_correlation:
            require_memory(
                2 * parts * math.prod(grid) * self.channels * self.filters,
                f"{self.channels}×{self.filters} filters on a {size_text(grid)} grid",
                "lower filters, the input's channels or the image size",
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
