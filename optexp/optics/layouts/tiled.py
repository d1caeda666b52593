"""The layout in which one hologram does many filters on all channels, along one optical axis."""

import math
from dataclasses import replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from optexp.optics.geometry import Geometry, Size, size_text
from optexp.optics.layouts.layout import Layout
from optexp.optics.layouts.tiling import Tiling, best_tiling
from optexp.optics.settings import Rig
from optexp.support.errors import BadInput
from optexp.support.memory import require_memory

DRIVE_RMS_RAD = 2 * math.pi / math.sqrt(12)  # of a hologram's phases, which are evenly spread


class TiledLayout(Layout):
    """The input panel shows the channels as tiles, and evenly lit reference tiles in the places that are left.

    Tiles are numbered with the channels first. Filter f is in frame f // filters_per_frame. Pairs are (row, column).
    """

    rig: Rig

    @cached_property
    def geometry(self) -> Geometry:
        """Of one channel's convolution. The hologram's own size is `filter_grid`."""
        shape = self.convolution
        geometry = Geometry.of(self.image_size, shape.kernel_size, shape.strides, shape.padding, None)
        if not self.rig:
            raise BadInput("layout=tiled needs a rig: pick one, as in rig=example")
        return geometry

    @property
    def filter_grid(self) -> Size:
        return round(self.rig_period_px), round(self.rig_period_px)

    @cached_property
    def tiling(self) -> Tiling:
        width_px, height_px = self.rig.input.resolution_px
        room = (height_px // self.rig.input.sample_px, width_px // self.rig.input.sample_px)
        fill = self.optics.hologram.fill
        if tiling := self._tiling(self.rig_period_px, fill, room):
            return tiling
        raise BadInput(
            f"{self.channels} tiles of {size_text(self.image_size)} and a window for them do not fit on the rig "
            f"(P = {self.rig_period_px:.1f}): {self._remedy(room)}"
        )

    def _tiling(self, period: float, fill: float, room: Size) -> Tiling | None:
        least_references = math.ceil(math.sqrt(self.channels) / 2)  # more of them need less of the hologram's light
        is_mirrored = not self.optics.slm.has_phase_response
        return best_tiling(
            self.geometry, self.channels + least_references, self.filters, period, fill, room, is_mirrored
        )

    def _remedy(self, room: Size) -> str:
        period, fill, fewer = self.rig_period_px, self.optics.hologram.fill, "lower the image size or the channels"
        if self._tiling(period, 0.8, room):
            least = next(step / 20 for step in range(1, 17) if self._tiling(period, step / 20, room))
            return f"set hologram.fill={least:g}"
        for tenths in range(11, 200):
            if self._tiling(period * tenths / 10, fill, room):
                f1_mm, f2_mm = self.rig.f1_mm * tenths / 10, self.rig.f2_mm * tenths / 10
                side_px = math.ceil(period * tenths / 10) * self.optics.slm.macro_pixel
                return (
                    f"{fewer}, or set rig.f1_mm={f1_mm:g} rig.f2_mm={f2_mm:g}, with a panel of {side_px} pixels a side"
                )
        return f"{fewer}, or raise rig.input.resolution_px"

    @property
    def tiles(self) -> int:
        return math.prod(self.tiling.tiles)

    @property
    def reference_tiles(self) -> int:
        return self.tiles - self.channels

    @cached_property
    def tile_corners(self) -> np.ndarray:
        """(tile, 2): each tile's first sample, from the optical axis. The references take the middle."""
        corners = self.tiling.corners
        by_distance = np.argsort(np.square(corners - corners.mean(axis=0)).sum(axis=1), kind="stable")
        references, channels = np.split(by_distance, [self.reference_tiles])
        return corners[np.concatenate([np.sort(channels), np.sort(references)])]

    @property
    def corners_in_stop(self) -> np.ndarray:
        """Likewise, from the field stop's first sample."""
        return self.tile_corners - self.tile_corners.min(axis=0)

    @property
    def filters_per_frame(self) -> int:
        return len(self.tiling.blocks)

    @property
    def holograms(self) -> int:
        return math.ceil(self.filters / self.filters_per_frame)

    def filters_in(self, hologram: int) -> range:
        return range(self.filters)[hologram * self.filters_per_frame :][: self.filters_per_frame]

    @property
    def kernel_lags(self) -> np.ndarray:
        """(filter of a frame, tile, 2): where the impulse response holds each kernel's centre."""
        return self.tiling.origins[:, None] - self.tile_corners

    def window(self, filter_number: int) -> tuple[np.ndarray, np.ndarray]:
        row, column = self.tiling.origins[filter_number % self.filters_per_frame]
        return -(row + np.array(self.geometry.rows.samples)), -(column + np.array(self.geometry.columns.samples))

    @cached_property
    def tile_geometry(self) -> Geometry:
        """What is computed on: a tile with the gap after it, which leaks too, on a grid that holds all its lags."""
        axes = (replace(axis, size=pitch) for axis, pitch in zip(self.geometry, self.tiling.pitch, strict=True))
        return Geometry(*axes).without_wrap()

    @property
    def fill(self) -> float:
        """The share of the output plane that one frame's blocks take."""
        return self.filters_per_frame * math.prod(self.input_samples) / self.rig_period_px**2

    @property
    def input_samples(self) -> Size:
        rows, columns = self.tiling.span
        return int(rows), int(columns)

    @property
    def camera_samples(self) -> Size:
        windows = [self.window(number) for number in range(self.filters_per_frame)]
        rows, columns = (2 * int(np.abs(places).max()) + 1 for places in zip(*windows, strict=True))
        return rows, columns

    @property
    def input_frames(self) -> int:
        """A binary panel shows each bit as a plane of its own."""
        return (self.optics.slm.input_bits or 1) if self.rig.input.binary else 1

    @property
    def frame_weights(self) -> list[float]:
        """Each input frame's share in the sum of their read-outs."""
        return [2**bit / (2**self.input_frames - 1) for bit in range(self.input_frames)]

    @property
    def intensity_window(self) -> float:
        """Bit planes are so rough that the field's slopes count beside the reference too."""
        is_rough = self.rig.input.binary and self.optics.pixels == "square"
        return self.camera_share if is_rough else super().intensity_window

    @property
    def frames_per_image(self) -> int:
        return self.holograms * self.input_frames

    @property
    def scattered_share(self) -> float:
        """About how much of a hologram's power the bench's errors throw evenly over the output plane."""
        noise, slm = self.optics.noise, self.optics.slm
        share = noise.speckle + noise.phase_error_rad**2 + noise.amplitude_error**2 + noise.flicker_rad**2
        share += (noise.phase_gain_error * DRIVE_RMS_RAD) ** 2
        if noise.crosstalk_error:  # each of four neighbours' weights changes, and the pixel's own by their sum
            edge_sigmas = slm.macro_pixel / (2 * slm.crosstalk_px)
            weight_change = noise.crosstalk_error * edge_sigmas * NormalDist().pdf(edge_sigmas)
            share += (4 + 4**2) * (weight_change * DRIVE_RMS_RAD) ** 2
        return float(share)

    def summary(self) -> str:
        return (
            f"{size_text(self.tiling.tiles)} tiles ({self.reference_tiles} of them references) behind a field stop of "
            f"{size_text(self.input_samples)} samples, P={self.rig_period_px:.1f} in an aperture of "
            f"{self.rig.period_mm:.3g} mm, holograms: {self.holograms} "
            f"of {self.filters_per_frame} filters, fill {self.fill:.2f}"
        )

    def require_buildable(self, input_is_signed: bool) -> None:
        if self.input_frames > 1 and not self.optics.reads_field:
            raise BadInput(
                "bit planes add up only in a linear read-out: use activation real or relu, or slm.input_bits=1"
            )
        super().require_buildable(input_is_signed)

    def require_memory(self, batch: int) -> None:
        pixels, grid = math.prod(self.tile_geometry.grid), size_text(self.tile_geometry.grid)
        remedy = "lower filters, the input's channels or the image size"
        require_memory(
            4 * pixels * self.tiles * self.filters, f"{self.tiles}×{self.filters} responses of {grid}", remedy
        )
        require_memory(2 * batch * pixels * max(self.tiles, self.filters), f"a batch of {batch} on {grid}", remedy)
