"""The depths of the grey codes that the two panels take."""

from optexp.optics.settings import SLM, Rig
from optexp.support.errors import BadInput

DEFAULT_BITS = 8


def frame_bits(slm: SLM) -> int:
    """The depth of the codes that the panel takes."""
    needed = max(slm.lut.grey).bit_length() if slm.lut else slm.bits or 1
    if slm.frame_bits and slm.frame_bits < needed:
        raise BadInput(f"its levels need codes of {needed} bits, but frame_bits is {slm.frame_bits}")
    return slm.frame_bits or max(needed, DEFAULT_BITS)


def input_depth(rig: Rig) -> int:
    """The depth of the codes that the input panel takes."""
    return DEFAULT_BITS if rig.input.binary else max(rig.input.bits, DEFAULT_BITS)
