"""`optexp calibrate`: from test patterns on the bench to its twin."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import interpolate, ndimage

from optexp.layers.hologram import OnProgress
from optexp.loop import spots, twin_fit
from optexp.loop.bench import Bench
from optexp.loop.camera_map import CameraMap
from optexp.loop.patterns import Patterns
from optexp.loop.photon_transfer import CameraNoise, fit_camera, transfer_curve
from optexp.loop.stops import Box
from optexp.loop.twin import Twin, Unknowns
from optexp.loop.twin_fit import Speckle, TwinFitter, surface_zeros
from optexp.optics.settings import SLM, Rig
from optexp.rig.depths import frame_bits
from optexp.support.errors import BadInput

INPUT_REACH, CAMERA_REACH = 0.3, 0.15  # of P. Together they stay within one period of the impulse response
FITTED_FRAMES, HELD_OUT_FRAMES = 4, 2
LIT_SHARE = 0.15  # of a random input: more would put most of its light on the filter's middle pixel
START_CROSSTALK_PX = 0.3


@dataclass(frozen=True)
class Findings:
    """What calibration has measured."""

    patterns: Patterns
    unknowns: Unknowns
    noise: CameraNoise
    dark_dn: float
    top_dn: int
    transfer_curve: tuple[np.ndarray, np.ndarray]
    predicted: np.ndarray  # (frame, row, column), for frames that the twin was not fitted to
    measured: np.ndarray
    frames_grabbed: int

    @property
    def correlation(self) -> float:
        """Of those frames with the twin's."""
        return float(np.mean([twin_fit.correlation(*pair) for pair in zip(self.predicted, self.measured, strict=True)]))


def calibration_patterns(rig: Rig, slm: SLM) -> Patterns:
    """With the stops that calibration needs, or BadInput if it cannot be done on this panel."""
    if not slm.modulation.is_phase_only:
        raise BadInput(f"calibrate fits a phase panel, not mode={slm.mode}: pick one, as in optical/slm=lcos_8bit")
    assert slm.resolution_px and slm.pitch_um
    grid = round(rig.period_px(slm.pitch_um))
    if grid > min(slm.resolution_px):
        raise BadInput(
            f"one period of the spectrum takes {grid} pixels, more than the filter panel has: lower rig.f1_mm"
        )
    input_room = (min(rig.input.resolution_px) // rig.input.sample_px - 1) // 2
    reach = int(min(INPUT_REACH * grid, input_room, 0.8 * rig.camera_reach))
    left, top = (side // 2 - grid // 2 for side in slm.resolution_px)
    return Patterns(rig, slm, (2 * reach + 1, 2 * reach + 1), Box(left, top, grid, grid))


def calibrate(bench: Bench, patterns: Patterns, on_progress: OnProgress) -> Findings:
    """Spots give the rough geometry, and a ramp the camera's noise. Random frames then give all the rest."""
    report = partial(on_progress, "showing test patterns")
    report(0, 4)
    dark_variance_dn2, camera = spots.first_look(bench, patterns)
    curve = _transfer_curve(bench, patterns)
    report(1, 4)
    deflection = spots.find_deflection(bench, patterns, camera)
    report(2, 4)
    start = _start(patterns, camera, deflection, spots.find_axis_px(bench, patterns, camera, deflection))
    report(3, 4)
    speckles = [_speckle(bench, patterns, number) for number in range(FITTED_FRAMES + HELD_OUT_FRAMES)]
    camera_reach = int(min(CAMERA_REACH * patterns.period_px, 0.8 * patterns.rig.camera_reach))
    fitter, steps = TwinFitter(Twin(patterns, camera_reach, start)), iter(range(1, twin_fit.MOST_STEPS + 1))
    unknowns = fitter.fit(
        speckles[:FITTED_FRAMES], lambda: on_progress("fitting the twin", next(steps), twin_fit.MOST_STEPS)
    )
    predicted, measured = np.stack(
        [fitter.predicted_and_measured(unknowns, each) for each in speckles[FITTED_FRAMES:]], 1
    )
    return Findings(
        patterns=patterns,
        unknowns=unknowns,
        noise=fit_camera(*curve, dark_variance_dn2, bench.range_dn),
        dark_dn=bench.dark_dn,
        top_dn=bench.top_dn,
        transfer_curve=curve,
        predicted=predicted,
        measured=measured,
        frames_grabbed=bench.frames_grabbed,
    )


def _transfer_curve(bench: Bench, patterns: Patterns) -> tuple[np.ndarray, np.ndarray]:
    """Through a clear filter, whose flicker cannot pass for the camera's noise."""
    bench.show_filter(patterns.clear_filter())
    bench.show_input(patterns.input_frame(np.sqrt(np.linspace(0, 1, patterns.samples[1]))))
    return transfer_curve(_well_exposed(bench), bench.grab())


def _speckle(bench: Bench, patterns: Patterns, number: int) -> Speckle:
    """Every other input is smooth, and so looks at the filter's middle, where the fit can find its feet."""
    random = np.random.default_rng(number)
    shares = (random.random(patterns.samples) < LIT_SHARE).astype(float)
    if number % 2:
        smooth = ndimage.gaussian_filter(random.standard_normal(patterns.samples), 1)
        shares = np.clip(smooth / smooth.std() - 0.5, 0, 1)
    codes = random.integers(2 ** frame_bits(patterns.slm), size=patterns.aperture[2:], dtype=np.int32)
    bench.show_filter(patterns.filter_frame(codes))
    bench.show_input(patterns.input_frame(shares))
    return Speckle(patterns.as_shown(shares), codes, _well_exposed(bench))


def _well_exposed(bench: Bench) -> np.ndarray:
    return bench.expose(bench.grab, lambda frame: float(np.quantile(frame, 1 - 1e-4)))


def _start(patterns: Patterns, camera: CameraMap, deflection: complex, axis_px: np.ndarray) -> Unknowns:
    direction, table = np.sign(deflection.real), patterns.table
    drawn_rad = interpolate.make_interp_spline(table.code, table.phase_rad, k=1)
    return Unknowns(
        scale=abs(deflection),
        rotation_rad=np.angle(direction * deflection),
        axis_px=axis_px,
        aberration_rad=surface_zeros(twin_fit.ABERRATION_ORDER),
        response_rad=direction * drawn_rad(np.arange(2 ** frame_bits(patterns.slm))),
        crosstalk_px=START_CROSSTALK_PX,
        zero_order=np.zeros(2),
        beam=surface_zeros(twin_fit.BEAM_ORDER),
        input_phase_rad=surface_zeros(twin_fit.FLATNESS_ORDER),
        leak=patterns.rig.input.leak,
        camera_map=camera.matrix,
    )
