"""From configs to jobs, with every check that can be made before training."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.data.dataset import Dataset
from optexp.experiment.checks import require_buildable, require_same_weights, require_trainable
from optexp.experiment.description import describe
from optexp.experiment.schema import Config, Stage
from optexp.jobs.job import Job, dataset_for
from optexp.loop.checks import measurable_stages
from optexp.loop.settings import Connection, connection_of
from optexp.loop.stops import stops_of
from optexp.runs.files import RunFiles
from optexp.runs.record import PARENT_TAG, RUN_ID
from optexp.support.errors import BadInput

EVALUATION_DEVICES = 5
ONLY_FOR_TRAINING = re.compile(r"train\.|data\.(train_size|holdout|test_share|split_seed)|layer\d\.trainable")
NOT_FOR_ADAPTATION = re.compile(
    r"train\.(jitter_px|flip|start_rms|kernel_initializer)|data\.(holdout|test_share|split_seed)"
)
ADAPTATION_IMAGES = 2000
ADAPTATION_RECIPE = {
    "optimizer": "adam",
    "learning_rate": 1e-3,
    "schedule": "cosine",
    "epochs": 10,
    "jitter_px": 0,
    "flip": False,
    "start_rms": None,
}


def training_job(config: Config, edits: Sequence[Edit], check_memory: bool, start: RunFiles | None = None) -> Job:
    """A training, from fresh weights or from those of `start`."""
    dataset = dataset_for("train", config, start)
    require_trainable(config, dataset)
    job = _job("train", config, edits, dataset, check_memory, start)
    return job.replace(steps=config.train.count_steps(len(dataset.train.labels)))


class Setup(NamedTuple):
    """What `evaluate`, `measure` or `adapt` is to do with a run's weights."""

    kind: str
    config: Config
    connection: Connection | None  # the way to the rig's devices, for all but `evaluate`


def setup_of(kind: str, composer: Composer, trained: Config, edits: Sequence[Edit]) -> Setup:
    """A run's config on other hardware, or BadInput naming the setting that its weights cannot follow."""
    stored, connection = trained.replace(devices=EVALUATION_DEVICES), None
    if kind == "adapt":
        stored = stored.replace(train=trained.train.replace(**ADAPTATION_RECIPE))
    if kind == "evaluate":
        config = composer.compose(edits, stored)
    else:
        config, devices = composer.compose_with_devices(edits, stored)
        connection = connection_of(devices, composer.config_dir)
    require_same_weights(trained, config)
    _refuse_changes(NOT_FOR_ADAPTATION if kind == "adapt" else ONLY_FOR_TRAINING, stored, config, kind)
    return Setup(kind, config, connection)


def later_job(setup: Setup, edits: Sequence[Edit], run_id: str, files: RunFiles, check_memory: bool) -> Job:
    """The weights in `files` on the setup's hardware, nested under the run that trained them."""
    kind, config, connection = setup
    if kind == "adapt" and not any(edit.key == "data.train_size" for edit in edits):
        config = _with_adaptation_images(config, files)
    if connection:
        return bench_job(setup._replace(config=config), edits, run_id, files)
    dataset = dataset_for(kind, config, files)
    require_buildable(config, dataset, known=files.config)
    return _nested(_job(kind, config, edits, dataset, check_memory, files), run_id, files)


def _with_adaptation_images(config: Config, files: RunFiles) -> Config:
    if len(dataset_for("adapt", config, files).train.labels) <= ADAPTATION_IMAGES:
        return config
    return config.replace(data=config.data.replace(train_size=ADAPTATION_IMAGES))


def bench_job(setup: Setup, edits: Sequence[Edit], run_id: str, files: RunFiles) -> Job:
    """The weights in `files` on a bench's devices."""
    kind, config, connection = setup
    assert connection
    dataset = dataset_for(kind, config, files)
    require_buildable(config, dataset)
    stages = measurable_stages(config, dataset, len(dataset.train.labels) if kind == "adapt" else 0)
    job = _nested(_job(kind, config, edits, dataset, True, files), run_id, files)
    where = "the virtual rig" if connection.is_virtual else "a bench"
    stops = [f"{stage.name} runs on {where}, with {stops_of(stage)}." for stage in stages]
    return job.replace(connection=connection, hardware=(*job.hardware, *stops))


def checked_stages(config: Config, dataset: Dataset, check_memory: bool) -> list[Stage]:
    """Memory is checked only for jobs on this machine; a cluster's job checks its own."""
    if check_memory:
        config.require_memory(dataset.preprocessing.image_shape)
    return config.stages(dataset.preprocessing.image_shape)


def _refuse_changes(fixed: re.Pattern[str], stored: Config, config: Config, command: str) -> None:
    before, after = stored.dotted(), config.dotted()
    for key in (key for key in after if after[key] != before.get(key)):
        turns_to_the_test_part = key == "data.holdout" and config.data.holdout is None
        if fixed.match(key) and not turns_to_the_test_part:
            raise BadInput(f"{key}={after[key]} belongs to training, so {command} cannot change it")


def _nested(job: Job, run_id: str, files: RunFiles) -> Job:
    parent = {PARENT_TAG: run_id} if RUN_ID.fullmatch(run_id) else {}  # a folder from elsewhere may have no id
    return job.replace(trained_files=files.folder, tags=job.tags | parent)


def _job(
    kind: str, config: Config, edits: Sequence[Edit], dataset: Dataset, check_memory: bool, source: RunFiles | None
) -> Job:
    checked_stages(config, dataset, check_memory)
    job = Job(name=kind, config=config, hardware=(*dataset.description(), *describe(config, dataset)))
    if source and source.data_digest:
        job = job.tagged(source_data=source.data_digest)
    overrides = " ".join(str(edit) for edit in edits if edit.key != "name")
    return job.tagged(kind=kind, overrides=overrides, data=dataset.digest)
