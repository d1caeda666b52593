"""Opening a saved model, with everything of optexp's that it may name registered."""

from pathlib import Path

import keras

import optexp.layers.activations
import optexp.layers.freezing  # noqa: F401


def load_model(path: str | Path) -> keras.Model:
    """Keras's loader in safe mode, with optexp's layers registered."""
    return keras.saving.load_model(path, safe_mode=True)
