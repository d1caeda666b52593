"""Listing a folder, without what operating systems and archivers leave in it."""

import os
from collections.abc import Iterator
from pathlib import Path

from optexp.data.pictures import SUFFIXES
from optexp.support.errors import BadInput

STRAY_PREFIXES = (".", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")


def subfolders(folder: Path) -> list[Path]:
    """The folders directly inside, sorted."""
    return [Path(entry) for entry in _entries(folder) if entry.is_dir()]


def loose_files(folder: Path) -> list[Path]:
    """The files directly inside, sorted."""
    return [Path(entry) for entry in _entries(folder) if not entry.is_dir()]


def files_under(folder: Path | str) -> Iterator[str]:
    """Every file at any depth, sorted. A link to a folder is listed, not followed, as it could lead in a circle."""
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from files_under(entry.path)
        else:
            yield entry.path


def is_picture(file: Path | str) -> bool:
    """Whether a file is named as a picture."""
    return str(file).lower().endswith(SUFFIXES)


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            wanted = [entry for entry in entries if not entry.name.startswith(STRAY_PREFIXES)]
    except OSError as error:
        raise BadInput(f"cannot read {folder}: {error.strerror}") from None
    return sorted(wanted, key=lambda entry: os.path.normcase(entry.name))
