"""Finding a layer's windows on the camera, by where the frames look most like what is expected."""

import math

import numpy as np

from optexp.loop.camera_map import CameraMap
from optexp.optics.layouts import Layout
from optexp.support.errors import DeviceError

LEAST_SEARCH = 2.0  # samples
SEARCH_SHARE = 0.025  # more, of the window's distance from the axis: the lenses' scale and the panels' rotation
COARSE_STEP, FINE_STEPS = 0.5, (0.125, 0.03125)
SAME_CAMERA = 0.03  # the relative difference of two maps that are taken to be one

Places = tuple[np.ndarray, np.ndarray]


def with_calibrated_scale(found: CameraMap, layout: Layout) -> CameraMap:
    """Calibration gives the scale and the rotation far better than a few spots, unless the camera was turned since."""
    if not (layout.calibration and layout.calibration.camera_map):
        return found
    linear = np.array(layout.calibration.camera_map)[:, :2]
    if np.linalg.norm(linear - found.linear) > SAME_CAMERA * np.linalg.norm(linear):
        return found
    return CameraMap(np.column_stack([linear, found.axis_px]), found.read_px)


def drawn_window(layout: Layout, filter_number: int) -> Places:
    """Rows and columns, which broadcast."""
    rows, columns = layout.window(filter_number)
    return rows[:, None].astype(float), columns.astype(float)


def found_window(
    layout: Layout, filter_number: int, camera: CameraMap, frames: list[np.ndarray], expected: np.ndarray
) -> Places:
    """Near its drawn place. `expected` has a (row, column) window for each of the frames."""
    assert layout.rig
    rows, columns = drawn_window(layout, filter_number)
    reach = LEAST_SEARCH + SEARCH_SHARE * math.hypot(rows.mean(), columns.mean())
    for step in (COARSE_STEP, *FINE_STEPS):
        shifts = step * np.arange(-math.ceil(reach / step), math.ceil(reach / step) + 1)
        tried = (rows + shifts[:, None, None, None], columns + shifts[:, None, None])
        seen = np.stack([camera.read(frame, *tried, is_rough=step == COARSE_STEP) for frame in frames], axis=2)
        down, across = np.unravel_index(_likeness(seen, expected).argmax(), seen.shape[:2])
        rows, columns, reach = rows + shifts[down], columns + shifts[across], step * 0.75
    if not camera.sees(rows, columns, layout.rig):
        x_px, y_px = camera.pixels(rows.mean(), columns.mean())
        raise DeviceError(
            f"the window round pixel ({x_px:.0f}, {y_px:.0f}) is off the camera's edge: centre the camera"
        )
    return rows, columns


def _likeness(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The cosine between the fields' magnitudes, for each shift down and across."""
    fields = np.sqrt(np.maximum(seen, 0)).reshape(*seen.shape[:2], -1)
    return fields @ np.sqrt(expected).ravel() / (np.linalg.norm(fields, axis=2) + 1e-9)
