"""A run's files: the config, the preprocessing, what it knows of its images, and the model. This is a stored format."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

import numpy as np
import yaml

from optexp.data.dataset import Dataset, Preprocessing
from optexp.data.history import History
from optexp.experiment.schema import Config
from optexp.runs.images import RunImages
from optexp.support.errors import BadInput
from optexp.support.files import whole_file, write_text

if TYPE_CHECKING:
    import keras

MODEL_FILE = "model.keras"
IMAGE_RECORD = "images.npz"
MEASURED = "measured"  # the folder with what a bench's camera saw


@dataclass(frozen=True)
class RunFiles:
    """A run's folder. It needs no store."""

    folder: Path
    data_digest: str | None = None  # all that a run from before 0.3.0 knows of its images

    def save(self, config: Config, dataset: Dataset, model: "keras.Model") -> None:
        """Write everything that the run needs to be used again."""
        write_text(self.folder / "preprocessing.json", dataset.preprocessing.model_dump_json(indent=2))
        history = dataset.history
        with whole_file(self.folder / IMAGE_RECORD) as scratch:
            np.savez(
                scratch,
                trained=np.array(history.trained, np.uint64),
                holdout=np.array(history.holdout, np.uint64),
                test=np.array(history.test, np.uint64),
                background_range=dataset.background_range,
            )
        self.save_config(config)
        with whole_file(self.folder / MODEL_FILE) as scratch:
            model.save(scratch)

    def save_config(self, config: Config) -> None:
        """Write the config alone."""
        write_text(self.folder / "config.yaml", as_yaml(config))

    @cached_property
    def config(self) -> Config:
        """Every setting of the run."""
        with self._reading("config.yaml") as file:
            return Config.checked(yaml.safe_load(file.read_text(encoding="utf-8")))

    @cached_property
    def preprocessing(self) -> Preprocessing:
        """How the run's pixels became its input."""
        with self._reading("preprocessing.json") as file:
            return Preprocessing.model_validate_json(file.read_bytes())

    def load_model(self) -> "keras.Model":
        """The trained network."""
        from optexp.layers.saving import load_model

        return load_model(self._file(MODEL_FILE))

    def load_dataset(self, config: Config | None = None) -> Dataset:
        """The run's data, or `config`'s, prepared as the run's was. It never validates on what the run trained on."""
        return self._images.for_scoring((config or self.config).data)

    def dataset_for_fine_tuning(self, config: Config) -> Dataset:
        """`config`'s data, which may have other classes. It never validates on what this run trained on."""
        return self._images.for_fine_tuning(config.data)

    def background_range(self) -> tuple[float, float] | None:
        """That of the training images. A run from before 0.3.0 knows it only while its data is at hand."""
        if self._image_record:
            low, high = self._image_record["background_range"].tolist()
            return low, high
        if self.config.data.path or self.config.data.name == "mnist":
            with suppress(BadInput):
                return self.load_dataset().background_range
        return None

    @cached_property
    def _image_record(self) -> dict[str, np.ndarray]:
        if not (self.folder / IMAGE_RECORD).exists():
            return {}
        with self._reading(IMAGE_RECORD) as file, np.load(file) as stored:
            return dict(stored)

    @cached_property
    def _images(self) -> RunImages:
        history = None
        if self._image_record:
            history = History(**{name: tuple(self._image_record[name].tolist()) for name in History._fields})
        return RunImages(self.config.data, self.preprocessing, history, self.data_digest)

    def _file(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise BadInput(f"{self.folder} has lost its {name}")
        return self.folder / name

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        file = self._file(name)
        try:
            yield file
        except (ValueError, EOFError, BadZipFile, yaml.YAMLError) as error:
            raise BadInput(f"cannot read {file}: {error}") from None


def as_yaml(config: Config) -> str:
    """The config as config.yaml holds it."""
    return yaml.safe_dump(config.as_dict(), sort_keys=False, allow_unicode=True, default_flow_style=None)
