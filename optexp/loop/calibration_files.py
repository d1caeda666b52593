"""The twin as a file of the `rig` group."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from optexp.loop.calibrating import Findings
from optexp.loop.checks import OF_THE_LAYER
from optexp.loop.settings import Connection, Drawing
from optexp.optics.lut import LookupTable
from optexp.optics.settings import SLM, Calibration, Noise, Rig
from optexp.support.files import write_text

TABLE_ROWS = 65
DIGITS = 6
HEADING = "# Written by `optexp calibrate`. Picking it gives every optical layer this `slm` and `noise` too.\n"


def twin_rig(found: Findings) -> Rig:
    """The drawing's figures, with how the bench differs."""
    rig, unknowns = found.patterns.rig, found.unknowns
    calibration = Calibration(
        **{name: _rounded(value) for name, value in unknowns._asdict().items() if name in Calibration.model_fields},
        input_reach=found.patterns.samples[0] // 2,
    )
    contrast = _rounded(unknowns.leak**-2) if unknowns.leak > 0 else None
    return rig.replace(calibration=calibration, input=rig.input.replace(contrast=contrast))


def twin_panel(found: Findings) -> SLM:
    """Only the zero order's ratio to the modulated field shows on a camera, so the fill factor stays as drawn."""
    slm, unknowns = found.patterns.slm, found.unknowns
    zero_order = complex(*unknowns.zero_order)
    grey = np.unique(np.linspace(0, len(unknowns.response_rad) - 1, TABLE_ROWS).round().astype(int))
    phase_rad = unknowns.response_rad[grey] - np.angle(zero_order)  # the model's zero order has the phase 0
    fill_factor = min(slm.fill_factor, 0.999 / (1 + abs(zero_order)))
    return slm.replace(
        lut=LookupTable(source="calibrated", grey=grey.tolist(), phase=_rounded(phase_rad)),
        lut_phase_unit="rad",
        phase_range_rad=None,
        crosstalk_px=_rounded(max(unknowns.crosstalk_px, 0)),
        fill_factor=_rounded(fill_factor),
        zero_order=_rounded(fill_factor * abs(zero_order)),
    )


def twin_noise(found: Findings) -> Noise:
    """The camera's, and as much scatter as would leave what the twin cannot predict."""
    dn_per_e, read_noise_e = found.noise
    return Noise(
        speckle=_rounded(1 - np.sqrt(max(found.correlation, 0))),
        photons=_rounded((found.top_dn - found.dark_dn) / dn_per_e) if dn_per_e else None,
        read_noise_e=_rounded(read_noise_e),
        camera_bits=found.top_dn.bit_length(),
    )


def write_twin(path: Path, found: Findings, connection: Connection) -> None:
    """With the way to the same devices."""
    if connection.is_virtual and not connection.drawing:  # or it would be built to its own twin's figures
        connection = connection.replace(drawing=Drawing(rig=found.patterns.rig, slm=found.patterns.slm))
    devices = connection.model_dump(mode="json", exclude_defaults=True) | {"driver": connection.driver}
    seed = {"faults_seed": devices.pop("faults_seed")} if "faults_seed" in devices else {}
    tree = twin_rig(found).model_dump(mode="json") | {
        "slm": twin_panel(found).model_dump(mode="json", exclude=OF_THE_LAYER),
        "noise": twin_noise(found).changed(),
        "devices": devices,
        **seed,
    }
    write_text(path, HEADING + yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, width=120))


def _rounded(values: Any) -> Any:
    return np.round(np.asarray(values, float), DIGITS).tolist()
