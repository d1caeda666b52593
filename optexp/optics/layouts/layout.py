"""What every way of building a correlator can say about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from optexp.optics.geometry import Geometry, Size, size_text
from optexp.optics.settings import Convolution, Optics
from optexp.support.errors import BadInput


@dataclass(frozen=True)
class Layout(ABC):
    """One layer's correlator, for one size of input."""

    optics: Optics
    convolution: Convolution
    image_size: Size
    channels: int

    @cached_property
    def geometry(self) -> Geometry:
        """The input, the kernel, the filter's grid and the places that are read."""
        shape = self.convolution
        return Geometry.of(self.image_size, shape.kernel_size, shape.strides, shape.padding, self.optics.grid)

    @property
    def filters(self) -> int:
        """In the optics: a differential read-out takes two for each output."""
        return self.convolution.filters * self.optics.filters_per_output

    @property
    @abstractmethod
    def frames_per_image(self) -> int:
        """Exposures of the camera."""

    @property
    def seconds_per_image(self) -> float | None:
        """Where the rates are known."""
        rate_hz = self.optics.slm.frame_rate_hz
        return self.frames_per_image / rate_hz if rate_hz else None

    @abstractmethod
    def require_memory(self, batch: int) -> None:
        """Refuse a layer whose simulation cannot fit in memory."""

    def summary(self) -> str:
        """Its sizes in a few words."""
        return f"grid {size_text(self.geometry.grid)}"

    def require_buildable(self, input_is_signed: bool) -> None:
        """Refuse what no bench could do."""
        self.optics.slm.require_passive()
        if input_is_signed and self.optics.slm.input_bits == 1:
            raise BadInput("its inputs are signed, and have one level at input_bits=1: use 2 or more")

    def extra_hardware(self, input_is_signed: bool) -> list[str]:
        """What it takes beyond an input panel, one filter panel, two lenses and a camera."""
        needs = {
            "an input modulator that shows signed values": input_is_signed,
            "an attenuator, set for each filter": self.optics.bias == "attenuator",
            "an attenuator on the zero frequency, set for each filter": self.optics.bias == "dc",
            "a second panel, since amplitude and phase are both modulated": self.optics.slm.is_complex,
        }
        return [need for need, applies in needs.items() if applies]
