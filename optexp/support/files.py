"""Where optexp writes, and how: whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path


def results_folder() -> Path:
    return Path(os.environ.get("OPTEXP_RESULTS") or "results").expanduser().resolve()


def shipped_conf() -> Path:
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
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
