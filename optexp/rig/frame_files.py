"""Frames as the files that a panel's software loads."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

CSV_CORNER = "Y/X"


def write_frame(path: Path, codes: np.ndarray, bits: int = 8) -> None:
    """Write (row, column) codes of this depth, in the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    codes = codes.astype(code_type(bits), copy=False)
    if path.suffix == ".csv":
        path.write_text(_as_csv(codes), encoding="ascii", newline="\r\n")
    elif bits == 1:  # in a byte, a 1 would show as black
        Image.fromarray(codes.astype(bool)).save(path)
    else:
        path.write_bytes(cv2.imencode(path.suffix, codes)[1].tobytes())


def code_type(bits: int) -> type:
    """The least integer type for codes of this depth."""
    return np.uint8 if bits <= 8 else np.uint16


def _as_csv(codes: np.ndarray) -> str:
    """Santec's layout: a header of column numbers, and each row after its own number."""

    @cache  # most rows of a frame are alike
    def cells(row: bytes) -> str:
        return ",".join(map(str, np.frombuffer(row, codes.dtype).tolist()))

    header = ",".join([CSV_CORNER, *map(str, range(codes.shape[1]))])
    return "\n".join([header, *(f"{y},{cells(row.tobytes())}" for y, row in enumerate(codes)), ""])
