"""The light's way through a layout: from weights to a filter, and from images to the fields at the detector.

Images are (row, column, channel, batch), and fields (row, column, filter, batch).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from keras import ops

from optexp.numerics.arrays import BATCH_FIRST, BATCH_LAST, Complex, Tensor, constant
from optexp.numerics.draws import Draws
from optexp.optics import calibrated, propagation
from optexp.optics.filters import Filter
from optexp.optics.geometry import Geometry
from optexp.optics.input_panel import beam_profile
from optexp.optics.layouts import IntensityLayout, Layout
from optexp.optics.layouts.separate import SeparateLayout
from optexp.optics.light import Light
from optexp.optics.pixels import effective_filter_matrix

SPECTRA_AT_ONCE = 64


@dataclass(frozen=True)
class Correlator(ABC):
    """A layout with a layer's weights."""

    layout: SeparateLayout
    kernel: Tensor
    bias: Tensor | None
    for_training: bool

    def fourier_filter(self, half: bool = False) -> Filter:
        """The wanted filter, what the panel shows of it, and the gain."""
        aberration = calibrated.aberration(self.layout) if self.layout.calibration else None
        return Filter(self.kernel, self.layout.optics, self.layout.geometry, half, aberration)

    @property
    def geometry(self) -> Geometry:
        """What is computed on. Square pixels need a grid twice as wide, which training does without."""
        geometry = self.layout.geometry
        if self.layout.optics.pixels == "point":
            return geometry
        return (
            min(geometry, geometry.without_wrap(), key=lambda each: each.grid)
            if self.for_training
            else geometry.without_wrap()
        )

    def blocks(self, device: Draws, step: Draws) -> list[Tensor]:
        """The filters as this device shows them, in the form that `lights` takes."""
        layout, optics = self.layout, self.layout.optics
        dc_loss = self.bias if optics.bias == "dc" else None
        if optics.pixels == "point":
            response = self.fourier_filter(half=optics.is_hermitian).response(dc_loss, device, step)
            return propagation.real_blocks(response, self.geometry, optics.is_hermitian)
        response = calibrated.as_the_light_meets(self.fourier_filter().response(dc_loss, device, step), layout)
        for number, axis in enumerate(self.geometry):
            matrix = effective_filter_matrix(
                axis,
                layout.filter_grid[number],
                layout.period_px[number],
                layout.camera_share,
                layout.off_axis_px[number],
            )
            response = response.transformed(number, Complex.constant(matrix))
        blocks = propagation.real_blocks(response, self.geometry, hermitian=False)
        # An even grid has one more pixel on one side of the axis. Training leaves out the Im u that only this gives.
        return blocks[:1] if self.for_training and optics.is_hermitian and not layout.calibration else blocks

    def lights(self, images: Tensor, blocks: Sequence[Tensor], device: Draws) -> Iterable[Light]:
        """The light behind the second lens: one for each detection."""
        if falloff := self.layout.optics.noise.beam_falloff:
            images = images * beam_profile(self.layout.image_size, falloff, device)[:, :, None, None]
        if self.layout.calibration:  # one image is small beside the panel's flatness, so only the brightness counts
            beam = np.abs(calibrated.illumination(self.layout, *self.layout.stop_places))
            images = images * constant(beam[:, :, None, None])
        return self._propagated(images, blocks)

    @abstractmethod
    def _propagated(self, images: Tensor, blocks: Sequence[Tensor]) -> Iterable[Light]: ...

    def gain(self) -> float:
        """The factor between the light that passes the filter and the layer's field."""
        return float(self.fourier_filter().gain)

    def efficiency(self, images: Tensor, device: Draws, step: Draws) -> float:
        """The share of the images' power on the pixels that are read. The filters share the light evenly."""
        lights = self._propagated(images, self.blocks(device, step))
        per_filter = sum(ops.sum(light.intensity(), axis=(0, 1, 3)) for light in lights)
        if self.layout.optics.bias == "attenuator":
            per_filter = per_filter * ops.square(self.bias)
        offered = float(ops.sum(ops.square(images))) * self.gain() ** 2 * self.layout.combined_channels
        read_area = self.layout.camera_share**2  # of a sample
        return read_area * float(ops.mean(per_filter)) / offered if offered else 0.0


class CombinerCorrelator(Correlator):
    """The channels' fields add, and are detected once."""

    def _propagated(self, images: Tensor, blocks: Sequence[Tensor]) -> Iterable[Light]:
        return [propagation.coherent_light(images, blocks, self.geometry, self.layout.intensity_window)]


class IntensityCorrelator(Correlator):
    """Each channel is detected alone."""

    def _propagated(self, images: Tensor, blocks: Sequence[Tensor]) -> Iterable[Light]:
        return propagation.channel_lights(images, blocks, self.geometry, self.layout.intensity_window)


class IdealCorrelator(Correlator):
    """An ideal, error-free filter is a spatial correlation with the kernel, and runs as one."""

    def blocks(self, device: Draws, step: Draws) -> list[Tensor]:
        return []

    def gain(self) -> float:
        """From the brightest spectrum. The layer never needs them all, and they may not fit in memory."""
        kernels = ops.convert_to_numpy(self.kernel).reshape(*self.layout.convolution.kernel_size, 1, -1)
        bounds = np.abs(kernels).sum(axis=(0, 1, 2))  # no spectrum rises above this
        likeliest_first, peak = np.argsort(-bounds), 0.0
        for start in range(0, len(bounds), SPECTRA_AT_ONCE):
            chosen = likeliest_first[start : start + SPECTRA_AT_ONCE]
            if bounds[chosen[0]] <= peak:
                break
            spectra = propagation.wanted_filter(constant(kernels[..., chosen]), self.layout.geometry, half=True)
            peak = max(peak, float(ops.max(spectra.magnitude())))
        return peak / self.layout.optics.slm.fill_factor

    def _propagated(self, images: Tensor, blocks: Sequence[Tensor]) -> Iterable[Light]:
        shape = self.layout.convolution
        field = ops.conv(ops.transpose(images, BATCH_FIRST), self.kernel, shape.strides, shape.padding, "channels_last")
        return [Light(Complex(ops.transpose(field, BATCH_LAST)))]


def correlator_of(layout: Layout, kernel: Tensor, bias: Tensor | None, for_training: bool = False) -> Correlator:
    """The one for this layout. Training may take a cheaper model of square pixels."""
    assert isinstance(layout, SeparateLayout)
    if layout.optics.is_plain_correlation:
        return IdealCorrelator(layout, kernel, bias, for_training)
    kind = IntensityCorrelator if isinstance(layout, IntensityLayout) else CombinerCorrelator
    return kind(layout, kernel, bias, for_training)
