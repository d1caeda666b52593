"""What calibration has found, in physical units, and what a lab could realign."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from optexp.loop.calibrating import Findings
from optexp.loop.calibration_files import twin_noise, twin_panel, twin_rig
from optexp.loop.camera_map import CameraMap
from optexp.optics.lut import TURN_RAD
from optexp.optics.surfaces import surface
from optexp.rig.rasters import Raster
from optexp.support.figures import new_figure

PLACES = np.linspace(-1, 1, 101)
SHOWN_SAMPLES = 48


def report_lines(found: Findings) -> list[str]:
    """The figures, and then the advice."""
    advice = [f"- {step}" for step in _advice(found)] or ["- nothing: the bench is well aligned"]
    return [*_figures(found), "", "The twin holds all of this. To realign, and then calibrate again:", *advice]


def _figures(found: Findings) -> list[str]:
    unknowns, slm, noise, patterns = found.unknowns, twin_panel(found), twin_noise(found), found.patterns
    rig, camera = twin_rig(found), CameraMap(unknowns.camera_map, patterns.rig.camera.read_px)
    response_rad = unknowns.response_rad
    bend_rad = np.std(response_rad - np.linspace(response_rad[0], response_rad[-1], len(response_rad)))
    beam = np.exp(surface(unknowns.beam, PLACES, PLACES))
    error = np.linalg.norm(found.predicted - found.measured) / np.linalg.norm(found.measured)
    shot = (
        f"{found.noise.dn_per_e:.3f} DN per electron, read noise {noise.read_noise_e:.1f} electrons, "
        f"{noise.photons:,.0f} electrons at full scale"
        if noise.photons
        else "none"
    )
    figures = {
        "twin": f"correlation {found.correlation:.4f} and {error:.1%} rms error, on {len(found.measured)} frames "
        f"that it was not fitted to; {found.frames_grabbed} camera frames in all",
        "camera": f"{_orientation(camera)}; a sample is {camera.sample_px:.4f} pixels; "
        f"the axis meets it at {_pair(camera.axis_px, 2)} pixels",
        "camera noise": f"{shot}; dark level {found.dark_dn:.1f} DN",
        "first lens": f"P = {patterns.period_px * unknowns.scale:.2f} pixels, as for f1 = {_true_f1_mm(found):.2f} mm",
        "filter panel": f"turned by {1e3 * unknowns.rotation_rad:.2f} mrad; the axis is {_pair(unknowns.axis_px, 2)} "
        f"pixels, or {_pair(unknowns.axis_px * slm.pitch_um, 0)} µm, from its centre",
        "phase response": f"{'rises' if response_rad[-1] > response_rad[0] else 'falls'} by {np.ptp(response_rad):.2f} "
        f"rad ({np.ptp(response_rad) / math.pi:.2f}π), and bends by {bend_rad:.2f} rad rms",
        "crosstalk": f"σ = {slm.crosstalk_px:.3f} pixels, or {slm.crosstalk_px * (slm.pitch_um or 0):.2f} µm",
        "zero order": f"{abs(complex(*unknowns.zero_order)):.1%} of the modulated field",
        "aberration": f"{np.linalg.norm(unknowns.aberration_rad):.2f} rad rms, of which "
        f"{abs(_defocus_rad(found)):.2f} is defocus",
        "input panel": f"over {patterns.stop_mm:.2f} mm, the beam's field falls to {beam.min() / beam.max():.0%} "
        f"and its flatness is {np.linalg.norm(unknowns.input_phase_rad):.2f} rad rms; "
        + (f"contrast {rig.input.contrast:,.0f}:1" if rig.input.contrast else "no leak"),
    }
    return [f"{name:<15} {text}" for name, text in figures.items()]


def _advice(found: Findings) -> Iterator[str]:
    unknowns, rig, pitch_um = found.unknowns, found.patterns.rig, found.patterns.slm.pitch_um
    if found.correlation < 0.9:
        yield "look for stray light, vibration or flicker: the twin predicts its frames poorly"
    if np.hypot(*unknowns.axis_px) > 1:
        yield f"move the filter panel by {_pair(unknowns.axis_px * pitch_um, 0)} µm, along its x and y"
    if abs(unknowns.rotation_rad) > 1e-3:
        yield f"turn the filter panel by {-1e3 * unknowns.rotation_rad:.1f} mrad, from x towards y"
    if abs(unknowns.scale - 1) > 0.005:
        yield f"check the first lens and the pitches: f1 acts as {_true_f1_mm(found):.2f} mm, not {rig.f1_mm:g}"
    camera_off_px = unknowns.camera_map[:, 2] - Raster.of_camera(rig).axis_px
    if np.hypot(*camera_off_px) > 0.02 * min(rig.camera.resolution_px):
        yield f"move the camera by {_pair(camera_off_px * rig.camera.pitch_um, 0)} µm, along its x and y"
    if abs(_defocus_rad(found)) > 0.2:
        yield f"focus the camera, which is {abs(_defocus_um(found)):.0f} µm out along the axis"
    if np.ptp(unknowns.response_rad) < 0.95 * TURN_RAD:
        yield "raise the panel's voltage range: its phase spans less than a turn"
    if np.ptp(surface(unknowns.beam, PLACES, PLACES)) > math.log(2):
        yield "widen or centre the beam on the input panel"


def _defocus_um(found: Findings) -> float:
    """A path of z gives the phase πλzν². At the middle of the aperture's edge, that is 2.37 times its rms."""
    rig = found.patterns.rig
    edge_cycles_per_um = 0.5 / (rig.input.sample_um * rig.f2_mm / rig.f1_mm)
    edge_rad = 1.5 * math.sqrt(2.5) * _defocus_rad(found)
    return edge_rad / (math.pi * 1e-3 * rig.wavelength_nm * edge_cycles_per_um**2)


def _true_f1_mm(found: Findings) -> float:
    return found.patterns.rig.f1_mm * found.unknowns.scale


def _defocus_rad(found: Findings) -> float:
    weights = found.unknowns.aberration_rad
    return (weights[0, 2] + weights[2, 0]) / math.sqrt(2)


def _orientation(camera: CameraMap) -> str:
    is_mirrored = np.linalg.det(camera.linear) < 0
    down_x, down_y = camera.linear[:, 1]
    turn = f"turned by {math.degrees(math.atan2(-down_x, down_y)):.2f}°"
    return f"mirrored left to right, and {turn}" if is_mirrored else turn


def _pair(values: np.ndarray, digits: int) -> str:
    return f"({values[0]:.{digits}f}, {values[1]:.{digits}f})"


def report_figure(found: Findings) -> Figure:
    """The panel, the camera, the two surfaces, and the middle of a frame that the twin was not fitted to."""
    figure, unknowns, patterns = new_figure(13, 7.5), found.unknowns, found.patterns
    (response, aberration, predicted), (transfer, beam, measured) = figure.subplots(2, 3)
    response.plot(unknowns.response_rad - unknowns.response_rad[0], label="measured")
    response.plot(patterns.table.code, patterns.table.phase_rad, "--", color="grey", label="as drawn")
    response.set(title="Phase response", xlabel="grey code", ylabel="phase (rad)")
    response.legend()
    signals_dn, variances_dn2 = found.transfer_curve
    dn_per_e, read_noise_e = found.noise
    transfer.plot(signals_dn, variances_dn2, ".", label="measured")
    transfer.plot(signals_dn, dn_per_e * signals_dn + (dn_per_e * read_noise_e) ** 2, color="grey", label="fitted")
    transfer.set(title="Camera noise", xlabel="signal (DN)", ylabel="variance (DN²)")
    transfer.legend()
    surfaces = [
        (aberration, "Aberration (rad)", surface(unknowns.aberration_rad, PLACES, PLACES), patterns.rig.period_mm),
        (beam, "Beam's field", np.exp(surface(unknowns.beam, PLACES, PLACES)), patterns.stop_mm),
    ]
    for axes, title, values, side_mm in surfaces:
        figure.colorbar(axes.imshow(values, extent=np.array([-1, 1, 1, -1]) * side_mm / 2))
        axes.set(title=title, xlabel="x (mm)", ylabel="y (mm)")
    white = np.quantile(found.measured[0], 0.995)
    for axes, title, frames in (
        (predicted, "A new frame: twin", found.predicted),
        (measured, "A new frame: bench", found.measured),
    ):
        axes.imshow(frames[0, :SHOWN_SAMPLES, :SHOWN_SAMPLES], cmap="gray", vmin=0, vmax=white)
        axes.set(title=title, xlabel="samples")
    return figure
