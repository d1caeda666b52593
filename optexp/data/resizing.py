"""Resizing images in their stored type."""

import math

import cv2
import numpy as np

from optexp.optics.geometry import Size, size_text
from optexp.support.memory import FLOAT_BYTES, require_memory


def resized(image: np.ndarray, size: Size | None) -> np.ndarray:
    """A (row, column, channel) image at another size. Shrinking averages over areas."""
    if size is None or image.shape[:2] == size:
        return image
    shrinks = size[0] * size[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    channels = image.astype(np.float32).transpose(2, 0, 1)
    planes = [cv2.resize(plane, size[::-1], interpolation=method) for plane in channels]
    return as_type(np.stack(planes, axis=2), image.dtype)


def as_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Floats in a stored type, rounded if it holds whole numbers."""
    return (values if dtype.kind == "f" else values.round()).astype(dtype)


def require_room(count: int, shape: tuple[int, ...], dtype: np.dtype) -> None:
    """Refuse more images than the machine can hold."""
    floats = count * math.prod(shape) * dtype.itemsize // FLOAT_BYTES
    remedy = "lower data.image_size, data.train_size or data.val_size"
    require_memory(floats, f"{count:,} images of {size_text(shape)}", remedy)


def empty_stack(count: int, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An array for `count` images, if there is room."""
    require_room(count, shape, dtype)
    return np.empty((count, *shape), dtype)
