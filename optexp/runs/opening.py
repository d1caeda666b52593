"""A run, opened from Python."""

import json
import os
import re
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from optexp.runs.finding import find_trained
from optexp.runs.store import Store
from optexp.support.errors import BadInput

if TYPE_CHECKING:
    from optexp.runs.loaded import LoadedRun

MODEL_NAME = re.compile("optexp_run_([0-9a-f]{32})")


def open_run(run: str | os.PathLike[str] = "last", data_path: str | os.PathLike[str] | None = None) -> "LoadedRun":
    """A run's `config`, its Keras `model`, and its `dataset`, split and prepared as the run's was.

    Args:
        run: a run's name, its id or a unique prefix of it, its folder, or "last".
        data_path: where the run's data is now, if it has moved.
    """
    from optexp.runs.loaded import LoadedRun

    store = Store()
    found = find_trained(store, os.fspath(run))
    loaded = LoadedRun.of(store.files(found), Path(data_path) if data_path else None)
    if MODEL_NAME.fullmatch(name := f"optexp_run_{found.id}"):
        loaded.model.name = name  # it is saved with the model, so that `start=` can tell whose network a file holds
    return loaded


def origin_of(model_file: Path) -> str | None:
    """The id of the run that a saved model was opened from, if `open_run` opened it."""
    try:
        with zipfile.ZipFile(model_file) as archive:
            name = json.loads(archive.read("config.json"))["config"]["name"]
    except (OSError, zipfile.BadZipFile, KeyError, ValueError) as error:
        raise BadInput(f"{model_file} is no whole .keras file: {error}") from None
    marked = MODEL_NAME.fullmatch(name)
    return marked[1] if marked else None
