"""One pass over many picture files, and the cache that spares later jobs from decoding them again."""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import imagecodecs
import numpy as np
import PIL
import tifffile

from optexp.data.history import image_id
from optexp.data.pictures import file_contents, open_picture
from optexp.data.resizing import resized
from optexp.optics.geometry import Size
from optexp.support.files import results_folder, whole_file

MOST_KEPT_BYTES = 2**30
LEAST_CACHED_FILES = 500
SPARE_DISK_BYTES = 2**30  # the runs need the disk more than the cache does
CHANGE_SEPARATOR = "|"


class Survey(NamedTuple):
    """What each file holds."""

    ids: np.ndarray
    shapes: np.ndarray  # (file, 3), before resizing
    pages: np.ndarray
    types: np.ndarray  # NumPy's names
    peaks: np.ndarray
    changes: np.ndarray  # each file's place in `wordings`
    wordings: np.ndarray  # what was done to a file, joined by CHANGE_SEPARATOR
    # Every file's resized pixels as bytes, end to end, and where each starts. Empty if that is too much to keep.
    kept: np.ndarray
    starts: np.ndarray


def survey_files(files: Sequence[str], size: Size | None) -> Survey:
    """Decode each file once."""
    ids, shapes, pages, types, peaks, changes = [], [], [], [], [], []
    kept, starts, is_keeping = bytearray(), [0], True
    for file in files:
        picture = open_picture(Path(file))
        pixels = picture.pixels
        ids.append(image_id(pixels))
        shapes.append(pixels.shape)
        pages.append(picture.pages)
        types.append(pixels.dtype.name)
        peaks.append(float(pixels.max()))
        changes.append(CHANGE_SEPARATOR.join(picture.changes))
        if not size and pixels.shape[:2] != shapes[0][:2]:
            break  # they will be refused, so the rest need not be read
        rows, columns = size or pixels.shape[:2]
        is_keeping = is_keeping and len(files) * rows * columns * pixels[0, 0].nbytes <= MOST_KEPT_BYTES
        if is_keeping:
            kept += resized(pixels, size).tobytes()
            starts.append(len(kept))
    wordings, places = np.unique(changes, return_inverse=True)
    return Survey(
        ids=np.array(ids, np.uint64),
        shapes=np.array(shapes),
        pages=np.array(pages),
        types=np.array(types),
        peaks=np.array(peaks),
        changes=places,
        wordings=wordings,
        kept=np.frombuffer(kept if is_keeping else b"", np.uint8),
        starts=np.array(starts),
    )


class CachedSurvey:
    """A survey that is reused only for the very same bytes, read by the same code, so that it cannot be stale."""

    def __init__(self, root: Path, files: Sequence[str], size: Size | None) -> None:
        self._files, self._size = files, size
        slot = hashlib.sha256(os.fsencode(f"{root} {size}")).hexdigest()[:16]
        self._path = results_folder() / "cache" / f"pictures-{slot}.npz"
        self._key = self._contents_key() if len(files) >= LEAST_CACHED_FILES else None
        self._is_new = False

    @cached_property
    def survey(self) -> Survey:
        """From the cache, or else from the files."""
        unusable = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)
        with suppress(*unusable), np.load(self._path) as stored:
            if stored["key"] == self._key:
                return Survey(**{name: stored[name] for name in Survey._fields})
        self._is_new = True
        return survey_files(self._files, self._size)

    def save(self) -> None:
        """Keep a new survey, if there is a results folder already and it has room. Failing to is no error."""
        if not (self._key and self._is_new):
            return
        with suppress(OSError):
            has_room = shutil.disk_usage(results_folder()).free > self.survey.kept.nbytes + SPARE_DISK_BYTES
            if has_room and self._contents_key() == self._key:  # no file changed while they were being decoded
                with whole_file(self._path) as scratch:
                    np.savez(scratch, key=self._key, **self.survey._asdict())

    def _contents_key(self) -> str:
        versions = [library.__version__ for library in (cv2, imagecodecs, np, PIL, tifffile)]
        key = hashlib.sha256(repr((versions, self._size)).encode())
        for file in (*sorted(map(str, Path(__file__).parent.glob("*.py"))), *self._files):
            contents = file_contents(file)
            key.update(len(contents).to_bytes(8))
            key.update(contents)
        return key.hexdigest()
