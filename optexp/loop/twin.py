"""A bench's twin, with every unknown differentiable: the layer's own model of the panel, the lenses and the camera."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from keras import ops
from scipy import fft

from optexp.loop.patterns import Patterns
from optexp.numerics.arrays import Complex, Tensor, constant
from optexp.optics.calibrated import turned
from optexp.optics.crosstalk import with_crosstalk
from optexp.optics.geometry import from_centre_px
from optexp.optics.pixels import response_matrix, slope_response
from optexp.optics.surfaces import unit_polynomials

CROSSTALK_UNIT_PX = 0.4  # the fit reaches three times this


class Unknowns(NamedTuple):
    """Surfaces are weights of Legendre polynomials, and pairs are (x, y)."""

    scale: Tensor  # the true P over the drawn one
    rotation_rad: Tensor
    axis_px: Tensor
    aberration_rad: Tensor
    response_rad: Tensor  # the phase of every grey code
    crosstalk_px: Tensor
    zero_order: Tensor  # over the modulated field, as its real and imaginary parts
    beam: Tensor
    input_phase_rad: Tensor
    leak: Tensor
    camera_map: Tensor


@dataclass(frozen=True)
class Twin:
    """It predicts the camera out to `camera_reach` samples from the axis. `start` has the rough geometry."""

    patterns: Patterns
    camera_reach: int
    start: Unknowns

    @property
    def input_reach(self) -> int:
        return self.patterns.samples[0] // 2

    def intensity(self, unknowns: Unknowns, shares: Tensor, codes: Tensor) -> Tensor:
        """Up to a factor, for an input's shares of full scale and a filter's codes, both from edge to edge."""
        response = self._impulse_response(unknowns, self._transmission(unknowns, codes))
        side = fft.next_fast_len(response.re.shape[0])
        spectrum = _spectrum(response, side).times(_spectrum(self._input_field(unknowns, shares), side))
        slope = Complex.constant(slope_response(np.fft.fftfreq(side), self.patterns.rig.camera_share))
        parts = [spectrum, spectrum.times(slope), spectrum.times(slope.map(lambda part: part[:, None]))]
        intensity: Tensor = sum(Complex(*ops.ifft2((part.re, part.im))).power() for part in parts)
        seen = slice(2 * self.input_reach, 2 * (self.input_reach + self.camera_reach) + 1)
        return ops.flip(intensity[seen, seen], (0, 1))  # the lenses turn the image

    def _transmission(self, unknowns: Unknowns, codes: Tensor) -> Complex:
        drive_rad = ops.take(unknowns.response_rad, ops.roll(codes, (-(codes.shape[0] // 2),) * 2, (0, 1)))
        phase_rad = with_crosstalk(drive_rad, CROSSTALK_UNIT_PX, unknowns.crosstalk_px / CROSSTALK_UNIT_PX)
        shown = Complex.phasor(phase_rad).plus(Complex(*ops.unstack(unknowns.zero_order)))
        aberration_rad = _surface(unknowns.aberration_rad, 2 * from_centre_px(codes.shape[0]) / self.patterns.period_px)
        return turned(shown.times(Complex.phasor(aberration_rad)), unknowns.rotation_rad)

    def _impulse_response(self, unknowns: Unknowns, shown: Complex) -> Complex:
        """The envelopes are those of the rough geometry; only the phases follow the unknowns."""
        reach, grid, drawn_px = self.input_reach + self.camera_reach, shown.re.shape[0], self.patterns.period_px
        lags, pixels = np.arange(-reach, reach + 1), from_centre_px(grid)
        for axis, pair in enumerate((1, 0)):
            period_px, axis_px = drawn_px * self.start.scale, self.start.axis_px[pair]
            rough = response_matrix(lags, grid, period_px, self.patterns.rig.camera_share, axis_px)
            frequencies = (constant(pixels) - unknowns.axis_px[pair]) / (drawn_px * unknowns.scale)
            change_rad = constant(2 * math.pi * lags[:, None]) * (
                frequencies - constant((pixels - axis_px) / period_px)
            )
            shown = shown.transformed(axis, Complex.constant(rough).times(Complex.phasor(change_rad)))
        return shown

    def _input_field(self, unknowns: Unknowns, shares: Tensor) -> Complex:
        places = self.patterns.places[0] / self.input_reach
        amplitude = (unknowns.leak + (1 - unknowns.leak) * shares) * ops.exp(_surface(unknowns.beam, places))
        return Complex.phasor(_surface(unknowns.input_phase_rad, places)).scaled(amplitude / self.input_reach)


def _surface(weights: Tensor, places: np.ndarray) -> Tensor:
    polynomials = constant(unit_polynomials(places, weights.shape[0] - 1))
    return ops.matmul(ops.matmul(polynomials, weights), ops.transpose(polynomials))


def _spectrum(plane: Complex, side: int) -> Complex:
    padded = plane.map(lambda part: ops.pad(part, [(0, side - length) for length in part.shape]))
    return Complex(*ops.fft2((padded.re, padded.im)))
