"""All that a training needs to go on as if it had never stopped."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from optexp.support.errors import BadInput
from optexp.support.files import whole_file

INTERVAL_S = 180  # within a long epoch


@dataclass
class Position:
    """How far a training has come. The sums and the random state are those of its current epoch."""

    epoch: int = 1
    batches_done: int = 0
    random_state: dict[str, Any] = field(default_factory=dict)  # as the epoch began
    loss: float = 0.0
    accuracy: float = 0.0
    step_times_ms: list[float] = field(default_factory=list)  # of all epochs
    on_shared_cores: bool = False

    @property
    def steps_done(self) -> int:
        return len(self.step_times_ms)


class Checkpoint:
    """One file with the newest state: weights, exposures, noise counters, the optimizer's state and the position."""

    def __init__(self, file: Path, data_digest: str, interval_s: float = INTERVAL_S) -> None:
        self._file, self._data_digest, self._interval_s = file, data_digest, interval_s
        self._saved_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._interval_s

    def save(self, variables: Sequence[keras.Variable], position: Position) -> None:
        """Replace the last state, which stays whole until this one is on the disk."""
        arrays = [variable.numpy() for variable in variables]
        with whole_file(self._file) as scratch, scratch.open("wb") as file:
            np.savez(file, *arrays, position=json.dumps(asdict(position)).encode(), data_digest=self._data_digest)
            file.flush()
            os.fsync(file.fileno())  # a power cut is among the things to survive
        self._saved_at = time.monotonic()

    def restore(self, variables: Sequence[keras.Variable]) -> Position | None:
        """Give the variables their saved values, and return the position. None if nothing is saved."""
        if not self._file.exists():
            return None
        with np.load(self._file) as saved:
            if saved["data_digest"] != self._data_digest:
                raise BadInput("the data has changed since the checkpoint, so the training cannot go on from it")
            arrays = [saved[name] for name in saved.files if name.startswith("arr_")]
            position = Position(**json.loads(saved["position"].item()))
        if [array.shape for array in arrays] != [tuple(variable.shape) for variable in variables]:
            raise BadInput("the checkpoint does not fit the network: resume with the optexp and Keras that wrote it")
        for variable, array in zip(variables, arrays, strict=True):
            variable.assign(array)
        return position
