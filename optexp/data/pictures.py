"""Reading one picture file. Pillow reads what its header says, and OpenCV its pixels, as it keeps 16-bit colour."""

import io
import os
import warnings
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from optexp.data import tiff
from optexp.data.picture import Picture, require_readable_size, too_large
from optexp.support.errors import BadInput

SUFFIXES = (".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp")
CHUNK_BYTES = 2**16

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_picture(path: Path) -> np.ndarray:
    """(row, column, channel), in the stored type and values."""
    return open_picture(path).pixels


def open_picture(path: Path) -> Picture:
    """A picture the right way up. Transparent pixels are dark, and grey saved as colour is grey."""
    contents = file_contents(path)
    try:
        picture = tiff.read_tiff(path) if contents.startswith(tiff.SIGNATURES) else _decoded(path, contents)
    except (BadInput, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise too_large(path) from None
    except Exception:  # each codec has errors of its own for a damaged file
        raise BadInput(f"{path} is not a readable image: it is corrupt, or in an unknown format") from None
    pixels = picture.pixels
    if pixels.dtype.kind == "c":
        raise BadInput(f"{path} has complex pixels: save their magnitude, or two real channels")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise BadInput(f"{path} has NaN or infinite pixels")
    is_grey = picture.pages == 1 and pixels.shape[2] == 3 and (pixels == pixels[..., :1]).all()
    return picture._replace(pixels=pixels[..., :1]) if is_grey else picture


def file_contents(path: Path | str) -> bytes:
    """A file's bytes, or BadInput. `open` takes a third longer over 60,000 small files."""
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            return b"".join(iter(partial(os.read, descriptor, CHUNK_BYTES), b""))
        finally:
            os.close(descriptor)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _decoded(path: Path, contents: bytes) -> Picture:
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(contents)) as image:
        require_readable_size(path, image.width * image.height)
        frames = getattr(image, "n_frames", 1)
        if frames > 1 and image.format != "MPO":  # a phone's JPEG, whose further frames are previews
            raise BadInput(f"{path} is an animation of {frames} frames: save each as a picture of its own")
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    decoded = cv2.imdecode(np.frombuffer(contents, np.uint8), cv2.IMREAD_UNCHANGED)
    if decoded is None:
        raise ValueError("no pixels")
    picture = Picture(np.atleast_3d(decoded))
    if picture.pixels.shape[2] in (2, 4):
        picture = picture.without_alpha()
    return picture._replace(pixels=picture.pixels[..., ::-1]).upright(orientation)  # OpenCV's order is BGR
