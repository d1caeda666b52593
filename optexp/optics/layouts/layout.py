"""What every way of building a correlator can say about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from optexp.optics.geometry import Geometry, Size, places_from_axis, size_text
from optexp.optics.settings import Calibration, Convolution, Optics, Rig
from optexp.support.errors import BadInput


@dataclass(frozen=True)
class Layout(ABC):
    """One layer's correlator, for one size of input."""

    optics: Optics
    convolution: Convolution
    image_size: Size
    channels: int
    rig: Rig | None

    @property
    @abstractmethod
    def geometry(self) -> Geometry:
        """The input, the kernel, the grid that is computed on, and the places that are read."""

    @property
    def rig_period_px(self) -> float:
        """P: how many filter pixels one period of the spectrum covers on the rig. It is seldom whole."""
        slm = self.optics.slm
        assert self.rig
        if not slm.pitch_um:
            raise BadInput(
                "a rig needs the filter panel's pitch: pick one, as in optical/slm=lcos_8bit, or set slm.pitch_um"
            )
        if self.optics.grid:
            raise BadInput("the rig sets the grid: drop grid, and change slm.macro_pixel or rig.f1_mm")
        return self.rig.period_px(slm.pitch_um * slm.macro_pixel)

    @property
    @abstractmethod
    def filter_grid(self) -> Size:
        """The filter pixels that are lit, as rows and columns."""

    @property
    def calibration(self) -> Calibration | None:
        return self.rig.calibration if self.rig else None

    @property
    def period_px(self) -> tuple[float, float]:
        """The true P for rows and columns. Without a rig, the lenses are taken to suit the grid."""
        if not self.rig:
            return self.filter_grid
        period_px = self.rig_period_px * (self.calibration.scale if self.calibration else 1)
        return period_px, period_px

    @property
    def off_axis_px(self) -> tuple[float, float]:
        """From the zero frequency's filter pixel to the optical axis, down and across, in filter pixels."""
        if not self.calibration:
            return 0.0, 0.0
        macro_pixel, (across_px, down_px) = self.optics.slm.macro_pixel, self.calibration.axis_px
        to_centre_px = macro_pixel // 2 - (macro_pixel - 1) / 2  # an even side has its middle between two pixels
        return (down_px + to_centre_px) / macro_pixel, (across_px + to_centre_px) / macro_pixel

    @property
    def camera_share(self) -> float:
        """The share of a sample's side over which the camera averages."""
        return self.rig.camera_share if self.rig else 1.0

    @property
    def intensity_window(self) -> float:
        """That share, where the field's variation within it counts. Beside a strong reference, only its mean does."""
        return self.camera_share if self.optics.pixels == "square" and not self.optics.reads_field else 0.0

    @property
    @abstractmethod
    def input_samples(self) -> Size:
        """The rows and columns that the input panel lights, and the field stop passes."""

    @property
    def stop_places(self) -> tuple[np.ndarray, np.ndarray]:
        """Those rows and columns, counted from the optical axis, which goes through their middle."""
        return places_from_axis(self.input_samples)

    @abstractmethod
    def window(self, filter_number: int) -> tuple[np.ndarray, np.ndarray]:
        """The camera samples to read, from the axis, as rows and columns in the output's order: upside down."""

    @property
    @abstractmethod
    def camera_samples(self) -> Size:
        """The rows and columns that the camera must span."""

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
        rates_hz = [self.optics.slm.frame_rate_hz]
        if self.rig:
            rates_hz.append(self.rig.camera.frame_rate_hz)
        if not all(rates_hz):
            return None
        showing_s = self.input_frames / self.rig.input.frame_rate_hz if self.rig else 0.0
        return max(self.frames_per_image / min(filter(None, rates_hz)), showing_s)

    @property
    def input_frames(self) -> int:
        """How often the input panel changes for one image."""
        return 1

    @abstractmethod
    def require_memory(self, batch: int) -> None:
        """Refuse a layer whose simulation cannot fit in memory."""

    def summary(self) -> str:
        """Its sizes in a few words."""
        return f"grid {size_text(self.filter_grid)}"

    def require_buildable(self, input_is_signed: bool) -> None:
        """Refuse what no bench could do."""
        self.optics.slm.require_passive()
        if input_is_signed and self.optics.slm.input_bits == 1:
            raise BadInput("its inputs are signed, and have one level at input_bits=1: use 2 or more")
        if input_is_signed and self.rig:
            raise BadInput(
                "its inputs are signed, but the rig's panel shows amplitudes: give the layer before it rectifier=relu"
            )
        if self.calibration and self.optics.pixels == "point":
            raise BadInput("a calibrated rig is a real one, whose pixels are squares: drop pixels=point")
        self._require_filter_fits()
        if self.rig:
            _require_span("input", self.input_samples, self.rig.input.sample_px, self.rig.input.resolution_px)
            _require_span("camera", self.camera_samples, self.rig.camera_sample_px, self.rig.camera.resolution_px)

    def _require_filter_fits(self) -> None:
        slm, (rows, columns) = self.optics.slm, self.filter_grid
        width_px, height_px = columns * slm.macro_pixel, rows * slm.macro_pixel
        if not slm.resolution_px or (width_px <= slm.resolution_px[0] and height_px <= slm.resolution_px[1]):
            return
        largest = min(slm.resolution_px[0] // columns, slm.resolution_px[1] // rows)
        fix = f"set slm.macro_pixel={largest} or less" if largest else "lower the image size or the grid"
        if self.rig:
            shrink = (min(slm.resolution_px) // slm.macro_pixel) / self.rig_period_px
            fix = f"set rig.f1_mm={self.rig.f1_mm * shrink:.6g} rig.f2_mm={self.rig.f2_mm * shrink:.6g}"
        raise BadInput(
            f"the filter takes {width_px}×{height_px} pixels, and does not fit on its "
            f"{size_text(slm.resolution_px)} panel: {fix}"
        )

    def extra_hardware(self, input_is_signed: bool) -> list[str]:
        """What it takes beyond an input panel, one filter panel, two lenses and a camera."""
        needs = {
            "an input modulator that shows signed values": input_is_signed,
            "an attenuator, set for each filter": self.optics.bias == "attenuator" and not self.optics.is_tiled,
            "an attenuator on the zero frequency, set for each filter": self.optics.bias == "dc",
            "a second panel, since amplitude and phase are both modulated": self.optics.slm.is_complex,
        }
        return [need for need, applies in needs.items() if applies]


def _require_span(device: str, samples: Size, sample_px: int, resolution_px: Size) -> None:
    width_px, height_px = samples[1] * sample_px, samples[0] * sample_px
    if width_px > resolution_px[0] or height_px > resolution_px[1]:
        raise BadInput(
            f"it takes {width_px}×{height_px} pixels of the rig's {device}, which has {size_text(resolution_px)}: "
            f"lower data.image_size, or set rig.{device}.resolution_px=[{max(width_px, resolution_px[0])},"
            f"{max(height_px, resolution_px[1])}]"
        )
