"""Image files: a folder per class to train on, or single pictures to classify."""

import math
import unicodedata
from pathlib import Path

import cv2
import numpy as np

from optexp.data.dataset import Preprocessing, Source, Split
from optexp.optics.geometry import Size, size_text
from optexp.support.errors import BadInput
from optexp.support.memory import require_memory

JPEG_SUFFIXES = {".jpg", ".jpeg", ".jfif"}
SUFFIXES = JPEG_SUFFIXES | {".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pnm"}
TRAIN_FOLDERS = ("train", "training")
TEST_FOLDERS = ("test", "testing", "val", "valid", "validation")
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_picture(path: Path, size: Size | None = None) -> np.ndarray:
    """(row, column, 1 or 3) in the stored type. Transparent pixels are dark; grey saved as colour is grey."""
    try:
        contents = np.fromfile(path, np.uint8)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    # IMREAD_UNCHANGED keeps alpha, but would ignore which way up a photo is.
    flags = cv2.IMREAD_ANYCOLOR if path.suffix.lower() in JPEG_SUFFIXES else cv2.IMREAD_UNCHANGED
    try:
        picture = cv2.imdecode(contents, flags)
    except cv2.error:
        picture = None
    if picture is None:
        raise BadInput(f"{path} is not a readable image: it is corrupt, or in an unknown format")
    picture = np.atleast_3d(picture)
    if not np.isfinite(picture).all():
        raise BadInput(f"{path} has NaN or infinite pixels")
    if picture.shape[2] in (2, 4):
        picture = _as_type(picture[..., :-1] * (picture[..., -1:] / _type_scale(picture.dtype)), picture.dtype)
    picture = picture[..., :1] if (picture == picture[..., :1]).all() else picture[..., ::-1]
    return _resized(picture, size) if size else picture


def read_input(path: Path, preprocessing: Preprocessing) -> np.ndarray:
    """A picture as a run's network takes it."""
    height, width, channels = preprocessing.image_shape
    picture = read_picture(path, (height, width))
    if picture.dtype.name != preprocessing.stored_type:
        picture = picture * (preprocessing.full_scale / _type_scale(picture.dtype))
    if channels == 1 and picture.shape[2] == 3:
        picture = (picture @ LUMA)[..., None]
    if picture.shape[2] not in (1, channels):
        raise BadInput(f"{path} has {picture.shape[2]} channels, but the network takes {channels}")
    return preprocessing.amplitudes(np.broadcast_to(picture, preprocessing.image_shape))


def read_folder(root: Path, size: Size | None) -> Source:
    while len(_subfolders(root)) == 1 and _name(_subfolders(root)[0]).lower() not in TRAIN_FOLDERS:
        if not _subfolders(_subfolders(root)[0]):
            break
        root = _subfolders(root)[0]  # what unpacking an archive leaves
    parts = [_class_files(part) for part in _parts(root)]
    if unseen := sorted(parts[-1].keys() - parts[0].keys()):
        raise BadInput(f"{parts[-1][unseen[0]][0]}: class '{unseen[0]}' has test images, but none to train on")
    class_names = tuple(sorted(parts[0]))
    listed = [(file, class_names.index(name)) for part in parts for name in sorted(part) for file in part[name]]
    whole = Split(_stacked([file for file, _ in listed], size), np.array([label for _, label in listed]))
    train_size = sum(map(len, parts[0].values()))
    test = whole.take(slice(train_size, None)) if len(parts) > 1 else None
    return Source(whole.take(slice(train_size)), test, class_names)


def resized_split(split: Split, size: Size) -> Split:
    count, _, _, channels = split.images.shape
    _require_room(count, (*size, channels), split.images.itemsize)
    return Split(np.stack([_resized(image, size) for image in split.images]), split.labels)


def _parts(root: Path) -> list[Path]:
    folders = {_name(folder).lower(): folder for folder in _subfolders(root)}
    train = [folders[name] for name in TRAIN_FOLDERS if name in folders]
    if not train or not _subfolders(train[0]):  # "train" may be a class
        return [root]
    return train[:1] + [folders[name] for name in TEST_FOLDERS if name in folders][:1]


def _class_files(folder: Path) -> dict[str, list[Path]]:
    classes = {}
    for class_folder in _subfolders(folder):
        files = (file for file in class_folder.rglob("*") if file.suffix.lower() in SUFFIXES)
        classes[_name(class_folder)] = sorted(
            file for file in files if not any(map(_is_stray, file.relative_to(class_folder).parts))
        )
        if not classes[_name(class_folder)]:
            raise BadInput(f"{class_folder} holds no images ({', '.join(sorted(SUFFIXES))})")
    if not classes:
        raise BadInput(f"{folder} holds no folder per class, and no IDX files")
    return classes


def _subfolders(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if entry.is_dir() and not _is_stray(entry.name))


def _is_stray(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "@eaDir"))


def _name(folder: Path) -> str:
    return unicodedata.normalize("NFC", folder.name)


def _stacked(files: list[Path], size: Size | None) -> np.ndarray:
    first = read_picture(files[0], size)
    _require_room(len(files), first.shape, first.itemsize)
    pictures = [first]
    for file in files[1:]:
        pictures.append(read_picture(file, size))
        if pictures[-1].shape[:2] != first.shape[:2]:
            raise BadInput(
                f"{file} is {size_text(pictures[-1].shape[:2])}, but {files[0]} is {size_text(first.shape[:2])}: "
                "set data.image_size to resize them all"
            )
    widest = np.result_type(*{picture.dtype for picture in pictures})
    stack = np.empty((len(files), *first.shape[:2], max(picture.shape[2] for picture in pictures)), widest)
    for index, picture in enumerate(pictures):
        rescale = _type_scale(widest) / _type_scale(picture.dtype)
        stack[index] = picture if rescale == 1 else picture * rescale
    return stack


def _require_room(count: int, shape: tuple[int, ...], item_bytes: int) -> None:
    floats = count * math.prod(shape) * item_bytes // 4
    require_memory(floats, f"{count:,} images of {size_text(shape)}", "lower data.image_size")


def _resized(picture: np.ndarray, size: Size) -> np.ndarray:
    if picture.shape[:2] == size:
        return picture
    shrinks = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    planes = [
        cv2.resize(plane, size[::-1], interpolation=method) for plane in picture.astype(np.float32).transpose(2, 0, 1)
    ]
    return _as_type(np.stack(planes, axis=2), picture.dtype)


def _type_scale(dtype: np.dtype) -> float:
    return float(np.iinfo(dtype).max) if dtype.kind in "ui" else 1.0


def _as_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return (values if dtype.kind == "f" else values.round()).astype(dtype)
