"""What a config must meet to go on one panel and one camera. Needs no TensorFlow."""

import math

from optexp.data.dataset import Dataset
from optexp.experiment.checks import signed_inputs
from optexp.experiment.schema import Config, Stage
from optexp.optics.settings import SLM
from optexp.support.errors import BadInput, named
from optexp.support.memory import require_memory

OF_THE_LAYER = {"macro_pixel", "input_bits"}  # the other settings of `slm` are the panel's own


def require_real_panel(slm: SLM) -> None:
    """Refuse a panel whose frames cannot be made."""
    if slm.is_continuous or not (slm.resolution_px and slm.pitch_um):
        raise BadInput("its panel needs resolution_px, pitch_um and bits: pick one, as in optical/slm=lcos_8bit")


def measurable_stages(config: Config, dataset: Dataset, training_images: int = 0) -> list[Stage]:
    """The optical layers, or BadInput if the three devices cannot run them."""
    stages = [stage for stage in config.stages(dataset.preprocessing.image_shape) if stage.layer.is_optical]
    is_signed = signed_inputs(config, dataset)
    for stage in stages:
        with named(stage.name):
            require_real_panel(stage.layer.slm)
            for need in stage.layout.extra_hardware(is_signed[stage.name]):
                raise BadInput(
                    f"it needs {need}, which one panel and one camera lack: tile it, as layers=one_panel does"
                )
            _require_room(stage, len(dataset.validation.labels) + training_images)
            if stage.layer.pixels == "point":
                raise BadInput("a bench's pixels are squares: drop pixels=point")
            if _panel(stage) != _panel(stages[0]):
                raise BadInput(f"its slm is not {stages[0].name}'s, and a bench has one filter panel")
    return stages


def _require_room(stage: Stage, images: int) -> None:
    layout = stage.layout
    values = images * layout.input_frames * layout.filters * math.prod(layout.geometry.output)
    require_memory(values, f"the camera's windows for {images:,} images", "lower data.val_size or data.train_size")


def _panel(stage: Stage) -> dict[str, object]:
    return stage.layer.slm.model_dump(exclude=OF_THE_LAYER)
