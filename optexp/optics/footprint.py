"""Refuse a layer that cannot fit in memory, before anything is allocated."""

import math

import psutil

from optexp.optics.geometry import Geometry, by
from optexp.optics.settings import Optics
from optexp.validation import BadInput

FLOAT_BYTES = 4
COPIES = 3  # at the least: the array, the stage after it, and one gradient


def require_memory(floats: int, what: str, remedy: str) -> None:
    needed_gb, installed_gb = floats * FLOAT_BYTES * COPIES / 1e9, psutil.virtual_memory().total / 1e9
    if needed_gb > installed_gb:
        raise BadInput(
            f"{what} would need {needed_gb:,.0f} GB or more, and this machine has {installed_gb:.0f} GB: {remedy}"
        )


def require_layer_fits(optics: Optics, geometry: Geometry, channels: int, outputs: int, batch: int) -> None:
    filters = outputs * optics.filters_per_output
    pixels = math.prod(geometry.grid)
    parts = 1 if optics.is_hermitian else 2
    if not optics.is_plain_correlation:
        require_memory(
            2 * parts * pixels * channels * filters,
            f"{channels}×{filters} filters on a {by(geometry.grid)} grid",
            "lower filters, the input's channels or the image size",
        )
    maps = max(channels, parts * filters * (channels if optics.channel_sum == "intensity" else 1))
    require_memory(
        batch * maps * pixels,
        f"a batch of {batch} with {maps} maps of {by(geometry.grid)} each",
        "lower the batch size, filters or the image size",
    )
