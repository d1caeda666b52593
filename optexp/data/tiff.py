"""TIFF files, with every page and band that they hold."""

import logging
import math
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from optexp.data.picture import Picture, require_readable_size
from optexp.data.scale import top_of_type
from optexp.support.errors import BadInput

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PLAIN_COLOURS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.CFA)
MOST_TRAILING_CHANNELS = 16

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it logs each vendor's odd tag, for each file


def read_tiff(path: Path) -> Picture:
    """Pages and bands both become channels, in the file's order."""
    with tifffile.TiffFile(path) as file:
        every_series = [series for series in file.series if not series.keyframe.is_reduced] or file.series
        require_readable_size(path, sum(series.size // series.keyframe.samplesperpixel for series in every_series))
        pages = [page for series in every_series for page in _pages(path, series)]
        orientation = every_series[0].keyframe.tags.valueof("Orientation")
    if len({(page.pixels.shape[:2], page.pixels.dtype) for page in pages}) > 1:
        raise BadInput(f"{path} has {len(pages)} pages that differ in size or depth: save the ones you want apart")
    changes = tuple(dict.fromkeys(change for page in pages for change in page.changes))
    if len(pages) > 1:
        changes += (f"{len(pages)} pages read as channels",)
    return Picture(np.concatenate([page.pixels for page in pages], axis=2), changes, len(pages)).upright(orientation)


def _pages(path: Path, series: tifffile.TiffPageSeries) -> list[Picture]:
    first = series.keyframe
    if first.photometric not in PLAIN_COLOURS:
        return [Picture(_as_rgb(path, page.index)) for page in series if page is not None]
    pixels = _by_page(series)
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * np.uint8(255)
    if first.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        white = 2**first.bitspersample - 1 if first.bitspersample > 1 else 255
        return [Picture(white - page, ("inverted, as its tag says that 0 is white",)) for page in pixels]
    return [_without_any_alpha(Picture(page), first.extrasamples) for page in pixels]


def _by_page(series: tifffile.TiffPageSeries) -> np.ndarray:
    """(page, row, column, band)."""
    pixels, axes = series.asarray(), series.axes
    if axes == "QYX" and pixels.shape[2] <= MOST_TRAILING_CHANNELS and pixels.shape[2] < min(pixels.shape[:2]):
        axes = "YXS"  # an array with its channels last, which tifffile writes as a page for each row
    for missing in set("YXS") - set(axes):
        pixels, axes = pixels[..., None], axes + missing
    pixels = np.moveaxis(pixels, [axes.index(axis) for axis in "YXS"], [-3, -2, -1])
    return pixels.reshape(math.prod(pixels.shape[:-3]), *pixels.shape[-3:])


def _as_rgb(path: Path, page: int) -> np.ndarray:
    """A page in a palette, CMYK or YCbCr."""
    with Image.open(path) as image:
        image.seek(page)
        return np.asarray(image.convert("RGB"))


def _without_any_alpha(page: Picture, extra_bands: tuple[int, ...]) -> Picture:
    """Writers call any fourth band alpha, or leave alpha unnamed, so its values have a say too."""
    if page.pixels.shape[2] not in (2, 4):
        return page
    is_opaque = page.pixels[..., -1] == top_of_type(page.pixels.dtype)
    is_named_alpha = bool(extra_bands) and extra_bands[-1] != EXTRASAMPLE.UNSPECIFIED
    is_unnamed_alpha = not extra_bands and is_opaque.all()
    if is_unnamed_alpha or (is_named_alpha and (page.pixels.dtype == np.uint8 or is_opaque.any())):
        return page.without_alpha(is_premultiplied=EXTRASAMPLE.ASSOCALPHA in extra_bands)
    return page
