"""The virtual rig's two lenses. Pairs are (x, y), and the image plane is counted in images of an input pixel.

HCIPy carries one input pixel's light through both lenses, once for each filter. The optics are linear, and
shift-invariant between the input and the camera, so any input's field is a sum of copies of that.
"""

import math
from collections.abc import Callable

import cv2
import hcipy
import numpy as np
from scipy import fft

from optexp.loop.stops import Stops
from optexp.loop.virtual.faults import Faults, rotation
from optexp.loop.virtual.panels import pixel_grid
from optexp.optics.settings import SLM, Rig
from optexp.rig.rasters import Raster

POINTS_IN_INPUT_PIXEL = 12
MARGIN = 4  # for interpolation


class Lenses:
    """Between one pair of stops, out to `reach` from the axis. The image has `points` to an input pixel."""

    def __init__(self, rig: Rig, slm: SLM, faults: Faults, stops: Stops, reach: np.ndarray) -> None:
        assert slm.pitch_um and slm.resolution_px
        self.points = math.ceil(max(2, rig.camera_sample_px) / rig.input.sample_px)  # enough to hold the intensity
        stop = stops.field_stop
        first_lit = np.array([stop.left, stop.top]) - Raster.of_input(rig).axis_px
        self._size = 2 * (np.ceil(reach).astype(int) + MARGIN)
        self.first_place = -self._size / 2  # of the image
        self._spread_size = self._size + np.array([stop.width, stop.height]) - 1
        self._fft_shape = [fft.next_fast_len(int(side)) for side in self._spread_size[::-1]]

        wavelength_m, input_pitch_m, filter_pitch_m = (
            1e-9 * rig.wavelength_nm,
            1e-6 * rig.input.pitch_um,
            1e-6 * slm.pitch_um,
        )
        f1_m, f2_m = 1e-3 * rig.f1_mm * faults.f1_factor, 1e-3 * rig.f2_mm * faults.f2_factor
        pixel = hcipy.make_uniform_grid([POINTS_IN_INPUT_PIXEL] * 2, input_pitch_m)
        panel = pixel_grid(stops.aperture, np.array(slm.resolution_px) // 2 + faults.axis_px, filter_pitch_m)
        self._on_filter = hcipy.FraunhoferPropagator(pixel, panel, f1_m)(hcipy.Wavefront(pixel.ones(), wavelength_m))

        # The second lens is worked out along the filter panel's axes, on a plane that is wide enough to be turned.
        first_spread = self.first_place + first_lit
        margin = math.ceil(abs(faults.filter_turn_rad) * self._spread_size.max()) + MARGIN
        step_m = input_pitch_m * f2_m / f1_m / self.points
        counts, first = (self._spread_size + 2 * margin) * self.points, (first_spread - margin) * self.points
        plane = hcipy.CartesianGrid(hcipy.RegularCoords([step_m] * 2, counts, first * step_m))
        self._second_lens = hcipy.FraunhoferPropagator(panel, plane, f2_m)
        across, down = (
            np.sinc(places_m * filter_pitch_m / (wavelength_m * f2_m)) for places_m in plane.separated_coords
        )
        self._pixel_envelope = np.outer(down, across) * f2_m / f1_m  # each filter pixel diffracts as a square
        turn = rotation(-faults.filter_turn_rad)
        self._to_filter_axes = np.column_stack([turn, turn @ first_spread * self.points - first])

    def through(self, transmission: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from the field within the field stop to the image's intensity, where a clear filter gives 1."""
        spectra = fft.fft2(self._pixel_spread(transmission), self._fft_shape)
        (width, height), points = self._size, self.points

        def intensity(field: np.ndarray) -> np.ndarray:
            copies = (
                spectra * fft.fft2(field.conj(), self._fft_shape).conj()
            )  # the lenses turn the image: a correlation
            by_row = fft.ifft(copies, axis=2, overwrite_x=True)[:, :, :height]
            fields = fft.ifft(by_row, axis=3, overwrite_x=True)[..., :width]
            image = np.empty((height * points, width * points), np.float32)
            for down, across in np.ndindex(points, points):
                image[down::points, across::points] = np.square(np.abs(fields[down, across]))
            return image

        return intensity

    def _pixel_spread(self, transmission: np.ndarray) -> np.ndarray:
        """The field from one input pixel on the axis, as (point down, point across, row, column)."""
        light = hcipy.Wavefront(self._on_filter.electric_field * transmission.ravel(), self._on_filter.wavelength)
        spread = (np.asarray(self._second_lens(light).electric_field.shaped) * self._pixel_envelope).astype(
            np.complex64
        )
        (width, height), points = self._spread_size, self.points
        size, flags = (int(width * points), int(height * points)), cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        re, im = (cv2.warpAffine(part, self._to_filter_axes, size, flags=flags) for part in (spread.real, spread.imag))
        return (re + 1j * im).reshape(height, points, width, points).transpose(1, 3, 0, 2)
