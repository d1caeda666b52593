"""From configs to jobs, with every check that can be made before training."""

import math
import re
import uuid
from collections.abc import Sequence

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.data.dataset import Dataset
from optexp.data.loading import load_dataset
from optexp.experiment.schema import Config, Stage, as_text
from optexp.jobs.job import Job
from optexp.optics.geometry import size_text
from optexp.runs.files import RunFiles
from optexp.support.errors import BadInput

EVALUATION_DEVICES = 5
BOUND_TO_WEIGHTS = re.compile(
    r"layer\d\.(filters|kernel_size|strides|padding|bias|differential|weight_domain)$|model\.dense_units"
)
ONLY_FOR_TRAINING = re.compile(r"train\.|data\.(train_size|holdout|test_share|split_seed)")


def training_job(config: Config, edits: Sequence[Edit], check_memory: bool) -> Job:
    dataset = load_dataset(config.data)
    steps = config.train.count_steps(len(dataset.train.labels))
    return _job("train", config, edits, dataset, check_memory).model_copy(update={"steps": steps})


def evaluation_config(composer: Composer, trained: Config, edits: Sequence[Edit]) -> Config:
    """A run's config on other hardware, or BadInput naming the setting that its weights cannot follow."""
    config = composer.compose(edits, trained.replace(devices=EVALUATION_DEVICES))
    for name in config.layers.keys() ^ trained.layers.keys():
        raise BadInput(f"{name}: evaluate cannot add or remove a layer; the run has {', '.join(trained.layers)}")
    before, after = trained.dotted(), config.dotted()
    for key in (key for key in after if after[key] != before[key]):
        resizes_spectrum = key.endswith(".grid") and config.layers[key[:6]].weight_domain == "fourier"
        resizes_features = key == "model.pooling" and "none" in (before[key], after[key])
        if BOUND_TO_WEIGHTS.match(key) or resizes_spectrum or resizes_features:
            raise BadInput(f"{key}={after[key]} does not fit the weights, which were trained with {before[key]}")
        if ONLY_FOR_TRAINING.match(key):
            raise BadInput(f"{key}={after[key]} belongs to training, so evaluate cannot change it")
    return config


def evaluation_job(config: Config, edits: Sequence[Edit], run_id: str, files: RunFiles, check_memory: bool) -> Job:
    job = _job("evaluate", config, edits, files.load_dataset(config), check_memory)
    return job.model_copy(update={"trained_files": files.folder, "tags": job.tags | {"mlflow.parentRunId": run_id}})


def checked_stages(config: Config, dataset: Dataset, check_memory: bool) -> list[Stage]:
    """Memory is checked only for jobs on this machine; a cluster's job checks its own."""
    if check_memory:
        config.require_memory(dataset.preprocessing.image_shape)
    return config.stages(dataset.preprocessing.image_shape)


def _job(kind: str, config: Config, edits: Sequence[Edit], dataset: Dataset, check_memory: bool) -> Job:
    hardware = tuple(map(describe, checked_stages(config, dataset, check_memory)))
    job = Job(name=_run_name(kind, edits), config=config, hardware=hardware)
    return job.tagged(kind=kind, overrides=" ".join(map(str, edits)), data=dataset.digest)


def describe(stage: Stage) -> str:
    name, layer, geometry, channels = stage.name, stage.layer, stage.geometry, stage.channels
    parts = [f"{layer.type}, {channels}→{layer.filters} {size_text(layer.kernel_size)}"]
    if layer.is_optical:
        limits = [f"{key}={as_text(value)}" for key, value in layer.slm.changed().items() if key != "mode"]
        if layer.slm.lut:
            levels = layer.slm.measured_levels()
            limits.append(
                f"(stroke {levels.stroke_rad:.2f} rad = {levels.stroke_rad / math.pi:.2f}π, {len(levels.grey)} levels)"
            )
        inactive = layer.noise_without_effect(channels)
        noise = [f"{key}={value:g}{' (inactive)' * (key in inactive)}" for key, value in layer.noise.changed().items()]
        parts += [f"grid {size_text(geometry.grid)}", " ".join(["slm", layer.slm.mode, *limits])]
        parts.append(f"noise {' '.join(noise) or 'none'}")
    shown = {"type", "filters", "kernel_size", "grid", "slm", "noise", "bias", "activation"}
    parts += [f"{key}={as_text(value)}" for key, value in layer.changed().items() if key not in shown]
    return f"{name}: " + ", ".join([*parts, f"bias {layer.bias}", f"activation {layer.activation}"])


def slug(edits: Sequence[Edit], length: int) -> str:
    """Safe as a file name, and in a shell."""
    words = (f"{re.split('[./]', key)[-1]}-{as_text(value).rstrip('/').rpartition('/')[2]}" for key, value in edits)
    return re.sub(r"[^A-Za-z0-9_.]+", "-", "_".join(words))[:length].strip("-_.")


def _run_name(kind: str, edits: Sequence[Edit]) -> str:
    telling = [edit for edit in edits if not (edit.root == "data" and edit.key.endswith("_size"))]
    return "-".join(filter(None, [kind, slug(telling, 60), uuid.uuid4().hex[:4]]))
