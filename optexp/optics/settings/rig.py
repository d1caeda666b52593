"""The bench round the filter panel: the laser, two lenses, the input panel and the camera."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from optexp.optics.settings.calibration import Calibration
from optexp.optics.settings.panel import Bits
from optexp.support.settings import Count, Number, Pair, Positive, Settings

ALIGNED_SHARE = 1e-4  # a sample's width may miss a whole number of camera pixels by this share


class InputPanel(Settings):
    """The amplitude panel that shows each layer's input."""

    resolution_px: Pair = (1024, 768)
    """`[width,height]`, in pixels."""
    pitch_um: Positive = 13.68
    """The distance between its pixels, in µm."""
    sample_px: Count = 1
    """Pixels along the side of one input sample."""
    frame_rate_hz: Positive = 60.0
    """Its frames per second."""
    bits: Bits = 8
    """The depth of the field amplitude that it shows."""
    binary: bool = False
    """Its pixels are on or off, so it shows the `bits` as that many bit planes, one after another."""
    contrast: Annotated[Number, Field(gt=1)] | None = 1000.0
    """The intensity of a bright pixel over that of a dark one; none if dark pixels leak nothing."""

    @property
    def leak(self) -> float:
        """The share of the full-scale field that a dark pixel passes."""
        return 1 / math.sqrt(self.contrast) if self.contrast else 0.0

    @property
    def sample_um(self) -> float:
        return self.pitch_um * self.sample_px


class Camera(Settings):
    """The camera's geometry and rate. Its noise is the layers' `noise`."""

    resolution_px: Pair = (2448, 2048)
    """`[width,height]`, in pixels."""
    pitch_um: Positive = 3.42
    """The distance between its pixels, in µm."""
    read_px: Count = 1
    """Pixels that are read along the side of one sample, and averaged."""
    frame_rate_hz: Positive = 75.0
    """Its frames per second."""


class Rig(Settings):
    """One bench that serves every layer in turn. The defaults are those of `rig=example`."""

    wavelength_nm: Positive = 532.0
    """The laser's, in nm."""
    f1_mm: Positive = 200.0
    """The focal length of the lens between the two panels, in mm."""
    f2_mm: Positive = 100.0
    """The focal length of the lens before the camera, in mm."""
    input: InputPanel = InputPanel()
    """The input panel."""
    camera: Camera = Camera()
    """The camera."""
    calibration: Calibration | None = None
    """How the bench differs from these figures, once it has been measured."""

    @model_validator(mode="after")
    def _check_camera(self) -> Self:
        width_px, whole_px = self._sample_at_camera_px, max(self.camera_sample_px, self.camera.read_px)
        if abs(width_px / whole_px - 1) > ALIGNED_SHARE:
            raise ValueError(
                f"a sample is {width_px:.5g} camera pixels wide, but must be a whole number of them, and at least "
                f"camera.read_px: set rig.f2_mm={self.f2_mm * whole_px / width_px:.6g}"
            )
        return self

    @property
    def _sample_at_camera_px(self) -> float:
        return self.input.sample_um * self.f2_mm / self.f1_mm / self.camera.pitch_um

    @property
    def camera_sample_px(self) -> int:
        """Camera pixels along a sample's side."""
        return round(self._sample_at_camera_px)

    @property
    def camera_share(self) -> float:
        """The share of a sample's side that the camera reads."""
        return self.camera.read_px / self.camera_sample_px

    def period_px(self, pixel_um: float) -> float:
        """P: how many filter pixels of this side one period of the spectrum covers."""
        return 1e3 * self.period_mm / pixel_um

    @property
    def camera_reach(self) -> float:
        """From the camera's middle to its nearest edge, in samples."""
        return min(self.camera.resolution_px) / self.camera_sample_px / 2

    @property
    def period_mm(self) -> float:
        """The width of one period of the input's spectrum, at the filter panel."""
        return self.wavelength_nm * 1e-3 * self.f1_mm / self.input.sample_um
