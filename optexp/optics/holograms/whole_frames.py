"""A tiled layer's whole camera frames, for pictures. The layer itself computes only its windows."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from optexp.numerics.arrays import Complex
from optexp.optics import calibrated
from optexp.optics.holograms.response import lag_matrix
from optexp.optics.layouts import TiledLayout


def camera_of(
    layout: TiledLayout, shown: np.ndarray, places: tuple[np.ndarray, ...]
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from the field within the field stop to the intensity at these rows and columns of the camera.

    `shown` is T, with zero frequency first. The field is taken to be even over the part of a sample that is read.
    """
    matrices = []
    for axis, seen in enumerate(places):
        first_lit = layout.tile_corners[:, axis].min()
        last_lit = first_lit + layout.input_samples[axis] - 1
        lags = np.arange(-seen[-1] - last_lit, -seen[0] - first_lit + 1)  # the lenses turn the image
        matrices.append(lag_matrix(layout, axis, lags).astype(np.complex64))
    met = calibrated.as_the_light_meets(Complex.constant(shown[:, :, None, None]), layout).numpy()[..., 0, 0]
    response = matrices[0] @ met @ matrices[1].T
    beam = calibrated.illumination(layout, *layout.stop_places)

    def intensity(field: np.ndarray) -> np.ndarray:
        at_camera = signal.fftconvolve(response, (beam * field).astype(np.complex64), "valid")
        return np.square(np.abs(at_camera))[::-1, ::-1]

    return intensity
