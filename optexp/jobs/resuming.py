"""From a stopped run to the job that goes on with it."""

from pathlib import Path

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.jobs.job import CHECKPOINT, LOG, START, VIRTUAL_RIG, Job
from optexp.jobs.orphans import job_of
from optexp.jobs.planning import Setup, bench_job, training_job
from optexp.loop.settings import Connection, connection_of
from optexp.runs.files import MEASURED, MODEL_FILE, RunFiles
from optexp.runs.finding import RESUMABLE_KINDS
from optexp.runs.record import RUN_ID, RunRecord
from optexp.support.errors import BadInput


def going_on(job: Job, run: RunRecord, files: RunFiles) -> Job:
    """`job` as the rest of a stopped run, from its checkpoint if it got as far as one."""
    kept = {name: files.folder / name for name in (CHECKPOINT, LOG, MEASURED) if (files.folder / name).exists()}
    return job.replace(name=run.name, resumes=run.id if RUN_ID.fullmatch(run.id) else "", brings=kept)


def resuming_job(
    run: RunRecord, files: RunFiles, data_path: Path | None, check_memory: bool, composer: Composer, edits: list[Edit]
) -> Job:
    """The job that finishes a run, or BadInput saying why there is none. `edits` may name a bench's devices again."""
    _require_stopped(run, files)
    kind, config = run.tags.get("optexp.kind", "train"), files.config
    if data_path:
        config = config.replace(data=config.data.replace(path=data_path))
    for edit in (edit for edit in edits if kind == "train" or edit.root != "rig"):
        raise BadInput(f"{edit}: resume changes nothing but the launcher. `optexp train start=RUN` takes changes")
    if kind == "train":
        job = training_job(config, [], check_memory, _start(run, files))
    else:
        job = bench_job(Setup(kind, config, _connection(files, composer, edits)), [], run.trained_by, files)
    if run.tags.get("optexp.data", job.tags["optexp.data"]) != job.tags["optexp.data"]:
        raise BadInput(f"the data has changed since run {run.name} began: put it back, or give --data-path")
    own_tags = {key: value for key, value in run.tags.items() if key.startswith("optexp.") and key != "optexp.cause"}
    return going_on(job.replace(tags=job.tags | own_tags), run, files)


def _start(run: RunRecord, files: RunFiles) -> RunFiles | None:
    if (files.folder / START).exists():
        return RunFiles(files.folder / START, data_digest=run.tags.get("optexp.source_data"))
    if "optexp.start" in run.tags:
        raise BadInput(f"{files.folder} has lost its {START}")
    return None


def _connection(files: RunFiles, composer: Composer, edits: list[Edit]) -> Connection:
    """A stored run may bring back the virtual rig, but never code to load."""
    if not (files.folder / MODEL_FILE).exists():
        raise BadInput("the run was stopped before it had measured anything: give its command again")
    if edits:
        config, devices = composer.compose_with_devices(edits, files.config)
        if config.rig != files.config.rig:
            raise BadInput("that rig is not the one that the run began on: give the same `rig=` as then")
        return connection_of(devices, composer.config_dir)
    kept = files.folder / VIRTUAL_RIG
    if kept.exists() and (connection := Connection.model_validate_json(kept.read_bytes())).is_virtual:
        return connection
    raise BadInput("a run does not store its devices: name them again, with the same --config-dir and `rig=` as then")


def _require_stopped(run: RunRecord, files: RunFiles) -> None:
    if run.tags.get("optexp.kind", "train") not in RESUMABLE_KINDS:
        raise BadInput(f"run {run.name} is no training, so it has no checkpoint: give its command again")
    is_known_only_by_folder = not run.tags
    if run.is_finished or (is_known_only_by_folder and not (files.folder / CHECKPOINT).exists()):
        raise BadInput(f"run {run.name} has nothing left to do: `optexp train start=RUN` trains it further")
    if folder := job_of(run.id):
        raise BadInput(f"run {run.name} is still running, or waits to be logged, in {folder.path}")
    if run.status == "RUNNING":
        raise BadInput(f"run {run.name} is RUNNING from another results folder, which holds its checkpoint")
