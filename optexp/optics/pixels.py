"""Square pixels. Frequencies ν are in cycles per sample, and lags in samples.

An input sample's square dims the spectrum by sinc(ν). A filter pixel's square ends the impulse response's
repetition every P lags, so each true lag has a value of its own. The camera averages the intensity over a window.
"""

import math
from functools import lru_cache

import numpy as np

from optexp.optics.geometry import LAG_MARGIN, Axis, from_centre_px

POINTS_PER_PIXEL = 6  # of Gauss's rule, which is then exact to float32 within two periods


def response_matrix(lags: np.ndarray, grid: int, period: float, camera_share: float, off_axis_px: float) -> np.ndarray:
    """(lag, filter pixel): the impulse response, averaged over the camera's window, of one pixel with T = 1."""
    offsets, weights = np.polynomial.legendre.leggauss(POINTS_PER_PIXEL)
    centres = (from_centre_px(grid) - off_axis_px) / period
    within = offsets / (2 * period)
    frequencies = np.add.outer(within, centres)
    envelopes = np.sinc(frequencies) * np.sinc(frequencies * camera_share) * weights[:, None] / (2 * period)
    return (_waves(lags, within) @ envelopes) * _waves(lags, centres)


def point_response_matrix(lags: np.ndarray, grid: int, period: float) -> np.ndarray:
    """As `response_matrix`, for point samples."""
    return _waves(lags, from_centre_px(grid) / period) / period


def _waves(lags: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    return np.exp(2j * math.pi * np.outer(lags, frequencies))


@lru_cache(maxsize=64)
def effective_filter_matrix(
    axis: Axis, filter_grid: int, period: float, camera_share: float, off_axis_px: float
) -> np.ndarray:
    """(frequency, filter pixel): from T to the filter that does the same to point samples on the axis's grid.

    That is exact on a grid that holds every lag. On a smaller one, lags that meet are averaged by how often they occur.
    """
    lags = np.arange(axis.lags.start - LAG_MARGIN, axis.lags.stop + LAG_MARGIN)
    counts = np.pad(axis.lag_counts(), LAG_MARGIN) + 1e-6
    shares = counts / np.bincount(lags % axis.grid, counts)[lags % axis.grid]
    to_spectrum = _waves(-np.arange(axis.grid), lags / axis.grid) * shares
    return to_spectrum @ response_matrix(lags, filter_grid, period, camera_share, off_axis_px)


def slope_response(frequencies: np.ndarray, camera_share: float) -> np.ndarray:
    """From the field's mean over the camera's window to its slope there.

    The window's mean intensity is |mean|² + |slope|², with the slope scaled to keep each wave's power.
    """
    return 1j * np.sign(frequencies) * np.sqrt(1 / np.sinc(frequencies * camera_share) ** 2 - 1)
