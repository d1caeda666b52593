"""From a stopped training to the job that goes on with it."""

from pathlib import Path

from optexp.jobs.job import CHECKPOINT, LOG, START, Job
from optexp.jobs.orphans import job_of
from optexp.jobs.planning import training_job
from optexp.runs.files import RunFiles
from optexp.runs.record import RUN_ID, RunRecord
from optexp.support.errors import BadInput


def going_on(job: Job, run: RunRecord, files: RunFiles) -> Job:
    """`job` as the rest of a stopped run, from its checkpoint if it got as far as one."""
    kept = {name: files.folder / name for name in (CHECKPOINT, LOG) if (files.folder / name).exists()}
    return job.replace(name=run.name, resumes=run.id if RUN_ID.fullmatch(run.id) else "", brings=kept)


def resuming_job(run: RunRecord, files: RunFiles, data_path: Path | None, check_memory: bool) -> Job:
    """The job that finishes a run, or BadInput saying why there is none."""
    _require_stopped(run, files)
    config, start = files.config, None
    if data_path:
        config = config.replace(data=config.data.replace(path=data_path))
    if (files.folder / START).exists():
        start = RunFiles(files.folder / START, data_digest=run.tags.get("optexp.source_data"))
    elif "optexp.start" in run.tags:
        raise BadInput(f"{files.folder} has lost its {START}")
    job = training_job(config, [], check_memory, start)
    if run.tags.get("optexp.data", job.tags["optexp.data"]) != job.tags["optexp.data"]:
        raise BadInput(f"the data has changed since run {run.name} began: put it back, or give --data-path")
    own_tags = {key: value for key, value in run.tags.items() if key.startswith("optexp.") and key != "optexp.cause"}
    return going_on(job.replace(tags=job.tags | own_tags), run, files)


def _require_stopped(run: RunRecord, files: RunFiles) -> None:
    if run.tags.get("optexp.kind", "train") != "train":
        raise BadInput(f"run {run.name} is no training, so it has no checkpoint: give its command again")
    is_known_only_by_folder = not run.tags
    if run.is_finished or (is_known_only_by_folder and not (files.folder / CHECKPOINT).exists()):
        raise BadInput(f"run {run.name} has nothing left to do: `optexp train start=RUN` trains it further")
    if folder := job_of(run.id):
        raise BadInput(f"run {run.name} is still running, or waits to be logged, in {folder.path}")
    if run.status == "RUNNING":
        raise BadInput(f"run {run.name} is RUNNING from another results folder, which holds its checkpoint")
