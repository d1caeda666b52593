"""The bench's geometry, roughly, from where single spots land on the camera. Pairs are (x, y)."""

import math

import cv2
import numpy as np
from scipy import ndimage

from optexp.loop.bench import Bench
from optexp.loop.camera_map import CameraMap
from optexp.loop.patterns import Patterns
from optexp.support.errors import DeviceError

SPOT_PLACES = np.array([(0, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)])  # as shares of the room within the field stop
SPOT_SIGMA = 2.0  # in samples: so smooth that its light stays near the filter's middle, where aberrations are small
SPOT_EDGE = 0.3  # of its peak
MOST_MISFIT = 1.0  # samples
MOST_SCALE_ERROR, MOST_TURN_RAD = 0.1, 0.08
FOCUS = 1.5  # samples of shift for each pixel that the filter is off the axis


def first_look(bench: Bench, patterns: Patterns) -> tuple[float, CameraMap]:
    """Set the stops and take the dark level. Gives the dark variance, and the map of a camera turned any way."""
    bench.set_stops(patterns.stops)
    bench.show_filter(patterns.clear_filter())
    bench.show_input(patterns.input_frame(0.0))
    return bench.take_dark_level(), _find_camera(bench, patterns)


def _find_camera(bench: Bench, patterns: Patterns) -> CameraMap:
    sigma = _spot_sigma(patterns)
    places = SPOT_PLACES * np.maximum(np.array(patterns.samples[::-1]) * 0.45 - 2 * sigma, 1).round()
    pixels = []
    for place in places:
        bench.show_input(patterns.spot(sigma, place))
        pixels.append(_spot_px(bench))
    upside_down = np.column_stack([-places, np.ones(len(places))])
    found = CameraMap(np.linalg.lstsq(upside_down, pixels)[0].T, bench.rig.camera.read_px)
    if np.abs(upside_down @ found.matrix.T - pixels).max() > MOST_MISFIT * bench.rig.camera_sample_px:
        raise DeviceError(
            "the spots on the camera do not follow those on the input panel. Check that the camera sees the whole "
            "input; if its frames come late, raise rig.devices.stale_frames or settle_s"
        )
    if abs(found.sample_px / bench.rig.camera_sample_px - 1) > MOST_SCALE_ERROR:
        raise DeviceError(
            f"a sample is {found.sample_px:.3g} pixels wide on the camera, and the rig's figures give "
            f"{bench.rig.camera_sample_px}: check the lenses and the pitches, and that the frames are fresh"
        )
    return found


def find_deflection(bench: Bench, patterns: Patterns, camera: CameraMap) -> complex:
    """A grating's true shift over the one that was meant, as x + iy. It is negative where the phase runs backwards."""
    bench.show_input(patterns.spot(_spot_sigma(patterns)))
    shift, found = _test_shift(patterns), []
    for direction in np.eye(2):
        there, back = (_deflected(bench, patterns.deflector(sign * shift * direction), camera) for sign in (1, -1))
        found.append(complex(*(there - back)) / (2 * shift))
    along_x, along_y = found[0], found[1] / 1j
    if abs(along_x + along_y) < abs(along_x - along_y):
        raise DeviceError("the filter panel is mirrored against the input: change rig.devices.filter_is_mirrored")
    deflection = (along_x + along_y) / 2
    if abs(abs(deflection) - 1) > MOST_SCALE_ERROR or abs(deflection.imag) > MOST_TURN_RAD:
        raise DeviceError(
            f"a grating moves the image by {abs(deflection):.2f} times what it should, and "
            f"{math.degrees(np.angle(deflection)):.0f}° off its direction. Check that the filter panel shows its "
            "frames and lies square, and check the polarisation, the phase stroke and rig.f1_mm"
        )
    return deflection


def find_axis_px(bench: Bench, patterns: Patterns, camera: CameraMap, deflection: complex) -> np.ndarray:
    """A wide spot's light meets the filter on the axis alone, and a lens there deflects it by how far off that is."""
    bench.show_input(patterns.spot(min(patterns.samples) / 16))
    carrier = np.array([_test_shift(patterns), 0])  # only a grating's first order is free of the phase response
    one, other = (_deflected(bench, patterns.deflector(carrier, sign * FOCUS), camera) for sign in (1, -1))
    return (one - other) / (2 * FOCUS * deflection.real)


def _spot_sigma(patterns: Patterns) -> float:
    return min(SPOT_SIGMA, min(patterns.samples) / 8)


def _test_shift(patterns: Patterns) -> float:
    return min(patterns.period_px / 5, patterns.rig.camera_reach / 2)


def _deflected(bench: Bench, filter_frame: np.ndarray, camera: CameraMap) -> np.ndarray:
    bench.show_filter(filter_frame)
    return camera.place(_spot_px(bench))


def _spot_px(bench: Bench) -> np.ndarray:
    """The middle of the brightest spot."""
    frame = bench.expose(bench.grab, lambda frame: float(cv2.medianBlur(frame, 3).max()))  # without hot pixels
    smooth = cv2.GaussianBlur(frame, (0, 0), bench.rig.camera_sample_px)
    above_edge = np.maximum(smooth - SPOT_EDGE * smooth.max(), 0)
    patches = ndimage.label(above_edge)[0]
    return np.array(ndimage.center_of_mass(above_edge, patches, patches.flat[smooth.argmax()])[::-1])
