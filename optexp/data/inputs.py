"""Any picture, as a trained network takes it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from optexp.data.dataset import Preprocessing
from optexp.data.picture import Picture
from optexp.data.pictures import open_picture
from optexp.data.resizing import resized
from optexp.data.scale import OTHER_SCALE_RATIO, OUTLIER_RATIO, find_scale
from optexp.optics.geometry import size_text
from optexp.support.errors import BadInput
from optexp.support.text import counted

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
BACKGROUND_MARGIN = 0.25  # of the full scale
DIM_SHARE = 1 / 8  # of the full scale


@dataclass(frozen=True)
class InputReader:
    """Prepares pictures as a run's own were, and says what that took."""

    preprocessing: Preprocessing
    background_range: tuple[float, float] | None = None  # of the training images
    full_scale: float | None = None  # of the pictures, if the user gives it
    invert: bool = False
    scale_was_chosen: bool = False  # by data.full_scale, so that the run's own pictures may be far above it

    def read(self, path: Path) -> tuple[np.ndarray, tuple[str, ...]]:
        """The network's input, and what was done to the picture or is amiss with it."""
        picture = open_picture(path)
        full_scale = self.full_scale or self._full_scale_of(picture.pixels)
        if picture.pixels.max() > OUTLIER_RATIO * full_scale and not self.preprocessing.clipped:
            picture = picture.changed(np.minimum(picture.pixels, np.float32(full_scale)), f"clipped at {full_scale:g}")
        picture = self._with_the_runs_channels(path, self._at_the_runs_size(picture))
        if full_scale != self.preprocessing.full_scale:
            rescaled = picture.pixels * (self.preprocessing.full_scale / full_scale)
            picture = picture.changed(rescaled, f"read with a full scale of {full_scale:g}")
        if self.invert:
            picture = picture._replace(pixels=np.maximum(self.preprocessing.full_scale - picture.pixels, 0))
        if self.preprocessing.encoding == "intensity" and picture.pixels.min() < 0:
            raise BadInput(f"{path} has negative pixels, but the run takes intensities")
        pixels = np.broadcast_to(picture.pixels, self.preprocessing.image_shape)
        return self.preprocessing.amplitudes(pixels), (*picture.changes, *self._warnings(pixels))

    def _full_scale_of(self, pixels: np.ndarray) -> float:
        """The run's, if the picture could be from the run's camera. Otherwise the picture's own."""
        own, trained = find_scale(pixels[None]).full_scale, self.preprocessing
        could_fit = self.scale_was_chosen or own < OTHER_SCALE_RATIO * trained.full_scale
        return trained.full_scale if pixels.dtype.name == trained.stored_type and could_fit else own

    def _at_the_runs_size(self, picture: Picture) -> Picture:
        found, wanted = picture.pixels.shape[:2], self.preprocessing.image_shape[:2]
        if found == wanted:
            return picture
        return picture.changed(resized(picture.pixels, wanted), f"resized from {size_text(found)}")

    def _with_the_runs_channels(self, path: Path, picture: Picture) -> Picture:
        found, wanted = picture.pixels.shape[2], self.preprocessing.image_shape[2]
        if found == wanted:
            return picture
        if (found, wanted, picture.pages) == (3, 1, 1):
            return picture.changed((picture.pixels @ LUMA)[..., None], "colour made grey")
        if (found, wanted) == (1, 3):
            return picture.changed(picture.pixels, "grey copied to 3 channels")
        in_pages = f" in {picture.pages} pages" if picture.pages > 1 else ""
        raise BadInput(f"{path} has {counted(found, 'channel')}{in_pages}, but the network takes {wanted}")

    def _warnings(self, pixels: np.ndarray) -> list[str]:
        peak = float(np.abs(self.preprocessing.shares_of_full_scale(pixels)).max())
        if peak < DIM_SHARE:
            return [f"it reaches only {peak:.0%} of the run's full scale: if it has a lower one, give --full-scale"]
        if not self.background_range:
            return []
        low, high = self.background_range[0] - BACKGROUND_MARGIN, self.background_range[1] + BACKGROUND_MARGIN
        background = float(self.preprocessing.backgrounds(pixels[None])[0])
        if low <= background <= high:
            return []
        this, trained = ("bright", "dark") if background > high else ("dark", "bright")
        warning = f"it is {this} where the training images are {trained}, so do not trust this"
        if low <= 1 - background <= high:
            return [f"{warning}: drop --invert" if self.invert else f"{warning}: invert it with --invert"]
        return [warning]
