"""Where samples fall on a rig's input panel and camera. A place is counted in samples from the optical axis."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from optexp.optics.settings import Rig


@dataclass(frozen=True)
class Raster:
    """A device, divided into samples from its first pixel on. Pairs are (x, y)."""

    resolution_px: tuple[int, int]
    sample_px: int
    used_px: int  # of a sample's side, in its middle
    axis_sample: tuple[int, int]

    @classmethod
    def of_input(cls, rig: Rig) -> Self:
        """The input panel."""
        across, down = (side // rig.input.sample_px for side in rig.input.resolution_px)
        return cls(rig.input.resolution_px, rig.input.sample_px, rig.input.sample_px, (across // 2, down // 2))

    @classmethod
    def of_camera(cls, rig: Rig) -> Self:
        """The camera. Its image is upside down, so an even row's spare sample lies on the other side."""
        across, down = (side // rig.camera_sample_px - 1 for side in rig.camera.resolution_px)
        return cls(rig.camera.resolution_px, rig.camera_sample_px, rig.camera.read_px, (across // 2, down // 2))

    @property
    def axis_px(self) -> list[float]:
        """Where the optical axis meets it, counted so that a pixel's middle is a whole number."""
        return [first + (self.used_px - 1) / 2 for first in self.corner_px(0, 0)]

    def corner_px(self, row: int, column: int) -> list[int]:
        """The first pixel that is used of this place."""
        return [int(self._first_px(0, column)), int(self._first_px(1, row))]

    def window_px(self, rows: np.ndarray, columns: np.ndarray) -> dict[str, list[int]]:
        """The first pixel that is used of each of these rows and columns."""
        return {"rows_px": self._first_px(1, rows).tolist(), "columns_px": self._first_px(0, columns).tolist()}

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """All of its rows and columns."""
        sides = zip(self.resolution_px, self.axis_sample, strict=True)
        columns, rows = (np.arange(side // self.sample_px) - axis for side, axis in sides)
        return rows, columns

    def frame(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        """A whole frame with these (row, column) values in their samples, and 0 elsewhere."""
        frame = np.zeros(self.resolution_px[::-1], values.dtype)
        tops, lefts = (rows + self.axis_sample[1]) * self.sample_px, (columns + self.axis_sample[0]) * self.sample_px
        for down, across in np.ndindex(self.sample_px, self.sample_px):
            frame[np.ix_(tops + down, lefts + across)] = values
        return frame

    def _first_px(self, axis: int, places: np.ndarray | int) -> np.ndarray:
        return np.add(places, self.axis_sample[axis]) * self.sample_px + (self.sample_px - self.used_px) // 2
