"""The light's way through a layout: from weights to a filter, and from images to the fields at the detector.

Images are (row, column, channel, batch), and fields (row, column, filter, batch).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from keras import ops

from optexp.numerics.arrays import BATCH_FIRST, BATCH_LAST, Complex, Tensor
from optexp.numerics.draws import Draws
from optexp.optics import propagation
from optexp.optics.filters import Filter
from optexp.optics.layouts import IntensityLayout, Layout
from optexp.optics.layouts.separate import SeparateLayout


@dataclass(frozen=True)
class Correlator(ABC):
    """A layout with a layer's weights."""

    layout: SeparateLayout
    kernel: Tensor
    bias: Tensor | None

    def fourier_filter(self, half: bool = False) -> Filter:
        """The wanted filter, what the panel shows of it, and the gain."""
        return Filter(self.kernel, self.layout.optics, self.layout.geometry, half)

    def blocks(self, device: Draws, step: Draws) -> list[Tensor]:
        """The filters as this device shows them, in the form that `fields` takes."""
        optics = self.layout.optics
        dc_loss = self.bias if optics.bias == "dc" else None
        response = self.fourier_filter(half=optics.is_hermitian).response(dc_loss, device, step)
        return propagation.real_blocks(response, self.layout.geometry, optics.is_hermitian)

    @abstractmethod
    def fields(self, images: Tensor, blocks: list[Tensor]) -> Iterable[Complex]:
        """The light behind the second lens: one field for each detection."""

    def gain(self) -> float:
        """The factor between the light that passes the filter and the layer's field."""
        return float(self.fourier_filter().gain)

    def efficiency(self, images: Tensor, device: Draws, step: Draws) -> float:
        """The share of the images' power on the pixels that are read. The filters share the light evenly."""
        fields = self.fields(images, self.blocks(device, step))
        per_filter = sum(ops.sum(field.power(), axis=(0, 1, 3)) for field in fields)
        if self.layout.optics.bias == "attenuator":
            per_filter = per_filter * ops.square(self.bias)
        offered = float(ops.sum(ops.square(images))) * self.gain() ** 2 * self.layout.combined_channels
        return float(ops.mean(per_filter)) / offered if offered else 0.0


class CombinerCorrelator(Correlator):
    def fields(self, images: Tensor, blocks: list[Tensor]) -> Iterable[Complex]:
        return [propagation.coherent_field(images, blocks, self.layout.geometry)]


class IntensityCorrelator(Correlator):
    def fields(self, images: Tensor, blocks: list[Tensor]) -> Iterable[Complex]:
        return propagation.channel_fields(images, blocks, self.layout.geometry)


class IdealCorrelator(Correlator):
    """An ideal, error-free filter is a spatial correlation with the kernel, and runs as one."""

    def blocks(self, device: Draws, step: Draws) -> list[Tensor]:
        return []

    def gain(self) -> float:
        """One filter at a time: the layer never needs all its spectra, and they may not fit in memory."""
        spectra = (
            propagation.wanted_filter(kernel, self.layout.geometry, half=True)
            for kernel in ops.split(self.kernel, self.layout.filters, axis=3)
        )
        return max(float(ops.max(spectrum.power())) for spectrum in spectra) ** 0.5 / self.layout.optics.slm.fill_factor

    def fields(self, images: Tensor, blocks: list[Tensor]) -> Iterable[Complex]:
        shape = self.layout.convolution
        field = ops.conv(ops.transpose(images, BATCH_FIRST), self.kernel, shape.strides, shape.padding, "channels_last")
        return [Complex(ops.transpose(field, BATCH_LAST))]


def correlator_of(layout: Layout, kernel: Tensor, bias: Tensor | None) -> Correlator:
    assert isinstance(layout, SeparateLayout)
    if layout.optics.is_plain_correlation:
        return IdealCorrelator(layout, kernel, bias)
    kind = IntensityCorrelator if isinstance(layout, IntensityLayout) else CombinerCorrelator
    return kind(layout, kernel, bias)
