"""Runs what a study still lacks."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import partial

from optexp.jobs.job import Job
from optexp.jobs.orphans import job_of
from optexp.jobs.resuming import going_on
from optexp.jobs.runner import Runner
from optexp.runs.failures import StoreError, patiently
from optexp.runs.finding import can_resume, own_runs
from optexp.runs.record import RunRecord
from optexp.studies.definition import Row
from optexp.studies.fingerprint import fingerprint
from optexp.studies.planning import Trial
from optexp.support.console import say

LONGEST_LABEL = 150


@dataclass(frozen=True)
class RowResult:
    """The finished runs of one row."""

    row: Row
    planned_seeds: int
    trainings: list[RunRecord]
    runs: list[RunRecord]  # those that give the row's accuracy; a seed that failed has none


def run_study(name: str, rows: list[list[Trial]], runner: Runner) -> list[RowResult]:
    """Train, and then take the later steps. Rows that ask for the same job share its run."""
    runner.reach_store()
    trials = [trial for row in rows for trial in row]
    trained = _complete({trial: trial.training for trial in trials}, name, runner)
    later_jobs = {}
    for trial, run in trained.items():
        if trial.later:
            later_jobs[trial] = trial.later.job(run, patiently(partial(runner.store.files, run)))
    scored = {trial: run for trial, run in trained.items() if not trial.later}
    scored |= _complete(later_jobs, name, runner)
    trained |= {trial: run for trial, run in scored.items() if trial.row.later_command == "fine_tune"}
    return [RowResult(row[0].row, len(row), _runs_of(row, trained), _runs_of(row, scored)) for row in rows]


def _runs_of(trials: list[Trial], runs: dict[Trial, RunRecord]) -> list[RunRecord]:
    return [runs[trial] for trial in trials if trial in runs]


def _labelled(job: Job, study: str, trial: Trial) -> Job:
    label = " ".join(trial.row.label.split())[:LONGEST_LABEL]
    role = "for " if trial.later and job is trial.training else ""  # its accuracy is not the row's
    job = job.replace(name=f"{study}: {role}{label}, seed {job.config.seed}")
    return job.tagged(study=study, row=role + label, study_key=_study_key(study), key=fingerprint(job))


def _study_key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _complete(planned: dict[Trial, Job], study: str, runner: Runner) -> dict[Trial, RunRecord]:
    """The finished run of each job, after running those that lack one. A job that fails has none."""
    if not planned:
        return {}
    jobs = {trial: _labelled(job, study, trial) for trial, job in planned.items()}
    distinct: dict[str, Job] = {}
    for trial, job in jobs.items():
        if _key(job) not in distinct or not trial.later:  # a shared training is named for the row that shows it
            distinct[_key(job)] = job
    runs = patiently(partial(_reusable, set(distinct), study, runner))
    missing = [job for key, job in distinct.items() if key not in runs]
    if runs:
        say(f"Reusing {len(runs)} finished runs; {len(missing)} to run.")
    for recording in runner.run(patiently(partial(_resumed, missing, study, runner))):
        if not recording.is_logged or not recording.run:
            raise StoreError("the study needs the store to go on. Give the command again, and it does what is left")
        run = patiently(partial(runner.store.get, recording.run.id))
        if run and run.is_finished:
            runs[_key(recording.job)] = run
    return {trial: runs[_key(job)] for trial, job in jobs.items() if _key(job) in runs}


def _key(job: Job | RunRecord) -> str:
    return job.tags["optexp.key"]


def _in_study(study: str) -> str:
    return f"tags.`optexp.study_key` = '{_study_key(study)}'"


def _reusable(keys: set[str], study: str, runner: Runner) -> dict[str, RunRecord]:
    """For each key, the newest finished run that still has its model."""
    runs: dict[str, RunRecord] = {}
    for run in runner.store.search(_in_study(study), "status = 'FINISHED'"):
        if _key(run) in keys and _key(run) not in runs and runner.store.has_model(run):
            runs[_key(run)] = run
    return runs


def _resumed(jobs: list[Job], study: str, runner: Runner) -> list[Job]:
    """Each job as the rest of a training that was stopped, where there is one."""
    found = own_runs(runner.store, _in_study(study), "status != 'FINISHED'") if jobs else []
    stopped = {_key(run): run for run in reversed(list(found)) if can_resume(run) and not job_of(run.id)}
    return [going_on(job, run, runner.store.files(run)) if (run := stopped.get(_key(job))) else job for job in jobs]
