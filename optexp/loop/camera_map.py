"""Where each sample falls on a real camera, and reading a frame there."""

from dataclasses import dataclass

import cv2
import numpy as np

from optexp.optics.settings import Rig

PLACES_PER_ROW = 1024  # OpenCV takes at most 32,767 a side


@dataclass(frozen=True)
class CameraMap:
    """Pairs are (x, y). A place is counted in samples from the optical axis."""

    matrix: np.ndarray  # from [column, row, 1] to the pixel
    read_px: int

    @property
    def linear(self) -> np.ndarray:
        return self.matrix[:, :2]

    @property
    def axis_px(self) -> np.ndarray:
        return self.matrix[:, 2]

    @property
    def sample_px(self) -> float:
        """Pixels along a sample's side."""
        return float(np.sqrt(abs(np.linalg.det(self.linear))))

    def pixels(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """As (x or y, ...), for places that broadcast."""
        return np.stack([across * columns + down * rows + axis for across, down, axis in self.matrix])

    def place(self, pixel: np.ndarray) -> np.ndarray:
        """The inverse of `pixels`."""
        return np.linalg.solve(self.linear, pixel - self.axis_px)

    def sees(self, rows: np.ndarray, columns: np.ndarray, rig: Rig) -> bool:
        """Whether all these places are on the camera."""
        pixels = self.pixels(rows, columns).reshape(2, -1).T
        return bool((pixels > -0.5).all() and (pixels < np.subtract(rig.camera.resolution_px, 0.5)).all())

    def read(self, frame: np.ndarray, rows: np.ndarray, columns: np.ndarray, is_rough: bool = False) -> np.ndarray:
        """The mean of the pixels that would be read, were they centred on each place."""
        pixels = self.pixels(rows, columns).astype(np.float32)
        count = pixels[0].size
        across, down = (np.resize(each, (-(-count // PLACES_PER_ROW), PLACES_PER_ROW)) for each in pixels)
        offsets = np.arange(self.read_px, dtype=np.float32) - (self.read_px - 1) / 2
        method = cv2.INTER_LINEAR if is_rough else cv2.INTER_LANCZOS4
        values = [cv2.remap(frame, across + right, down + lower, method) for right in offsets for lower in offsets]
        return np.mean(values, axis=0).ravel()[:count].reshape(pixels.shape[1:])
