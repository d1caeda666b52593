"""How much of a network's work the light does, and how many frames that takes."""

import math
from dataclasses import dataclass

from optexp.data.dataset import Preprocessing
from optexp.experiment.schema import Config, Stage


@dataclass(frozen=True)
class Workload:
    """For one image."""

    optical_share: float  # of the multiplications of the network's digital twin
    optical_weights: int
    electronic_weights: int
    frames_per_image: int
    images_per_second: float | None

    def metrics(self) -> dict[str, float]:
        rate = {"images_per_second": self.images_per_second} if self.images_per_second else {}
        return {"optical_share": self.optical_share, "frames_per_image": self.frames_per_image} | rate


def workload_of(config: Config, preprocessing: Preprocessing) -> Workload:
    """Weights are those that multiply: the twin's kernels and dense matrices."""
    stages = config.stages(preprocessing.image_shape)
    optical = [stage for stage in stages if stage.layer.is_optical]
    features, classes = config.features(preprocessing.image_shape), len(preprocessing.class_names)
    has_hidden_layer = config.model.head == "dense"
    dense_weights = (features + classes) * config.model.dense_units if has_hidden_layer else features * classes
    durations_s = [stage.layout.seconds_per_image for stage in optical]
    return Workload(
        optical_share=sum(map(_multiplications, optical)) / (sum(map(_multiplications, stages)) + dense_weights),
        optical_weights=sum(map(_weights, optical)),
        electronic_weights=sum(_weights(stage) for stage in stages if not stage.layer.is_optical) + dense_weights,
        frames_per_image=sum(stage.layout.frames_per_image for stage in optical),
        images_per_second=1 / sum(filter(None, durations_s)) if durations_s and all(durations_s) else None,
    )


def _weights(stage: Stage) -> int:
    return math.prod(stage.layer.kernel_size) * stage.channels * stage.layer.filters


def _multiplications(stage: Stage) -> int:
    return _weights(stage) * math.prod(stage.geometry.output)
