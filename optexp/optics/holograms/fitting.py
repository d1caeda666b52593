"""Fitting a hologram, through the panel's model, so that its impulse response holds the wanted taps.

Only the lags that the windows can see are fitted. The rest of the plane takes the unwanted light.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from keras import ops
from scipy import ndimage

from optexp.numerics.arrays import Complex, Tensor, compiled, constant, fused, reciprocal
from optexp.optics import slm as panel
from optexp.optics.calibrated import as_the_light_meets
from optexp.optics.geometry import Axis
from optexp.optics.holograms.panel import as_drive, nominal_transmission, value_ranges
from optexp.optics.holograms.response import LagAxes, impulse_response, lag_axes
from optexp.optics.holograms.wanted import Wanted, tile_illumination
from optexp.optics.layouts import TiledLayout
from optexp.optics.lut import TURN_RAD

RELAXED_SHARE = 1 / 3  # of the steps pass over the panel's levels and crosstalk, and let phases wrap
RATE = 0.1  # Adam's first, as a share of each part's range
START_LIGHT_SHARE = 0.06
START_STEPS = 10  # after which the light share is free to find its best
LEAST_SCATTER = 2e-4  # keeps some light in the kernels on a bench with no errors
SMOOTHING_PER_CORRELATION = 0.25
MOMENTUM, POWER_MOMENTUM = 0.9, 0.95


class Fitted(NamedTuple):
    """One hologram, and how bright its taps came out."""

    hologram: np.ndarray
    scale: float  # of the wanted taps, as the impulse response holds them
    light_share: float  # η


class Goal(NamedTuple):
    """As (row lag, column lag)."""

    re: Tensor  # the taps, with unit power
    im: Tensor
    weights: Tensor  # how much an error at each lag matters
    scatter: Tensor  # the weighted error that the bench will add

    def scale_in(self, response: Complex) -> Tensor:
        """How much of the taps a response holds, by weighted least squares."""
        re, im = self.re * self.weights, self.im * self.weights
        return ops.sum(response.re * re + response.imag * im) * reciprocal(ops.sum(self.re * re + self.im * im))


class HologramFitter:
    """Fits one layer's holograms, one at a time."""

    def __init__(self, layout: TiledLayout, wanted: Wanted, seed: int) -> None:
        self._layout, self._wanted, self._random = layout, wanted, np.random.default_rng(seed)
        # Smooth inputs hardly see fine errors, so the response is judged after a blur like theirs.
        self._smoothing = SMOOTHING_PER_CORRELATION * wanted.neighbour_correlation
        rows, columns = lag_axes(layout)
        self._axes: LagAxes = (rows.smoothed(self._smoothing), columns.smoothed(self._smoothing))
        self._low, self._high = np.array(value_ranges(layout.optics.slm)).T[..., None, None]
        self._gradients = {is_relaxed: compiled(self._gradient(is_relaxed)) for is_relaxed in (True, False)}

    def fit(self, number: int, on_step: Callable[[], None]) -> Fitted:
        """From random values."""
        settings, slm = self._layout.optics.hologram, self._layout.optics.slm
        taps = self._wanted.taps[..., self._layout.filters_in(number)] / tile_illumination(self._layout)[:, None]
        taps_norm = np.linalg.norm(taps) or 1.0
        goal = self._goal(taps / taps_norm)
        values = constant(self._random.uniform(self._low, self._high, (len(self._low), *self._layout.filter_grid)))
        mean, power = ops.zeros_like(values), ops.zeros_like(values)
        for step in range(settings.steps):
            is_relaxed = slm.is_binary or step < RELAXED_SHARE * settings.steps
            light_share = settings.light_share or (START_LIGHT_SHARE if step < START_STEPS else 0.0)
            gradient = self._gradients[is_relaxed](values, goal, constant(math.sqrt(light_share)))
            progress = step / settings.steps
            pace = 1.0 if slm.is_binary else (1 + math.cos(math.pi * progress)) / 2
            rate = pace * _allowance(step) * RATE * (self._high - self._low)
            values, mean, power = _adam(values, gradient, mean, power, constant(rate))
            if slm.is_binary:
                values = self._hardened(values, progress)
            if slm.has_phase_response and is_relaxed:
                values = self._in_first_turn(values)
            values = ops.clip(values, constant(self._low), constant(self._high))
            on_step()
        scale = float(goal.scale_in(self._response(nominal_transmission(values, slm)))) or 1.0
        return Fitted(ops.convert_to_numpy(values), scale / taps_norm, scale**2)

    def _response(self, shown: Complex) -> Complex:
        return impulse_response(as_the_light_meets(shown, self._layout), self._axes)

    def _hardened(self, values: Tensor, progress: float) -> Tensor:
        """Grey values are pushed ever harder to the two levels, so that those still free can make up for the rest."""
        middle = constant((self._low + self._high) / 2)
        return middle + (values - middle) * (1 + progress**3)

    def _in_first_turn(self, values: Tensor) -> Tensor:
        """The phase, which is the last part, goes round to the nearer end of its range."""
        middle, turns = (self._low + self._high) / 2, np.zeros_like(self._low)
        turns[-1] = TURN_RAD
        return values - constant(turns) * ops.round((values - constant(middle)) / TURN_RAD)

    def _gradient(self, is_relaxed: bool) -> Callable[..., Tensor]:
        """Of the error over the signal. The taps' scale is the given one or, for 0, whatever the response holds."""
        slm = self._layout.optics.slm

        def relative_error(values: Tensor, goal: Goal, given_scale: Tensor) -> Tensor:
            shown = panel.transmission(as_drive(values, slm), slm) if is_relaxed else nominal_transmission(values, slm)
            response = self._response(shown)
            scale = ops.where(given_scale > 0, given_scale, goal.scale_in(response))
            error = response.plus(Complex(goal.re, goal.im).scaled(-ops.stop_gradient(scale)))
            scatter = goal.scatter * ops.stop_gradient(ops.mean(shown.power()))
            # Relative to this step's signal, so that the gradient's size stays steady for Adam.
            return (ops.sum(error.power() * goal.weights) + scatter) * ops.square(
                ops.stop_gradient(scale) * reciprocal(scale)
            )

        return lambda values, *rest: ops.grad(lambda values: relative_error(values, *rest))(values)

    def _goal(self, taps: np.ndarray) -> Goal:
        layout, (down, across) = self._layout, self._axes
        reach = np.array([len(axis.matrix) for axis in self._axes]) - 1
        response, weights = np.zeros(2 * reach + 1, complex), np.zeros(2 * reach + 1)
        rows, columns = layout.geometry
        tap_lags = [axis.centre - np.arange(axis.kernel) for axis in (rows, columns)]  # Conv2D correlates
        uses = np.outer(_uses(rows), _uses(columns))
        # The camera cannot see a filter's phase, and random ones keep the spectrum from peaking.
        phasors = np.exp(1j * self._random.uniform(0, TURN_RAD, taps.shape[3]))
        for number, tile in np.ndindex(taps.shape[3], layout.tiles):
            row, column = layout.kernel_lags[number, tile] + reach
            response[np.ix_(row + tap_lags[0], column + tap_lags[1])] += phasors[number] * taps[:, :, tile, number]
            weights[np.ix_(row + np.array(rows.lags), column + np.array(columns.lags))] += uses
        for axis in (0, 1):
            response = ndimage.convolve1d(response, [self._smoothing, 1, self._smoothing], axis, mode="constant")
        in_order = np.ix_(down.lags + reach[0], across.lags + reach[1])
        response, weights = response[in_order], weights[in_order]
        weights[reach[0] + 1] = weights[:, reach[1] + 1] = 0  # lag 0 stands twice
        down_power, across_power = (np.tile(np.square(np.abs(axis.matrix)).sum(axis=1), 2) for axis in self._axes)
        scatter = max(layout.scattered_share, LEAST_SCATTER) * (down_power @ weights @ across_power)
        return Goal(constant(response.real), constant(response.imag), constant(weights), constant(scatter))


def _uses(axis: Axis) -> np.ndarray:
    """For each of the axis's lags, the share of the places read that see an input sample through it."""
    return axis.lag_counts() / len(axis.samples)


def _allowance(step: int) -> float:
    """Adam's, for moments that start from 0."""
    return math.sqrt(1 - POWER_MOMENTUM ** (step + 1)) / (1 - MOMENTUM ** (step + 1))


@fused
def _adam(values: Tensor, gradient: Tensor, mean: Tensor, power: Tensor, rate: Tensor) -> list[Tensor]:
    """Keras's optimizers need variables, which could not be shared between traced functions on every back end."""
    mean = mean + (1 - MOMENTUM) * (gradient - mean)
    power = power + (1 - POWER_MOMENTUM) * (ops.square(gradient) - power)
    return [values - rate * mean / (ops.sqrt(power) + 1e-20), mean, power]
