"""The grey codes that a device takes, and what each does to the light."""

from typing import NamedTuple

import numpy as np

from optexp.optics import slm as panel
from optexp.optics.settings import SLM
from optexp.rig.depths import frame_bits


class CodeTable(NamedTuple):
    """The code of each level that a panel is driven to. The values are the code's, which may be a rounded level."""

    code: np.ndarray
    amplitude: np.ndarray
    phase_rad: np.ndarray | None = None
    is_rounded: bool = False

    def as_lists(self) -> dict[str, list[float]]:
        """As in the manifest."""
        columns = {"code": self.code, "amplitude": self.amplitude, "phase_rad": self.phase_rad}
        return {name: values.tolist() for name, values in columns.items() if values is not None}


def spanning_codes(bits: int, depth: int) -> np.ndarray:
    """2^bits evenly spaced codes, from 0 to the top of a device's depth."""
    return np.linspace(0, 2**depth - 1, 2**bits).round().astype(int)


def code_tables(slm: SLM, phase_sign: int) -> dict[str, CodeTable]:
    """For the amplitude, the phase or both, whichever the panel modulates."""
    tables = {}
    if slm.modulation.amplitude:
        tables["amplitude"] = _amplitude_table(slm)
    if slm.has_phase_response:
        tables["phase"] = _phase_table(slm, phase_sign)
    return tables


def _spanning_levels(slm: SLM) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each level's code, that code counted in levels, and whether any code falls between two levels."""
    codes = spanning_codes(slm.bits or 1, frame_bits(slm))
    top_level = len(codes) - 1
    return codes, codes * top_level / codes[-1], bool(codes[-1] % top_level)


def _amplitude_table(slm: SLM) -> CodeTable:
    codes, in_levels, is_rounded = _spanning_levels(slm)
    return CodeTable(codes, panel.amplitude_of_level(in_levels, slm), is_rounded=is_rounded)


def _phase_table(slm: SLM, sign: int) -> CodeTable:
    levels = panel.phase_levels(slm)
    if slm.lut:  # it was measured in the device's own codes
        return CodeTable(levels.grey, levels.amplitude, sign * levels.phase_rad)
    if not slm.phase_range_rad:  # the code after the last would be a whole turn
        codes = levels.grey * 2 ** frame_bits(slm) // len(levels.grey)
        return CodeTable(codes, levels.amplitude, sign * levels.phase_rad)
    codes, in_levels, is_rounded = _spanning_levels(slm)
    phase_rad = in_levels * slm.phase_range_rad / (len(codes) - 1)
    return CodeTable(codes[levels.grey], levels.amplitude, sign * phase_rad[levels.grey], is_rounded)
