"""Opening a saved model, with everything of optexp's that it may name registered."""

import zipfile
import zlib
from pathlib import Path

import keras

import optexp.layers.activations
import optexp.layers.freezing
import optexp.layers.hologram  # noqa: F401
from optexp.support.errors import BadInput


def load_model(path: str | Path) -> keras.Model:
    """Keras's loader in safe mode, with optexp's layers registered."""
    if Path(path).suffix == ".keras" and Path(path).is_file() and not _is_whole(path):
        raise BadInput(f"{path} is damaged: it was cut short, or is no Keras model. Copy it again")
    return keras.saving.load_model(path, safe_mode=True)


def _is_whole(path: str | Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "config.json" in archive.namelist() and archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        return False
