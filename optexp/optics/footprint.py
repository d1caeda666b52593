"""The memory that a layer takes."""

import math

from optexp.optics.geometry import Geometry, size_text
from optexp.optics.settings import Optics
from optexp.support.memory import require_memory


def require_layer_fits(optics: Optics, geometry: Geometry, channels: int, outputs: int, batch: int) -> None:
    filters = outputs * optics.filters_per_output
    pixels = math.prod(geometry.grid)
    parts = 1 if optics.is_hermitian else 2
    if not optics.is_plain_correlation:
        require_memory(
            2 * parts * pixels * channels * filters,
            f"{channels}×{filters} filters on a {size_text(geometry.grid)} grid",
            "lower filters, the input's channels or the image size",
        )
    maps = max(channels, parts * filters * (channels if optics.channel_sum == "intensity" else 1))
    require_memory(
        batch * maps * pixels,
        f"a batch of {batch} with {maps} maps of {size_text(geometry.grid)} each",
        "lower the batch size, filters or the image size",
    )
