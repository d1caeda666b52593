"""Smooth surfaces over a square, as weights of Legendre polynomials: `weights[i][j]` has order i down and j across."""

from collections.abc import Sequence

import numpy as np


def unit_polynomials(places: np.ndarray, order: int) -> np.ndarray:
    """(place, order), each of unit rms from −1 to 1. Beyond that range they stay level."""
    return np.polynomial.legendre.legvander(np.clip(places, -1, 1), order) * np.sqrt(2 * np.arange(order + 1) + 1)


def surface(weights: Sequence[Sequence[float]], down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """As (row, column), at places from −1 to 1."""
    order = len(weights) - 1
    return unit_polynomials(down, order) @ np.asarray(weights) @ unit_polynomials(across, order).T


def orders_between(lowest: int, highest: int) -> np.ndarray:
    """Which weights of a surface have a total order in this range."""
    orders = np.add.outer(np.arange(highest + 1), np.arange(highest + 1))
    return (orders >= lowest) & (orders <= highest)
