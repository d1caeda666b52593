"""The virtual rig's camera. Pairs are (x, y), and the image plane is counted in images of an input pixel."""

import cv2
import numpy as np
from scipy import signal

from optexp.loop.virtual.faults import Faults, rotation
from optexp.optics.settings import Rig
from optexp.rig.rasters import Raster

FULL_SCALES_PER_S = 500.0  # where the input panel's brightest passes a clear filter
PIXEL_TAPS = 9


class Camera:
    """With its place on the bench, and its noise."""

    def __init__(self, rig: Rig, faults: Faults, bits: int, seed: int) -> None:
        self._resolution_px, self._faults, self._top_dn = rig.camera.resolution_px, faults, 2**bits - 1
        self._random = np.random.default_rng(seed)
        magnification = rig.f2_mm * faults.f2_factor / (rig.f1_mm * faults.f1_factor)
        self._pixel_side = rig.camera.pitch_um / (rig.input.pitch_um * magnification)
        self.to_pixels = np.diag(faults.camera_flips) @ rotation(faults.camera_turn_rad) / self._pixel_side
        self.axis_px = np.add(Raster.of_camera(rig).axis_px, faults.camera_shift_px)

    @property
    def reach(self) -> np.ndarray:
        """How far from the axis it sees."""
        corners_px = np.array(list(np.ndindex(2, 2))) * self._resolution_px
        return np.abs(np.linalg.solve(self.to_pixels, (corners_px - self.axis_px).T)).max(axis=1)

    def on_pixels(self, image: np.ndarray, first_place: np.ndarray, points: int) -> np.ndarray:
        """The mean over each pixel, of an image with `points` to a unit."""
        frequencies = np.linspace(0, 0.5, 65)
        box = signal.firwin2(
            PIXEL_TAPS, frequencies, np.sinc(frequencies * self._pixel_side * points), fs=1, window=None
        )
        averaged = cv2.sepFilter2D(image, -1, box / box.sum(), box / box.sum())
        from_pixels = np.linalg.inv(self.to_pixels)
        to_image = points * np.column_stack([from_pixels, -from_pixels @ self.axis_px - first_place])
        seen = cv2.warpAffine(averaged, to_image, self._resolution_px, flags=cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP)
        return np.maximum(seen, 0, out=seen)

    def frame(self, intensity: np.ndarray, exposure_s: float) -> np.ndarray:
        """In counts. Beside the read noise, shot noise is as good as Gaussian."""
        faults = self._faults
        counts = intensity * np.float32(FULL_SCALES_PER_S * exposure_s * self._top_dn)
        if faults.full_well_e:
            dn_per_e = self._top_dn / faults.full_well_e
            sigma_dn = np.sqrt(counts * dn_per_e + (faults.read_noise_e * dn_per_e) ** 2)
            counts += sigma_dn * self._random.standard_normal(counts.shape, np.float32)
        return np.clip(counts + (faults.dark_dn + 0.5), 0, self._top_dn).astype(np.uint16)
