"""`start=`: a training that begins from a run's weights, or from those in a .keras file."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.data.dataset import Preprocessing
from optexp.data.loading import load_dataset
from optexp.experiment.checks import require_same_weights
from optexp.experiment.schema import Config
from optexp.jobs.job import LOG, START, Job
from optexp.jobs.planning import training_job
from optexp.runs.files import MODEL_FILE, RunFiles
from optexp.runs.finding import find, find_trained, run_folder
from optexp.runs.opening import origin_of
from optexp.runs.record import RunRecord
from optexp.runs.store import Store
from optexp.support import machine
from optexp.support.errors import BadInput

if TYPE_CHECKING:
    import keras

ONLY_FOR_FRESH_WEIGHTS = ("train.start_rms", "train.kernel_initializer")


@dataclass(frozen=True)
class Start:
    """What `start=` names: a run, a model file, or a model file with the run that it came from."""

    run: RunRecord | None
    files: RunFiles | None
    model_file: Path | None

    def __str__(self) -> str:
        origins = [str(self.model_file or ""), f"run {self.run.id} ({self.run.name})" if self.run else ""]
        return ", of ".join(filter(None, origins))

    def config(self, composer: Composer, edits: Sequence[Edit]) -> Config:
        """The run's config with changes. A file of unknown origin is described by the defaults and the edits."""
        return tuning_config(composer, self.files.config if self.files else None, edits)

    def job(self, config: Config, edits: Sequence[Edit], check_memory: bool, scratch: Path) -> Job:
        """It brings a copy of what it starts from, so that it can be resumed whatever becomes of that."""
        files = self.files or self._as_a_run(config, Path(tempfile.mkdtemp(dir=scratch)))
        job = training_job(config, edits, check_memory, start=files)
        brought = {file.name: file for file in files.folder.iterdir() if file.is_file() and file.name != LOG}
        if self.model_file:
            brought[MODEL_FILE] = self.model_file
        if MODEL_FILE not in brought:
            raise BadInput(f"{files.folder} has lost its {MODEL_FILE}")
        job = job.replace(
            brings={f"{START}/{name}": file for name, file in brought.items()},
            hardware=(f"start: {self}", *job.hardware),
        )
        return job.tagged(start=self.run.id if self.run else str(self.model_file))

    def _as_a_run(self, config: Config, folder: Path) -> RunFiles:
        assert self.model_file
        dataset = load_dataset(config.data)
        remedy = "Give the overrides that describe its network, or train it further from open_run's model"
        RunFiles(folder).save(config, dataset, _checked_model(self.model_file, config, dataset.preprocessing, remedy))
        return RunFiles(folder)


def tuning_config(composer: Composer, trained: Config | None, edits: Sequence[Edit]) -> Config:
    """The config with which trained weights go on, or BadInput naming the edit that they cannot follow."""
    for edit in edits:
        if edit.key in ONLY_FOR_FRESH_WEIGHTS and edit.value is not None:
            raise BadInput(f"{edit} is for fresh weights, and start= keeps trained ones: drop one of the two")
    config = composer.compose(edits, trained)
    if trained:
        require_same_weights(trained, config)
    return config.replace(train=config.train.replace(start_rms=None))


def find_start(store: Store, wanted: str) -> Start:
    """By any spelling of RUN, or the path of a .keras file."""
    if not wanted.endswith(".keras"):
        run = find_trained(store, wanted)
        return Start(run, store.files(run), None)
    model_file = Path(wanted).expanduser().resolve()
    origin = origin_of(model_file)
    if origin and (opened := store.get(origin)):
        run = opened
    elif run_folder(wanted):
        run = find(store, wanted)
    else:
        return Start(None, None, model_file)
    files = store.files(run)
    _checked_model(model_file, files.config, files.preprocessing, f"It must be the network of run {run.name}")
    return Start(run, files, model_file)


def _checked_model(file: Path, config: Config, preprocessing: Preprocessing, remedy: str) -> "keras.Model":
    machine.import_tensorflow()
    from optexp.experiment.same_network import require_same_network
    from optexp.layers.saving import load_model

    model = load_model(file)
    try:
        require_same_network(model, config, preprocessing)
    except BadInput as difference:
        raise BadInput(f"{file}: {difference}. {remedy}") from None
    return model
