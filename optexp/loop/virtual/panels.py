"""What the virtual rig's two panels do to the light."""

import math

import hcipy
import numpy as np
from scipy import ndimage, special

from optexp.loop.stops import Box
from optexp.loop.virtual.faults import Faults
from optexp.optics.settings import SLM, Rig
from optexp.rig.depths import frame_bits, input_depth


def pixel_grid(box: Box, origin_px: np.ndarray, unit: float) -> hcipy.CartesianGrid:
    """The middles of a box's pixels, which lie `unit` apart, from the pixel `origin_px`."""
    first = (np.array([box.left, box.top]) - origin_px) * unit
    return hcipy.CartesianGrid(hcipy.RegularCoords([unit, unit], [box.width, box.height], first))


class InputPanel:
    """Within one field stop."""

    def __init__(self, rig: Rig, faults: Faults, stop: Box) -> None:
        size_px = np.array(rig.input.resolution_px)
        grid = pixel_grid(stop, size_px / 2, 2 / size_px.max())
        from_beam = np.square(grid.points - faults.beam_centre).sum(axis=1).reshape(grid.shape)
        self._beam = np.exp(-from_beam / faults.beam_waist**2 + 1j * faults.input_flatness.on(grid)).astype(
            np.complex64
        )
        self._leak = faults.contrast**-0.5 if faults.contrast else rig.input.leak
        self._stop, self._top_code = stop, 2 ** input_depth(rig) - 1

    def field(self, frame: np.ndarray) -> np.ndarray:
        shares = frame[self._stop.pixels].astype(np.float32) / self._top_code
        return self._beam * (self._leak + (1 - self._leak) * shares)


class FilterPanel:
    """Within one aperture."""

    def __init__(self, rig: Rig, slm: SLM, faults: Faults, aperture: Box) -> None:
        assert slm.resolution_px and slm.pitch_um
        self._slm, self._faults, self._aperture = slm, faults, aperture
        self.centre_px = np.array(slm.resolution_px) // 2
        grid = pixel_grid(aperture, self.centre_px, 2e-3 * slm.pitch_um / rig.period_mm)
        self._aberration = np.exp(1j * faults.aberration.on(grid))
        pixel_errors = np.random.default_rng(0).standard_normal(slm.resolution_px[::-1], np.float32)
        self._pixel_errors_rad = faults.pixel_error_rad * pixel_errors[aperture.pixels]

    def transmission(self, frame: np.ndarray) -> np.ndarray:
        slm, faults, codes = self._slm, self._faults, frame[self._aperture.pixels]
        if slm.has_phase_response:
            modulated = np.exp(1j * self._blurred(phase_response_rad(slm, faults)[codes]))
            if slm.lut:
                modulated *= self._blurred(
                    np.interp(codes, slm.measured_levels().grey, slm.measured_levels().amplitude)
                )
        else:
            shares = codes / (2 ** frame_bits(slm) - 1)
            modulated = self._blurred(2 * shares - 1 if slm.modulation.is_signed else shares)
        unmodulated = faults.zero_order or slm.zero_order
        return (slm.fill_factor * modulated * np.exp(1j * self._pixel_errors_rad) + unmodulated) * self._aberration

    def _blurred(self, values: np.ndarray) -> np.ndarray:
        sigma_px = self._faults.crosstalk_px or self._slm.crosstalk_px
        if not sigma_px:
            return values
        reach_px = math.ceil(5 * sigma_px)
        shares = np.diff(special.ndtr((np.arange(-reach_px, reach_px + 2) - 0.5) / sigma_px))
        return ndimage.convolve(values, np.outer(shares, shares), mode="nearest")


def phase_response_rad(slm: SLM, faults: Faults) -> np.ndarray:
    """The true phase of every grey code."""
    codes = np.arange(2 ** frame_bits(slm))
    bent = (codes / codes[-1]) ** faults.response_gamma
    if slm.lut:
        drawn_rad = np.interp(bent * codes[-1], slm.measured_levels().grey, slm.measured_levels().phase_rad)
    else:
        drawn_rad = bent * (slm.phase_range_rad or 2 * math.pi * codes[-1] / len(codes))
    return faults.stroke_factor * drawn_rad + faults.response_ripple_rad * np.sin(3 * math.pi * bent)
