"""Classifying image files with a run's network."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from optexp.data.inputs import InputReader
from optexp.layers.freezing import freeze
from optexp.runs.files import RunFiles
from optexp.support.text import printable

BATCH_SIZE = 32


def predictions(
    files: RunFiles, paths: Sequence[Path], top: int, full_scale: float | None = None, invert: bool = False
) -> Iterator[str]:
    """A line for each image, with its likeliest classes and, in brackets, whatever was done to it."""
    scale_was_chosen = files.config.data.full_scale is not None
    reader = InputReader(files.preprocessing, files.background_range(), full_scale, invert, scale_was_chosen)
    model = files.load_model()
    model = freeze(model) if len(paths) > BATCH_SIZE else model
    for start in range(0, len(paths), BATCH_SIZE):
        batch = paths[start : start + BATCH_SIZE]
        inputs, remarks = zip(*map(reader.read, batch), strict=True)
        outputs = np.asarray(model(np.stack(inputs)))
        for path, probabilities, its_remarks in zip(batch, outputs, remarks, strict=True):
            likeliest = np.argsort(-probabilities)[:top]
            ranking = (f"{files.preprocessing.class_names[index]} {probabilities[index]:.4f}" for index in likeliest)
            line = f"{printable(str(path))}: {', '.join(ranking)}"
            yield f"{line} ({'; '.join(its_remarks)})" if its_remarks else line
