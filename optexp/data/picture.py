"""What a picture file holds, whatever its format."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from optexp.data.resizing import as_type
from optexp.data.scale import top_of_type
from optexp.support.errors import BadInput

MAX_PIXELS = 150_000_000  # over all of a file's pages
# For each EXIF orientation: quarter turns anticlockwise, and whether to mirror after them.
TURNS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}


class Picture(NamedTuple):
    """A file's pixels, and what was done to them."""

    pixels: np.ndarray  # (row, column, channel)
    changes: tuple[str, ...] = ()
    pages: int = 1

    def changed(self, pixels: np.ndarray, change: str) -> "Picture":
        """Other pixels, and the words that say why."""
        return Picture(pixels, (*self.changes, change), self.pages)

    def upright(self, orientation: int | None) -> "Picture":
        """Turned as a viewer would show it."""
        if orientation not in TURNS:
            return self
        quarter_turns, is_mirrored = TURNS[orientation]
        turned = np.rot90(self.pixels, quarter_turns)
        return self.changed(turned[:, ::-1] if is_mirrored else turned, "turned upright, as its orientation tag asks")

    def without_alpha(self, is_premultiplied: bool = False) -> "Picture":
        """The last channel taken for opacity, over a dark background."""
        colours = self.pixels[..., :-1]
        opacity = self.pixels[..., -1:] / top_of_type(self.pixels.dtype)
        if (opacity == 1).all():
            return self._replace(pixels=colours)
        darkened = colours if is_premultiplied else as_type(colours * opacity, colours.dtype)
        return self.changed(darkened, "transparent pixels made dark")


def require_readable_size(path: Path, pixels: int) -> None:
    """Refuse a huge picture before it is decoded."""
    if pixels > MAX_PIXELS:
        raise too_large(path)


def too_large(path: Path) -> BadInput:
    """The refusal of a picture past the limit."""
    return BadInput(f"{path} has over {MAX_PIXELS // 10**6} million pixels, too many to read: shrink or crop it")
