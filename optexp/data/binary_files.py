"""The standard sets' own formats: MNIST's IDX files, and CIFAR-10's binary version."""

import gzip
import re
import tarfile
from pathlib import Path

import idx2numpy
import numpy as np

from optexp.data.arrays import Arrays, array_source, reading
from optexp.data.source import ROLE_WORDS, Role, Source
from optexp.optics.geometry import Size
from optexp.support.errors import BadInput

CIFAR_ARCHIVE = "cifar-10-binary.tar.gz"
CIFAR_RECORD_BYTES = 1 + 3 * 32 * 32
CIFAR_PREFIXES: dict[Role, str] = {"train": "data_batch", "test": "test_batch"}


def is_idx(file: Path) -> bool:
    """Whether a file is named as MNIST's are."""
    return re.search(r"idx\d", file.name.lower()) is not None


def read_idx(folder: Path, files: list[Path], size: Size | None) -> Source:
    """A file of images and one of labels for each part, gzipped or not."""
    stored: dict[Role, Arrays] = {}
    unused = {file.name.removesuffix(".gz") for file in files}
    for role in ROLE_WORDS:
        images, labels = (_idx_file(files, role, kind) for kind in ("images", "labels"))
        if images and labels:
            stored[role] = Arrays(_idx_array(images), _idx_array(labels))
            unused -= {images.name.removesuffix(".gz"), labels.name.removesuffix(".gz")}
        elif role == "train" or images or labels:
            raise BadInput(f"{folder} lacks an IDX file: expected {role}-images-* and -labels-*")
    source = array_source(folder, stored, size)
    source.pass_over(sorted(unused), "not a part's images or labels")
    return source


def _idx_file(files: list[Path], role: Role, kind: str) -> Path | None:
    found = [file for file in files if re.search(f"({ROLE_WORDS[role]}).*{kind}", file.name.lower())]
    if len({file.name.removesuffix(".gz") for file in found}) > 1:
        raise BadInput(f"{found[0]} and {found[-1].name} could both be the {kind}: keep one dataset in a folder")
    return next(iter(found), None)


def _idx_array(path: Path) -> np.ndarray:
    with reading(path):
        contents = path.read_bytes()
        array = idx2numpy.convert_from_string(gzip.decompress(contents) if path.suffix.lower() == ".gz" else contents)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def holds_cifar(folder: Path) -> bool:
    """Whether CIFAR-10's archive is here, packed or not."""
    return (folder / CIFAR_ARCHIVE).exists() or (folder / "test_batch.bin").exists()


def read_cifar(folder: Path, size: Size | None) -> Source:
    """Records of a label byte and three colour planes."""
    with reading(folder):
        batches = {file.name: file.read_bytes() for file in folder.glob("*_batch*.bin")}
        if not batches:
            with tarfile.open(folder / CIFAR_ARCHIVE) as archive:
                members = ((member, archive.extractfile(member)) for member in archive)
                batches = {Path(member.name).name: file.read() for member, file in members if file}
        stored = {}
        for role, prefix in CIFAR_PREFIXES.items():
            contents = b"".join(batches[name] for name in sorted(batches) if name.startswith(prefix))
            records = np.frombuffer(contents, np.uint8).reshape(-1, CIFAR_RECORD_BYTES)
            images = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
            stored[role] = Arrays(np.ascontiguousarray(images), records[:, 0])
    return array_source(folder, stored, size)
