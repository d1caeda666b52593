"""A finished run, loaded for analysis."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from optexp.data.dataset import Dataset
from optexp.experiment.checks import signed_inputs
from optexp.experiment.evaluation import Classifier, classifier_of, on_hardware
from optexp.experiment.schema import Config, Stage
from optexp.experiment.tap import tap
from optexp.runs.files import RunFiles
from optexp.support.errors import BadInput


@dataclass(frozen=True)
class LoadedRun:
    """A run's config, its prepared data and its Keras model."""

    config: Config
    dataset: Dataset
    model: keras.Model

    @classmethod
    def of(cls, files: RunFiles, data_path: Path | None) -> Self:
        config = files.config
        if data_path:
            config = config.replace(data=config.data.replace(path=data_path))
        elif config.data.path and not config.data.path.exists():
            raise BadInput(f"the run's data is no longer at {config.data.path}: give --data-path")
        return cls(config, files.load_dataset(config), files.load_model())

    @property
    def optical_stages(self) -> list[Stage]:
        stages = self.config.stages(self.dataset.preprocessing.image_shape)
        return [stage for stage in stages if stage.layer.is_optical]

    @cached_property
    def input_is_signed(self) -> dict[str, bool]:
        """Whether each layer gets negative values."""
        return signed_inputs(self.config, self.dataset)

    def require_optics(self) -> None:
        if not self.optical_stages:
            raise BadInput("the run has no optical layer: move it onto optics first, with `optexp evaluate`")

    def with_layers(self, layers: dict[str, Any]) -> "LoadedRun":
        """The same weights on other hardware."""
        config = self.config.replace(**layers)
        return LoadedRun(config, self.dataset, on_hardware(self.model, self.config, config, self.dataset))

    def classifier(self) -> Classifier:
        """Its forward pass, on any device."""
        return classifier_of(self.model, self.config, self.dataset)

    def light(self, images: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each convolution's input and output, on the selected device."""
        tapped = tap(self.model, ops.convert_to_tensor(self.dataset.preprocessing.amplitudes(images)))
        return {
            layer.name: (ops.convert_to_numpy(inputs), ops.convert_to_numpy(outputs))
            for (layer, inputs), (_, outputs) in pairwise(tapped)
            if layer.name in self.config.layers
        }

    def shown_input(self, name: str, light: np.ndarray) -> np.ndarray:
        """An optical layer's input as its input panel shows it."""
        return ops.convert_to_numpy(self.model.get_layer(name).shown_input(ops.convert_to_tensor(light)))

    def camera_frames(self, name: str, light: np.ndarray) -> np.ndarray:
        """A perfect detector's (image, detection, row, column, filter); an intensity sum detects each channel."""
        return ops.convert_to_numpy(self.model.get_layer(name).camera_frames(ops.convert_to_tensor(light)))
