"""From a layer's weights to the filter that multiplies the spectrum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant, reciprocal, root
from optexp.numerics.draws import Draws
from optexp.optics import propagation, slm
from optexp.optics.bench_errors import disturbed_transmission, on_device
from optexp.optics.geometry import Geometry
from optexp.optics.settings import Optics


@dataclass(frozen=True)
class Filter:
    """One layer's filters, as (row, column, filter, channel); on half of the rows where `half`."""

    weights: Tensor
    optics: Optics
    geometry: Geometry
    half: bool = False
    aberration: np.ndarray | None = None  # known phasors, which a kernel's filter undoes

    @cached_property
    def wanted(self) -> Complex:
        """G."""
        if self.optics.weight_domain == "fourier":
            return Complex(*ops.unstack(self.weights))
        wanted = propagation.wanted_filter(self.weights, self.geometry, self.half)
        return wanted if self.aberration is None else wanted.times(Complex.constant(self.aberration.conj()))

    @cached_property
    def wanted_rms(self) -> Tensor:
        if self.optics.weight_domain == "fourier":
            return root(2.0 * ops.mean(ops.square(self.weights)))
        return root(ops.mean(ops.sum(ops.square(self.weights), axis=(0, 1))))  # Parseval

    @cached_property
    def target(self) -> slm.Drive:
        """mode(G)."""
        wanted = self.wanted
        if self.optics.weight_domain == "spatial":
            wanted = propagation.without_rounding_noise(wanted, self.weights)
        return slm.target(wanted, self.wanted_rms, self.optics.slm)

    @cached_property
    def levelled(self) -> slm.Drive:
        """What the panel's pixels are set to."""
        return slm.levelled(self.target, self.optics.slm)

    @cached_property
    def drive(self) -> slm.Drive:
        """What they do, with their neighbours' crosstalk."""
        return slm.blurred(self.levelled, self.optics.slm)

    @cached_property
    def shown(self) -> Complex:
        """T, on a flawless bench."""
        return slm.transmission(self.drive, self.optics.slm)

    @cached_property
    def gain(self) -> Tensor:
        if self.optics.gain != "auto":
            return self.optics.gain
        return self.wanted_rms * reciprocal(root(self._mean_power))

    @property
    def _mean_power(self) -> Tensor:
        """Of |T|². Where only the phase varies, that is the two beams' powers and their interference."""
        fill, zero_order = self.optics.slm.fill_factor, self.optics.slm.zero_order
        if self.drive.amplitude is not None:
            return propagation.grid_mean(self.shown.power(), self.geometry)
        mean_cosine = propagation.grid_mean(ops.cos(self.drive.phase_rad), self.geometry) if zero_order else 0.0
        return constant(fill**2 + zero_order**2) + 2 * fill * zero_order * mean_cosine

    def response(self, dc_loss: Tensor | None, device: Draws, step: Draws) -> Complex:
        """gain·T, with the bench's errors and the attenuator on the zero frequency."""
        optics = self.optics
        if optics.filter_is_exact:
            response = self.wanted
        elif optics.noise.disturbs_filter:
            drive = on_device(self.levelled, optics, device) if optics.noise.crosstalk_error else self.drive
            response = disturbed_transmission(drive, optics.slm, optics.noise, device, step).scaled(self.gain)
        else:
            response = self.shown.scaled(self.gain)
        if dc_loss is None:
            return response
        at_origin = np.zeros((*response.re.shape[:2], 1, 1))
        at_origin[0, 0] = 1
        return response.scaled(1.0 - constant(at_origin) * ops.expand_dims(dc_loss, 1))
