"""A filter's phase on a panel where it wraps at other pixels than in training.

Crosstalk turns each 2π wrap into a ridge of wrong phase, and a network learns its own ridges. So the levels are chosen
for what they give after crosstalk.
"""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import constant
from optexp.optics.crosstalk import with_crosstalk
from optexp.optics.lut import TURN_RAD

CORRECTION_STEPS = 8


def rewrapped_levels(
    start_rad: np.ndarray, wanted_rad: np.ndarray, levels_rad: np.ndarray, sigma_px: float
) -> np.ndarray:
    """The level of each (row, column, frame) that shows `wanted_rad` best, give or take whole turns.

    `start_rad` would show it on a panel with an endless stroke. Zero frequency comes first in the arrays.
    """
    low_rad, high_rad = float(levels_rad.min()), float(levels_rad.max())
    middle_rad = (low_rad + high_rad) / 2
    drive_rad = middle_rad + _within_half_a_turn(start_rad - middle_rad)
    if sigma_px:
        # A lone pixel just beyond the stroke does less harm held at its end. A whole patch had better wrap.
        own_share = math.erf(0.5 / (math.sqrt(2) * sigma_px)) ** 2
        is_near = np.abs(start_rad - middle_rad) < (high_rad - low_rad) / 2 + math.pi * (1 - own_share)
        (wrapped_rad, wrapped_error), (held_rad, held_error) = (
            _corrected(first_rad, wanted_rad, (low_rad, high_rad), sigma_px)
            for first_rad in (drive_rad, np.where(is_near, start_rad, drive_rad))
        )
        drive_rad = np.where(held_error < wrapped_error, held_rad, wrapped_rad)
    order = np.argsort(levels_rad)
    rising_rad = levels_rad[order]
    return order[np.searchsorted((rising_rad[:-1] + rising_rad[1:]) / 2, drive_rad)]


def _corrected(
    drive_rad: np.ndarray, wanted_rad: np.ndarray, stroke_rad: tuple[float, float], sigma_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Add to each pixel what it still misses, again and again. Also gives each frame's remaining error."""
    missing_rad = np.zeros_like(drive_rad)
    for _ in range(CORRECTION_STEPS + 1):
        drive_rad = np.clip(drive_rad + missing_rad, *stroke_rad)
        shown_rad = ops.convert_to_numpy(with_crosstalk(constant(drive_rad), sigma_px, None))
        missing_rad = _within_half_a_turn(wanted_rad - shown_rad)
    return drive_rad, np.square(missing_rad).mean(axis=(0, 1))


def _within_half_a_turn(phase_rad: np.ndarray) -> np.ndarray:
    return phase_rad - TURN_RAD * np.round(phase_rad / TURN_RAD)
