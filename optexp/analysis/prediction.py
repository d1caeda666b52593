"""Classifying image files with a run's network."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from optexp.data.pictures import read_input
from optexp.layers.freezing import freeze
from optexp.runs.files import RunFiles

BATCH_SIZE = 32


def predictions(files: RunFiles, paths: Sequence[Path], top: int) -> Iterator[str]:
    """A line for each image, with its likeliest classes."""
    model = files.load_model()
    model = freeze(model) if len(paths) > BATCH_SIZE else model
    for start in range(0, len(paths), BATCH_SIZE):
        batch = paths[start : start + BATCH_SIZE]
        outputs = np.asarray(model(np.stack([read_input(path, files.preprocessing) for path in batch])))
        for path, probabilities in zip(batch, outputs, strict=True):
            likeliest = np.argsort(-probabilities)[:top]
            ranking = (f"{files.preprocessing.class_names[index]} {probabilities[index]:.4f}" for index in likeliest)
            yield f"{path}: {', '.join(ranking)}"
