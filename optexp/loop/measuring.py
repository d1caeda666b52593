"""A whole network on the bench, layer by layer, with the electronics between."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np
from keras import ops

from optexp.data.dataset import Dataset, Split
from optexp.experiment.evaluation import is_norm, set_statistics
from optexp.experiment.schema import Stage
from optexp.experiment.training import Training
from optexp.layers.hologram import OnProgress
from optexp.loop.agreement import agreement_figure, agreement_metrics
from optexp.loop.bench import Bench
from optexp.loop.layer_on_bench import IMAGES_AT_ONCE, PROBES, LayerOnBench
from optexp.numerics.arrays import Tensor, constant
from optexp.rig.replays import without_noise
from optexp.runs.files import MEASURED, RunFiles
from optexp.runs.loaded import LoadedRun
from optexp.support.figures import save_figure

IMAGES_FOR_STATISTICS = 256


@dataclass(frozen=True)
class Measurement:
    """Some training images go through the bench ahead of the validation images, to set it up and to adapt on."""

    bench: Bench
    run: LoadedRun
    files: RunFiles
    adapts: bool
    on_progress: OnProgress

    def metrics(self) -> dict[str, float]:
        """The accuracy and each layer's agreement. The model is left with the bench's statistics, and adapted."""
        dataset, stages = self.run.dataset, {stage.name: stage for stage in self.run.optical_stages}
        training = self._training_images()
        metrics: dict[str, float] = {}
        light = dataset.preprocessing.amplitudes(np.concatenate([training.images, dataset.validation.images]))
        count = len(training.labels)
        for layer in self.run.model.layers:
            if is_norm(layer):
                set_statistics(layer, constant(light[:count]))
            if layer.name not in stages:
                light = _in_batches(layer, light)
                continue
            light, agreement = self._through_bench(stages.pop(layer.name), light, count)
            metrics |= agreement
            if self.adapts and not any(self._file(later).exists() for later in stages):  # or it was done before a stop
                self._retrain_after(layer, Split(light[:count], training.labels))
        return metrics | {"val_accuracy": float(np.mean(light[count:].argmax(axis=1) == dataset.validation.labels))}

    def _training_images(self) -> Split:
        train = self.run.dataset.train
        order = np.random.default_rng(0).permutation(len(train.labels))
        if self.adapts:
            return train.take(order)
        return train.take(order[: IMAGES_FOR_STATISTICS if any(map(is_norm, self.run.model.layers)) else PROBES])

    def _file(self, name: str, suffix: str = ".npy") -> Path:
        return self.files.folder / MEASURED / f"{name}{suffix}"

    def _through_bench(
        self, stage: Stage, inputs: np.ndarray, first_validation: int
    ) -> tuple[np.ndarray, dict[str, float]]:
        self.files.save(self.run.config, self.run.dataset, self.run.model)  # as it is for what the file will hold
        layer = without_noise(self.run).model.get_layer(stage.name)
        report = partial(self.on_progress, f"measuring {stage.name}")
        stored = LayerOnBench(self.bench, stage, layer).intensities(inputs, self._file(stage.name), report)
        dark, intensities = constant(stored[0, 0]), stored[1:]
        outputs = _in_batches(lambda frames: layer.output_of(frames, dark), intensities)
        compared = slice(first_validation, first_validation + IMAGES_AT_ONCE)
        expected = ops.convert_to_numpy(layer(constant(inputs[compared])))
        expected_windows = ops.convert_to_numpy(layer.camera_frames(constant(inputs[compared][:1])))
        figure = agreement_figure(
            stage.name, expected_windows[0, -1], intensities[first_validation, -1], expected, outputs[compared]
        )
        save_figure(figure, self._file(stage.name, ".png"))
        return outputs, agreement_metrics(stage.name, expected, outputs[compared])

    def _retrain_after(self, layer: keras.Layer, train: Split) -> None:
        """All that follows the layer learns from what the bench gave. Later optical layers run as their twins."""
        model, config = self.run.model, self.run.config
        shape = train.images.shape[1:]
        rest = keras.Sequential([keras.Input(shape), *model.layers[model.layers.index(layer) + 1 :]])
        as_they_are = self.run.dataset.preprocessing.replace(
            image_shape=shape, full_scale=1, encoding="amplitude", clipped=False
        )
        steps = config.train.count_steps(len(train.labels))

        def report(step: int, metrics: dict[str, float]) -> None:
            self.on_progress(f"adapting to {layer.name}", step, steps)

        unscored = train.take(slice(1))  # only the bench can score the result
        Training(rest, config, Dataset(train, unscored, as_they_are), report).finish()


def _in_batches(function: Callable[[Tensor], Tensor], values: np.ndarray) -> np.ndarray:
    batches = (values[start : start + IMAGES_AT_ONCE] for start in range(0, len(values), IMAGES_AT_ONCE))
    return np.concatenate([ops.convert_to_numpy(function(constant(batch))) for batch in batches])
