"""Where optexp writes, and how: whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path


def results_folder() -> Path:
    """./results, unless OPTEXP_RESULTS names another."""
    return Path(os.environ.get("OPTEXP_RESULTS") or "results").expanduser().resolve()


def shipped_conf() -> Path:
    """The YAML groups that come with optexp."""
    return Path(str(resources.files("optexp.conf")))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """As UTF-8, whole or not at all."""
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def copy_files(source: Path, target: Path, last: str = "") -> None:
    """Copy a file, or a folder's files, each whole or not at all. The one named `last` can then stand for all."""
    # Hidden files are the scratch of a writer that was killed.
    files = [source] if source.is_file() else [file for file in source.rglob("[!.]*") if file.is_file()]
    for file in sorted(files, key=lambda file: file.name == last):
        with whole_file(target / file.relative_to(source)) as scratch:
            shutil.copyfile(file, scratch)
