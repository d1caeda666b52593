"""A run's files: the config, the preprocessing and the model. This is a stored format."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml

from optexp.data.dataset import Dataset, Preprocessing
from optexp.data.history import History, image_ids
from optexp.data.loading import load_dataset
from optexp.experiment.schema import Config
from optexp.optics.geometry import size_text
from optexp.support.errors import BadInput
from optexp.support.files import whole_file, write_text

if TYPE_CHECKING:
    import keras


@dataclass(frozen=True)
class RunFiles:
    folder: Path
    data_digest: str | None = None  # all that a run from before 0.3.0 knows of its images

    def save(self, config: Config, dataset: Dataset, model: "keras.Model") -> None:
        write_text(self.folder / "preprocessing.json", dataset.preprocessing.model_dump_json(indent=2))
        with whole_file(self.folder / "image_ids.npz") as scratch:
            np.savez(scratch, **asdict(dataset.history))
        self.save_config(config)
        with whole_file(self.folder / "model.keras") as scratch:
            model.save(scratch)

    def save_config(self, config: Config) -> None:
        write_text(self.folder / "config.yaml", as_yaml(config))

    @cached_property
    def config(self) -> Config:
        return Config.checked(yaml.safe_load(self._file("config.yaml").read_text(encoding="utf-8")))

    @cached_property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing.model_validate_json(self._file("preprocessing.json").read_bytes())

    def load_model(self) -> "keras.Model":
        from optexp.layers.saving import load_model

        return load_model(self._file("model.keras"))

    def load_dataset(self, config: Config | None = None) -> Dataset:
        """The run's data, or `config`'s, prepared as the run's was."""
        dataset = load_dataset((config or self.config).data)
        found, trained = dataset.preprocessing, self.preprocessing
        if (found.image_shape, found.stored_type) != (trained.image_shape, trained.stored_type):
            raise BadInput(
                f"data: the images are {size_text(found.image_shape)} {found.stored_type}, "
                f"but the run was trained on {size_text(trained.image_shape)} {trained.stored_type}"
            )
        if found.class_names != trained.class_names:
            raise BadInput(f"data: the classes are not those that the run learned ({', '.join(trained.class_names)})")
        dataset = replace(dataset, preprocessing=found.replace(full_scale=trained.full_scale))
        return self._unseen(dataset)

    def dataset_for_fine_tuning(self, config: Config) -> Dataset:
        """`config`'s data, which may have other classes, validated only on images that the run did not train on."""
        dataset = load_dataset(config.data)
        found, trained = dataset.preprocessing.image_shape, self.preprocessing.image_shape
        if found != trained:
            raise BadInput(f"data: the images are {size_text(found)}, but the run was trained on {size_text(trained)}")
        unseen = self._unseen(dataset)
        return replace(unseen, history=History(trained=np.union1d(unseen.history.trained, dataset.history.trained)))

    def _unseen(self, dataset: Dataset) -> Dataset:
        if not (self.folder / "image_ids.npz").exists():
            return dataset
        with np.load(self.folder / "image_ids.npz") as stored:
            history = History(**stored)
        is_new = ~np.isin(image_ids(dataset.validation.images), history.trained)
        return replace(dataset, validation=dataset.validation.take(is_new), history=history)

    def _file(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise BadInput(f"{self.folder} has lost its {name}")
        return self.folder / name


def as_yaml(config: Config) -> str:
    return yaml.safe_dump(config.as_dict(), sort_keys=False, allow_unicode=True, default_flow_style=None)
