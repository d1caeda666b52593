"""What goes wrong on a bench."""

from typing import Self

from pydantic import model_validator

from optexp.optics.settings.panel import Bits
from optexp.support.settings import NonNegative, Positive, ProperShare, Settings, Share

AWAY_FROM_THE_FILTER = {"beam_falloff", "speckle", "speckle_grain_px", "photons", "read_noise_e", "camera_bits"}


class Noise(Settings):
    """What goes wrong on a bench. Unlike dropout, it acts at evaluation too."""

    phase_error_rad: NonNegative = 0.0
    """σ of each filter pixel's fixed phase error, in rad."""
    amplitude_error: NonNegative = 0.0
    """Relative σ of each filter pixel's fixed amplitude error."""
    phase_gain_error: NonNegative = 0.0
    """Relative σ of the slope of the panel's phase response."""
    crosstalk_error: NonNegative = 0.0
    """Relative σ of the panel's true crosstalk about `slm.crosstalk_px`."""
    channel_phase_rad: NonNegative = 0.0
    """σ of the phase of each input channel, in rad."""
    shift_px: NonNegative = 0.0
    """How far the filter is off the axis, in panel pixels."""
    defocus_rad: NonNegative = 0.0
    """Defocus, in rad at the middle of the filter's edge."""
    aberration_rad: NonNegative = 0.0
    """The rms over the filter of a smooth phase error, apart from tilt and defocus, in rad."""
    scale_error: NonNegative = 0.0
    """Relative σ of the scale between the two panels; it pulls a tiled layer's channels apart."""
    rotation_rad: NonNegative = 0.0
    """σ of the rotation between the two panels, in rad; likewise."""
    beam_falloff: ProperShare = 0.0
    """The share of its field that the Gaussian input beam loses over half the input's width."""
    flicker_rad: NonNegative = 0.0
    """σ of each filter pixel's phase from batch to batch, in rad."""
    speckle: Share = 0.0
    """The scattered share of the power, 0 to 1."""
    speckle_grain_px: NonNegative = 0.0
    """The speckle's grain, in detector pixels; 0 makes them independent."""
    photons: Positive | None = None
    """Photoelectrons at the camera's full scale."""
    read_noise_e: NonNegative = 0.0
    """σ of the camera's read noise, in electrons; needs `photons`."""
    camera_bits: Bits | None = None
    """The camera's depth, 1 to 16; 2 or more for `real` and `relu`."""

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.read_noise_e and not self.photons:
            raise ValueError("read_noise_e is counted against photons: set photons, or read_noise_e=0")
        return self

    @property
    def has_camera(self) -> bool:
        return bool(self.photons or self.camera_bits)

    @property
    def disturbs_filter(self) -> bool:
        return bool(self.changed().keys() - AWAY_FROM_THE_FILTER)
