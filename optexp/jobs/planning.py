"""From configs to jobs, with every check that can be made before training."""

import re
import uuid
from collections.abc import Sequence

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.data.dataset import Dataset
from optexp.data.loading import load_dataset
from optexp.experiment.checks import require_buildable, require_same_weights, require_trainable
from optexp.experiment.description import describe
from optexp.experiment.schema import Config, Stage, as_text
from optexp.jobs.job import Job
from optexp.runs.files import RunFiles
from optexp.support.errors import BadInput

EVALUATION_DEVICES = 5
ONLY_FOR_TRAINING = re.compile(r"train\.|data\.(train_size|holdout|test_share|split_seed)")


def training_job(config: Config, edits: Sequence[Edit], check_memory: bool) -> Job:
    dataset = load_dataset(config.data)
    require_trainable(config, dataset)
    steps = config.train.count_steps(len(dataset.train.labels))
    return _job("train", config, edits, dataset, check_memory).model_copy(update={"steps": steps})


def evaluation_config(composer: Composer, trained: Config, edits: Sequence[Edit]) -> Config:
    """A run's config on other hardware, or BadInput naming the setting that its weights cannot follow."""
    config = composer.compose(edits, trained.replace(devices=EVALUATION_DEVICES))
    require_same_weights(trained, config)
    before, after = trained.dotted(), config.dotted()
    for key in (key for key in after if after[key] != before[key]):
        if ONLY_FOR_TRAINING.match(key):
            raise BadInput(f"{key}={after[key]} belongs to training, so evaluate cannot change it")
    return config


def evaluation_job(config: Config, edits: Sequence[Edit], run_id: str, files: RunFiles, check_memory: bool) -> Job:
    dataset = files.load_dataset(config)
    require_buildable(config, dataset, known=files.config)
    job = _job("evaluate", config, edits, dataset, check_memory)
    return job.model_copy(update={"trained_files": files.folder, "tags": job.tags | {"mlflow.parentRunId": run_id}})


def checked_stages(config: Config, dataset: Dataset, check_memory: bool) -> list[Stage]:
    """Memory is checked only for jobs on this machine; a cluster's job checks its own."""
    if check_memory:
        config.require_memory(dataset.preprocessing.image_shape)
    return config.stages(dataset.preprocessing.image_shape)


def _job(kind: str, config: Config, edits: Sequence[Edit], dataset: Dataset, check_memory: bool) -> Job:
    checked_stages(config, dataset, check_memory)
    hardware = tuple(describe(config, dataset))
    job = Job(name=_run_name(kind, edits), config=config, hardware=hardware)
    return job.tagged(kind=kind, overrides=" ".join(map(str, edits)), data=dataset.digest)


def slug(edits: Sequence[Edit], length: int) -> str:
    """Safe as a file name, and in a shell."""
    words = (f"{re.split('[./]', key)[-1]}-{as_text(value).rstrip('/').rpartition('/')[2]}" for key, value in edits)
    return re.sub(r"[^A-Za-z0-9_.]+", "-", "_".join(words))[:length].strip("-_.")


def _run_name(kind: str, edits: Sequence[Edit]) -> str:
    telling = [edit for edit in edits if not (edit.root == "data" and edit.key.endswith("_size"))]
    return "-".join(filter(None, [kind, slug(telling, 60), uuid.uuid4().hex[:4]]))
