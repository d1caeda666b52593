"""What a config must meet to be trained, or to take another's weights. A stored run loads without these."""

import re

from optexp.data.dataset import Dataset
from optexp.experiment.schema import Config
from optexp.support.errors import BadInput, named

BOUND_TO_WEIGHTS = re.compile(
    r"layer\d\.(filters|kernel_size|strides|padding|bias|differential|weight_domain|norm)$|model\.(head|dense_units)"
)


def signed_inputs(config: Config, dataset: Dataset) -> dict[str, bool]:
    """Whether each layer gets negative values: the first from the images, every other from the one before it."""
    signs = [bool(dataset.train.images.min() < 0), *(layer.passes_on_signed_values for layer in config.layers.values())]
    return dict(zip(config.layers, signs[:-1], strict=True))


def require_buildable(config: Config, dataset: Dataset, known: Config | None = None) -> None:
    """Refuse hardware that cannot exist. A panel that is as in `known`, a stored run, is taken as it is."""
    is_signed = signed_inputs(config, dataset)
    for stage in config.stages(dataset.preprocessing.image_shape):
        if known and known.rig == config.rig and known.layers[stage.name].slm == stage.layer.slm:
            continue
        with named(stage.name):
            stage.layout.require_buildable(is_signed[stage.name])


def require_trainable(config: Config, dataset: Dataset) -> None:
    """Refuse a new training whose hardware cannot exist, or whose recipe cannot act."""
    require_buildable(config, dataset)
    for name, layer in config.layers.items():
        if config.train.start_rms and layer.gain != "auto":
            raise BadInput(
                f"train.start_rms cannot scale {name}, since gain={layer.gain:g} sets its brightness whatever its "
                f"kernel: set train.start_rms=null, or {name}.gain=auto"
            )


def require_same_weights(trained: Config, config: Config) -> None:
    """Refuse, by its name, a setting that the trained weights cannot follow."""
    for name in config.layers.keys() ^ trained.layers.keys():
        raise BadInput(f"{name}: a trained network cannot gain or lose a layer; it has {', '.join(trained.layers)}")
    if config.rig != trained.rig and any(layer.weight_domain == "fourier" for layer in config.layers.values()):
        raise BadInput("rig: Fourier weights are bound to the grid that they were trained on, which the rig sets")
    before, after = trained.dotted(), config.dotted()
    grid_settings = (".grid", ".slm.macro_pixel", ".slm.pitch_um") if config.rig else (".grid",)
    for key in (key for key in after if key in before and after[key] != before[key]):
        resizes_spectrum = key.endswith(grid_settings) and config.layers[key[:6]].weight_domain == "fourier"
        resizes_features = key.endswith((".pooling", ".pool")) and "none" in (before[key], after[key])
        if BOUND_TO_WEIGHTS.match(key) or resizes_spectrum or resizes_features:
            raise BadInput(f"{key}={after[key]} does not fit the weights, which were trained with {before[key]}")
