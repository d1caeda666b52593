"""What is wrong with a virtual rig. Only that rig, and tests, may read it. Pairs are (x, y)."""

import math
from dataclasses import dataclass
from typing import Self

import hcipy
import numpy as np

WAVES = 8


@dataclass(frozen=True)
class Wavefront:
    """A smooth phase over a square that runs from −1 to 1: a piston, two tilts, defocus and some long waves."""

    weights_rad: tuple[float, ...] = (0.0,) * 4
    waves: tuple[tuple[float, ...], ...] = ()  # each one's rad per unit along x and y, and its phase

    @classmethod
    def drawn(cls, random: np.random.Generator) -> Self:
        """Level on the whole. Vendors' flatness maps leave 0.46 to 0.87 rad rms after tilt and defocus."""
        waves = tuple(map(tuple, random.uniform(-math.pi, math.pi, (WAVES, 3))))
        modes = _modes(hcipy.make_uniform_grid([64, 64], 2), waves)

        def beyond(lower_modes: int, weights: np.ndarray, rms_rad: float) -> np.ndarray:
            weights[:lower_modes] -= np.linalg.lstsq(modes[:, :lower_modes], modes @ weights)[0]
            return weights * rms_rad / np.std(modes @ weights)

        defocus = beyond(3, np.eye(4 + WAVES)[3] * random.choice([-1, 1]), random.uniform(0.5, 0.8))
        return cls(tuple(defocus + beyond(4, random.normal(size=4 + WAVES), random.uniform(0.7, 1.0))), waves)

    def on(self, grid: hcipy.Grid) -> np.ndarray:
        """In rad, as (row, column)."""
        return (_modes(grid, self.waves) @ self.weights_rad).reshape(grid.shape)


def _modes(grid: hcipy.Grid, waves: tuple[tuple[float, ...], ...]) -> np.ndarray:
    x, y = grid.points.T
    ripples = [np.cos(across * x + down * y + phase_rad) for across, down, phase_rad in waves]
    return np.column_stack([np.ones_like(x), x, y, x**2 + y**2, *ripples])


@dataclass(frozen=True)
class Faults:
    """The defaults are a flawless bench. None leaves a device's figure as its drawing has it."""

    f1_factor: float = 1.0
    f2_factor: float = 1.0
    filter_turn_rad: float = 0.0
    axis_px: tuple[float, float] = (0.0, 0.0)  # from the filter panel's centre
    aberration: Wavefront = Wavefront()
    stroke_factor: float = 1.0  # negative where the phase falls as the grey level rises
    response_gamma: float = 1.0
    response_ripple_rad: float = 0.0
    pixel_error_rad: float = 0.0
    crosstalk_px: float | None = None
    zero_order: float | None = None
    beam_waist: float = math.inf  # in half-widths of the input panel
    beam_centre: tuple[float, float] = (0.0, 0.0)
    input_flatness: Wavefront = Wavefront()
    contrast: float | None = None
    camera_shift_px: tuple[float, float] = (0.0, 0.0)
    camera_turn_rad: float = 0.0
    camera_flips: tuple[int, int] = (1, 1)
    dark_dn: float = 0.0
    full_well_e: float | None = None
    read_noise_e: float = 0.0

    @classmethod
    def drawn(cls, seed: int) -> Self:
        random = np.random.default_rng(seed)

        def either_way(least: float, most: float) -> float:
            return random.uniform(least, most) * random.choice([-1, 1])

        return cls(
            f1_factor=1 + either_way(0.01, 0.015),
            f2_factor=1 + either_way(0.01, 0.015),
            filter_turn_rad=either_way(0.003, 0.008),
            axis_px=(either_way(1, 5), either_way(1, 5)),
            aberration=Wavefront.drawn(random),
            stroke_factor=(1 + either_way(0.1, 0.2)) * random.choice([-1, 1]),
            response_gamma=math.exp(either_way(0.15, 0.3)),
            response_ripple_rad=either_way(0.05, 0.15),
            pixel_error_rad=0.03,
            crosstalk_px=random.uniform(0.38, 0.46),
            zero_order=random.uniform(0.04, 0.07),
            beam_waist=random.uniform(1.0, 1.5),
            beam_centre=(either_way(0.05, 0.2), either_way(0.05, 0.2)),
            input_flatness=Wavefront.drawn(random),
            contrast=random.uniform(300, 700),
            camera_shift_px=(either_way(3, 12), either_way(3, 12)),
            camera_turn_rad=math.radians(either_way(0.5, 2)),
            camera_flips=[(-1, 1), (1, -1), (-1, -1)][random.integers(3)],
            dark_dn=random.uniform(30, 120),
            full_well_e=random.uniform(8_000, 11_000),
            read_noise_e=random.uniform(3, 8),
        )


def rotation(angle_rad: float) -> np.ndarray:
    """Turns (x, y) from x towards y."""
    return np.array([[math.cos(angle_rad), -math.sin(angle_rad)], [math.sin(angle_rad), math.cos(angle_rad)]])
