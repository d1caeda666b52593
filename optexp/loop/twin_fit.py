"""Fitting the twin to speckle frames. Each depends on every unknown, so a few are enough."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from keras import ops
from scipy import optimize

from optexp.loop.camera_map import CameraMap
from optexp.loop.twin import Twin, Unknowns
from optexp.numerics.arrays import Tensor, compiled, constant
from optexp.optics.surfaces import orders_between, unit_polynomials

ABERRATION_ORDER, BEAM_ORDER, FLATNESS_ORDER, RESPONSE_ORDER = 8, 4, 7, 9
MOST_STEPS = 120
SLOPE_STEP = 0.25  # samples


class Speckle(NamedTuple):
    """A random input and a random filter, and what the camera saw."""

    shares: np.ndarray
    codes: np.ndarray
    frame: np.ndarray


class TwinFitter:
    """By L-BFGS. A step of 1 in any of its variables changes the speckle about equally."""

    def __init__(self, twin: Twin) -> None:
        self._twin, self._places = twin, np.arange(-twin.camera_reach, twin.camera_reach + 1)
        directions = _directions(twin)
        self._ends = np.cumsum([len(each) for each in directions])
        self._directions = directions
        self._error_and_gradient = compiled(self._differentiated)

    def fit(self, speckles: Sequence[Speckle], on_step: Callable[[], None]) -> Unknowns:
        def mean_error(steps: np.ndarray) -> tuple[float, np.ndarray]:
            errors, gradients = zip(*(self._error(steps, speckle) for speckle in speckles), strict=True)
            return float(np.mean(errors)), np.mean(gradients, axis=0, dtype=float)

        options = {"maxiter": MOST_STEPS, "maxcor": 40, "ftol": 1e-6, "gtol": 0}
        start = np.zeros(self._ends[-1])
        found = optimize.minimize(
            mean_error, start, jac=True, method="L-BFGS-B", options=options, callback=lambda _: on_step()
        )
        return self._as_numpy(found.x)

    def predicted_and_measured(self, unknowns: Unknowns, speckle: Speckle) -> tuple[np.ndarray, np.ndarray]:
        """Intensities, in the camera's counts."""
        as_tensors = Unknowns(*map(constant, unknowns))
        predicted = ops.convert_to_numpy(self._twin.intensity(as_tensors, constant(speckle.shares), speckle.codes))
        measured = self._read(unknowns, speckle, 0, 0)
        return predicted * (measured.sum() / predicted.sum()), measured

    def _unknowns(self, steps: Tensor) -> Unknowns:
        parts = zip(self._twin.start, self._directions, ops.split(steps, self._ends[:-1].tolist()), strict=True)
        return Unknowns(*(constant(start) + ops.tensordot(step, constant(each), 1) for start, each, step in parts))

    def _as_numpy(self, steps: np.ndarray) -> Unknowns:
        return Unknowns(*(ops.convert_to_numpy(each).astype(float) for each in self._unknowns(constant(steps))))

    def _read(self, unknowns: Unknowns, speckle: Speckle, down: float, across: float) -> np.ndarray:
        camera = CameraMap(unknowns.camera_map, self._twin.patterns.rig.camera.read_px)
        return camera.read(speckle.frame, self._places[:, None] + down, self._places + across)

    def _error(self, steps: np.ndarray, speckle: Speckle) -> tuple[float, np.ndarray]:
        unknowns, step = self._as_numpy(steps), SLOPE_STEP
        left, right, above, below, here = (
            self._read(unknowns, speckle, *shift) for shift in ((0, -step), (0, step), (-step, 0), (step, 0), (0, 0))
        )
        by_place = np.stack([right - left, below - above], axis=-1) / (2 * step)
        by_pixel = by_place @ np.linalg.inv(unknowns.camera_map[:, :2])
        arguments = map(constant, (steps, speckle.shares, here, by_pixel))
        error, gradient = self._error_and_gradient(ops.convert_to_tensor(speckle.codes, "int32"), *arguments)
        return float(error), ops.convert_to_numpy(gradient)

    def _differentiated(
        self, codes: Tensor, steps: Tensor, shares: Tensor, measured: Tensor, slopes: Tensor
    ) -> list[Tensor]:
        """The frame is read outside the graph, so its slopes carry the gradient to the camera's map."""
        places = constant(np.stack(np.broadcast_arrays(self._places, self._places[:, None], 1), axis=-1))
        errors = []

        def error(steps: Tensor) -> Tensor:
            unknowns = self._unknowns(steps)
            moved_px = ops.matmul(places, ops.transpose(unknowns.camera_map - ops.stop_gradient(unknowns.camera_map)))
            seen = measured + ops.sum(slopes * moved_px, axis=-1)
            errors.append(1 - correlation(self._twin.intensity(unknowns, shares, codes), seen))
            return errors[-1]

        gradient = ops.grad(error)(steps)
        return [errors[-1], gradient]


def correlation(first: Tensor, second: Tensor) -> Tensor:
    """Pearson's, over all values."""
    first, second = ((values - ops.mean(values)) / ops.std(values) for values in (first, second))
    return ops.mean(first * second)


def surface_zeros(order: int) -> np.ndarray:
    """A flat surface, with room for weights up to this order."""
    return np.zeros((order + 1, order + 1))


def _directions(twin: Twin) -> Unknowns:
    """For each unknown, how each of its variables changes it. Piston and tilt are left to the camera and the axis."""
    codes, period_px = len(twin.start.response_rad), twin.patterns.period_px
    camera_px = twin.patterns.rig.camera_sample_px * np.array([1 / twin.camera_reach, 1 / twin.camera_reach, 0.6])
    return Unknowns(
        scale=np.array([3 / period_px]),
        rotation_rad=np.array([3 / period_px]),
        axis_px=np.eye(2) * 0.3 * period_px / twin.input_reach,
        aberration_rad=1.2 * _surface_directions(2, ABERRATION_ORDER),
        response_rad=unit_polynomials(np.linspace(-1, 1, codes), RESPONSE_ORDER).T[1:],
        crosstalk_px=np.array([0.2]),
        zero_order=np.eye(2) * 0.5,
        beam=_surface_directions(1, BEAM_ORDER),
        input_phase_rad=_surface_directions(2, FLATNESS_ORDER),
        leak=np.array([0.3]),
        camera_map=np.eye(6).reshape(6, 2, 3) * camera_px,
    )


def _surface_directions(lowest: int, highest: int) -> np.ndarray:
    is_used = orders_between(lowest, highest)
    return np.eye(is_used.size)[is_used.ravel()].reshape(-1, *is_used.shape)
