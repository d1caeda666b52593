"""The full scale: the stored value that becomes 1."""

import math
from typing import NamedTuple

import numpy as np

from optexp.support.text import counted

OTHER_SCALE_RATIO = 4  # images whose peaks differ by more are taken to be on different scales
OUTLIER_RATIO = 3  # a peak this far above the ordinary ones may be a hot pixel
STRAY_IMAGE_RATIO = 8  # a whole image this far above would leave the others too dark to learn from
HOT_SHARE = 0.01  # hot pixels are at most this share of an image
STUCK_SHARE_OF_PEAK = 1 / 16
ORDINARY_QUANTILE = 0.9


class Scale(NamedTuple):
    """A full scale, and what lies far above it."""

    full_scale: float
    has_hot_pixels: bool = False
    objection: str | None = None


def top_of_type(dtype: np.dtype) -> float:
    """The largest value of a type of whole numbers, and 1 for any other."""
    return float(np.iinfo(dtype).max) if dtype.kind in "ui" else 1.0


def scale_holding(peak: float, dtype: np.dtype) -> float:
    """255 for 8 bits and 1 for floats, if `peak` is near that. Otherwise the top of the bit depth in use."""
    usual = 255.0 if dtype == np.uint8 else 1.0
    if peak == 0 or usual / OTHER_SCALE_RATIO <= peak <= usual * (1 + 1e-6):
        return usual
    if peak < 1:
        return 2.0 ** math.ceil(math.log2(peak))
    return float(2 ** math.ceil(peak).bit_length() - 1)


def find_scale(images: np.ndarray) -> Scale:
    """The scale that holds these images, apart from any hot pixels."""
    values = images.reshape(len(images), -1)
    brightness = np.abs(values, dtype=np.float32) if values.min() < 0 else values
    peak = float(brightness.max())
    few_pixels = max(HOT_SHARE * brightness.shape[1], images.shape[3])  # counting each channel
    ordinary_peak = _ordinary_peak(brightness, peak, few_pixels)
    if ordinary_peak == 0 or peak <= OUTLIER_RATIO * ordinary_peak:
        return Scale(scale_holding(peak, images.dtype))
    ordinary_scale = scale_holding(ordinary_peak, images.dtype)
    pixels_above = (brightness > ordinary_scale).sum(axis=1)
    if pixels_above.max() <= few_pixels:
        return Scale(ordinary_scale, has_hot_pixels=bool(pixels_above.any()))
    objection = None
    if peak > STRAY_IMAGE_RATIO * ordinary_peak:
        brighter = counted(int(np.count_nonzero(pixels_above)), "image")
        objection = (
            f"the training images stay within {ordinary_peak:g}, except for {brighter} "
            f"with pixels up to {peak:g}: put them on one scale, or choose it with data.full_scale"
        )
    return Scale(scale_holding(peak, images.dtype), objection=objection)


def _ordinary_peak(brightness: np.ndarray, peak: float, few_pixels: float) -> float:
    """The peak without the few pixels that are bright in every image, or the few images far above the rest."""
    is_stuck = brightness.min(axis=0) > STUCK_SHARE_OF_PEAK * peak
    if 0 < is_stuck.sum() <= few_pixels:
        brightness = brightness[:, ~is_stuck]
    peaks = brightness.max(axis=1, initial=0).astype(float)
    usual_peak = np.quantile(peaks, ORDINARY_QUANTILE, method="lower")
    return float(peaks[peaks <= OUTLIER_RATIO * usual_peak].max())


def typical_range(images: np.ndarray) -> tuple[float, float]:
    """The medians of the images' darkest and brightest values."""
    flat = images.reshape(len(images), -1)
    return float(np.median(flat.min(axis=1))), float(np.median(flat.max(axis=1)))


def ranges_disagree(first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Whether one is several times the other, or only one reaches well below zero."""
    smaller, larger = sorted(max(high, -low) for low, high in (first, second))
    lower, higher = sorted((first[0], second[0]))
    return 0 < OTHER_SCALE_RATIO * smaller < larger or (lower < -larger / 10 and higher >= 0)
