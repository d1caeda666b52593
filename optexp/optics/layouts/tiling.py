"""Where the channels' tiles and the filters' windows go. Pairs are (row, column), in samples.

Tiles lie side by side. Each filter takes a block of lags as large as all the tiles, with a kernel for each.
The blocks crowd round lag 0, whose own block stays empty: the zero order lands there.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from optexp.optics.geometry import Axis, Geometry, Size


@dataclass(frozen=True)
class Tiling:
    """One arrangement of the tiles, and of a frame's blocks."""

    tiles: Size  # how many, down and across
    pitch: Size
    blocks: tuple[Size, ...]  # one frame's, counted from the empty one

    @property
    def span(self) -> np.ndarray:
        """The size of the tiled input, and of a block."""
        return np.multiply(self.tiles, self.pitch)

    @cached_property
    def corners(self) -> np.ndarray:
        """(tile, 2): each tile's first sample, from the optical axis, row by row."""
        return np.array(list(np.ndindex(self.tiles))) * self.pitch - self.span // 2

    @cached_property
    def origins(self) -> np.ndarray:
        """(block, 2): where each block's window images the tiles' first samples, before the lenses turn it."""
        return np.array(self.blocks) * self.span + (self.span - self.pitch) // 2 - self.span // 2


def tile_pitch(axis: Axis) -> int:
    """The least at which a window sees no tile through the kernel of that tile's neighbour."""
    farthest_lag = max(-axis.lags[0], axis.lags[-1])
    farthest_tap = max(axis.centre, axis.kernel - 1 - axis.centre)
    return max(axis.size, farthest_lag + farthest_tap + 1)


@lru_cache
def best_tiling(
    geometry: Geometry, tiles: int, filters: int, period: float, fill: float, room: Size, is_mirrored: bool
) -> Tiling | None:
    """Of those whose input fits in `room`, the one with the fewest frames, and then the nearest windows.

    A panel that shows real values `is_mirrored`: its response at −l is the conjugate of that at l.
    """
    options = []
    for rows in range(1, tiles + 1):
        counts = (rows, math.ceil(tiles / rows))
        down, across = (tile_pitch(axis) for axis in geometry)
        if is_mirrored:  # the kernels' places must then be symmetric about lag 0
            down, across = down + (counts[0] - 1) * down % 2, across + (counts[1] - 1) * across % 2
        span = (counts[0] * down, counts[1] * across)
        blocks = _blocks(span, (down, across), period, is_mirrored)
        most = min(len(blocks), int(fill * period**2 / (math.prod(span) * (2 if is_mirrored else 1))))
        if most and span[0] <= room[0] and span[1] <= room[1]:
            frames = math.ceil(filters / most)
            used = blocks[: math.ceil(filters / frames)]
            spread = np.mean([np.square(np.multiply(block, span)).sum() for block in used]) + np.square(span).sum() / 12
            options.append((frames, spread, rows, Tiling(counts, (down, across), used)))
    return min(options)[-1] if options else None


def _blocks(span: Size, pitch: Size, period: float, is_mirrored: bool) -> tuple[Size, ...]:
    """Those whose lags lie within one period, nearest first."""
    down, across = (math.floor((period - side - step - 2) / 2 / side) for side, step in zip(span, pitch, strict=True))
    blocks = [(row, column) for row in range(-down, down + 1) for column in range(-across, across + 1)]
    allowed = [block for block in blocks if block > (0, 0) or (block < (0, 0) and not is_mirrored)]
    return tuple(sorted(allowed, key=lambda block: math.hypot(block[0] * span[0], block[1] * span[1])))
