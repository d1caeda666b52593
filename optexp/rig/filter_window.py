"""Where a layer's filter lies on the panel."""

from dataclasses import dataclass

import numpy as np

from optexp.experiment.schema import Stage
from optexp.optics.geometry import size_text
from optexp.optics.settings import SLM
from optexp.rig.depths import frame_bits
from optexp.rig.export_options import ExportOptions
from optexp.support.errors import BadInput


@dataclass(frozen=True)
class FilterWindow:
    """The panel pixels that show a layer's filter. Pairs are (x, y), as on a datasheet."""

    stage: Stage
    options: ExportOptions

    def __post_init__(self) -> None:
        corners = zip(self.corner_px, self.size_px, self.resolution_px, strict=True)
        if any(start < 0 or start + size > panel_size for start, size, panel_size in corners):
            raise BadInput(
                f"its filter takes {size_text(self.size_px)} panel pixels, and does not fit on a "
                f"{size_text(self.resolution_px)} panel about pixel {self.centre_px}: change --resolution or --centre"
            )
        if frame_bits(self.slm) > 8 and self.options.image_format == "bmp":
            raise BadInput(
                "its grey codes have more than the 8 bits of a grey BMP: use --format png, or csv for a Santec panel"
            )

    @property
    def slm(self) -> SLM:
        return self.stage.layer.slm

    @property
    def resolution_px(self) -> tuple[int, int]:
        assert self.slm.resolution_px
        return self.slm.resolution_px

    @property
    def centre_px(self) -> tuple[int, int]:
        return self.options.centre or (self.resolution_px[0] // 2, self.resolution_px[1] // 2)

    @property
    def size_px(self) -> tuple[int, ...]:
        return tuple(side * self.slm.macro_pixel for side in self.stage.layout.filter_grid[::-1])

    @property
    def flips(self) -> tuple[bool, bool]:
        return self.options.flip in ("horizontal", "both"), self.options.flip in ("vertical", "both")

    @property
    def axis_px(self) -> tuple[float, ...]:
        """The middle of the zero frequency's filter pixel, which is between two panel pixels if its side is even."""
        macro_pixel = self.slm.macro_pixel
        return tuple(centre - macro_pixel // 2 + (macro_pixel - 1) / 2 for centre in self.centre_px)

    @property
    def corner_px(self) -> tuple[int, ...]:
        macro_pixel = self.slm.macro_pixel
        sides = zip(self.centre_px, self.stage.layout.filter_grid[::-1], self.flips, strict=True)
        return tuple(at - (side - flipped) // 2 * macro_pixel - macro_pixel // 2 for at, side, flipped in sides)

    def within(self, frame: np.ndarray) -> np.ndarray:
        """A view of the filter's pixels in a whole frame, the way round that the light meets them."""
        (left, top), (width, height) = self.corner_px, self.size_px
        mirrored = tuple(axis for axis, is_flipped in zip((1, 0), self.flips, strict=True) if is_flipped)
        return np.flip(frame[top : top + height, left : left + width], mirrored)
