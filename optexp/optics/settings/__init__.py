"""What describes an optical layer's hardware, and which combinations make sense."""

from optexp.optics.settings.calibration import Calibration
from optexp.optics.settings.light_path import Convolution, Hologram, Optics
from optexp.optics.settings.noise import Noise
from optexp.optics.settings.panel import SLM, Bits
from optexp.optics.settings.rig import Rig

__all__ = ["SLM", "Bits", "Calibration", "Convolution", "Hologram", "Noise", "Optics", "Rig"]
