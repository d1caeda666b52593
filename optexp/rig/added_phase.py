"""A carrier and a flatness map: what they add to a filter's phase, and how the light then leaves the panel."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from optexp.optics.lut import TURN_RAD
from optexp.rig.codes import code_tables
from optexp.rig.filter_window import FilterWindow
from optexp.rig.flatness import read_flatness
from optexp.support.errors import BadInput


@dataclass(frozen=True)
class AddedPhase:
    """Pairs are (rows, columns), and maps cover the filter's window, the way round that the light meets it."""

    window: FilterWindow
    carrier: tuple[float, float] = (0.0, 0.0)  # cycles per panel pixel
    flatness_rad: np.ndarray | None = None  # the panel's own surface takes this off again

    @classmethod
    def of(cls, window: FilterWindow) -> Self:
        """What the options ask for. Refuses a carrier that cannot clear the zero order."""
        if not window.slm.has_phase_response:
            return cls(window)
        sides = zip(window.options.carrier or (0.0, 0.0), window.flips, strict=True)
        across, down = (-cycles if is_flipped else cycles for cycles, is_flipped in sides)
        added = cls(window, (down, across), _flatness_rad(window))
        if window.options.carrier:
            added._require_clear_of_zero_order()
        return added

    @property
    def is_empty(self) -> bool:
        return self.flatness_rad is None and not any(self.carrier)

    @property
    def cell_px(self) -> int:
        """The side of the squares of panel pixels that share a code."""
        return self.window.slm.macro_pixel if self.is_empty else 1

    @property
    def camera_shift(self) -> tuple[float, ...]:
        """How far the carrier moves the output on the camera, in samples."""
        return tuple(cycles * period for cycles, period in zip(self.carrier, self._period_panel_px, strict=True))

    @property
    def _period_panel_px(self) -> list[float]:
        return [period * self.window.slm.macro_pixel for period in self.window.stage.layout.period_px]

    def total_rad(self) -> np.ndarray:
        """At each panel pixel."""
        down, across = (cycles * self._from_axis_px(axis) for axis, cycles in enumerate(self.carrier))
        carrier_rad = TURN_RAD * np.add.outer(down, across)
        return carrier_rad if self.flatness_rad is None else carrier_rad + self.flatness_rad

    def to_filter_pixels(self, axis: int) -> np.ndarray:
        """(filter pixel, panel pixel): to the filter that gives the camera the same impulse response, on as many
        lags as it has pixels. Both run from edge to edge."""
        grid, period_px = self.window.stage.layout.filter_grid[axis], self._period_panel_px[axis]
        lags, macro_pixel = np.arange(grid) - grid // 2, self.window.slm.macro_pixel

        def responses(lags: np.ndarray, places_px: np.ndarray, side_px: int) -> np.ndarray:
            envelope = side_px * np.sinc(lags * side_px / period_px)
            return envelope[:, None] * np.exp(1j * TURN_RAD * np.outer(lags, places_px) / period_px)

        of_panel_pixels = responses(lags - self.camera_shift[axis], self._from_axis_px(axis), 1)
        return np.linalg.solve(responses(lags, lags * macro_pixel, macro_pixel), of_panel_pixels)

    def _from_axis_px(self, axis: int) -> np.ndarray:
        grid, macro_pixel = self.window.stage.layout.filter_grid[axis], self.window.slm.macro_pixel
        return np.arange(grid * macro_pixel) - grid // 2 * macro_pixel - (macro_pixel - 1) / 2

    def _require_clear_of_zero_order(self) -> None:
        """The zero order is an image of the input, at lag 0."""
        if self.window.stage.layer.is_tiled:
            raise BadInput("a tiled layer's windows lie clear of the zero order already: drop --carrier")
        needed = [max(-axis.lags[0], axis.lags[-1]) + 1 for axis in self.window.stage.geometry]
        if any(abs(shift) >= samples - 1e-6 for shift, samples in zip(self.camera_shift, needed, strict=True)):
            return
        down, across = (samples / period for samples, period in zip(needed, self._period_panel_px, strict=True))
        if min(down, across) <= 0.5:
            least = math.ceil(min(down, across) * 1e3) / 1e3
            fix = f"give --carrier {least:g} 0 or more" if across <= down else f"give --carrier 0 {least:g} or more"
        else:
            macro_pixel = math.ceil(2 * min(down, across) * self.window.slm.macro_pixel)
            fix = f"no carrier can below slm.macro_pixel={macro_pixel}, which `optexp evaluate` sets"
        raise BadInput(
            f"--carrier moves the output by {abs(self.camera_shift[1]):.3g} samples across and "
            f"{abs(self.camera_shift[0]):.3g} down, but it takes {needed[1]} or {needed[0]} to clear the zero "
            f"order: {fix}"
        )


def _flatness_rad(window: FilterWindow) -> np.ndarray | None:
    """Without its piston, which would only move the filter's wraps. None if nothing else is left."""
    options = window.options
    if not (options.flatness and options.flatness_2pi):
        return None
    turns = window.within(read_flatness(options.flatness, options.flatness_2pi, window.resolution_px))
    levels_rad = code_tables(window.slm, options.phase_sign)["phase"].phase_rad
    assert levels_rad is not None
    grey_direction = np.sign(levels_rad[-1] - levels_rad[0])
    phasors = np.exp(1j * grey_direction * TURN_RAD * turns)
    flatness_rad = np.angle(phasors * np.exp(-1j * np.angle(phasors.mean())))
    return flatness_rad if np.abs(flatness_rad).max() > 1e-9 else None
