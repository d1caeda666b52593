"""Runs what a study still lacks."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from optexp.config.composer import Composer, NoOpticalLayer
from optexp.config.overrides import Edit
from optexp.data.loading import load_dataset
from optexp.experiment.schema import Config
from optexp.jobs.job import Job
from optexp.jobs.planning import checked_stages, evaluation_config, evaluation_job, training_job
from optexp.jobs.runner import Runner
from optexp.studies.definition import Row, Study
from optexp.studies.fingerprint import fingerprint
from optexp.support.console import say
from optexp.support.errors import BadInput

if TYPE_CHECKING:
    from optexp.runs.store import RunRecord


@dataclass(frozen=True)
class Trial:
    """One row with one seed."""

    training: Job
    training_key: str
    evaluation: Config | None
    evaluation_edits: list[Edit]

    def evaluation_key(self, trained: RunRecord) -> str:
        assert self.evaluation
        return fingerprint(self.evaluation, trained.id)


@dataclass(frozen=True)
class RowResult:
    row: Row
    planned_seeds: int
    trainings: list[RunRecord]
    runs: list[RunRecord]  # those that give the row's accuracy; a seed that failed has none


def edits_of_one_job(composer: Composer, overrides: Sequence[str]) -> list[Edit]:
    edits, *others = composer.expand(overrides)
    if others:
        raise BadInput("a study does not sweep: give each value a row, and list seeds as seeds=[0,1,2]")
    if any(edit.key == "seed" for edit in edits):
        raise BadInput("a study sets the seed itself: use seeds=[0,1,2]")
    return edits


def plan(study: Study, edits: list[Edit], composer: Composer, check_memory: bool) -> list[list[Trial]]:
    """Each row's trials. Every one is checked before any is run."""
    for edit in edits:
        if edit.key == "seeds":
            seeds = edit.value if isinstance(edit.value, list) else [edit.value]
            study = study.replace(seeds=seeds, rows=[row.replace(seeds=None) for row in study.rows])
    edits = [edit for edit in edits if edit.key != "seeds"]
    rows = []
    for row in study.rows:
        try:
            rows.append([_trial(study, row, seed, edits, composer, check_memory) for seed in row.seeds or study.seeds])
        except BadInput as error:
            raise BadInput(f"row '{row.label}': {error}") from None
    has_optics = any(layer.is_optical for trials in rows for layer in trials[0].training.config.layers.values())
    if not has_optics and any(edit.root == "optical" for edit in edits):
        raise BadInput("no row of this study trains an optical layer, so `optical` has nothing to set")
    return rows


def _trial(study: Study, row: Row, seed: int, extra: list[Edit], composer: Composer, check_memory: bool) -> Trial:
    own = [*edits_of_one_job(composer, [*study.train, *row.train]), Edit("seed", seed)]
    try:
        config = composer.compose(own + extra)
    except NoOpticalLayer:  # a digital baseline among optical rows
        extra = [edit for edit in extra if edit.root != "optical"]
        config = composer.compose(own + extra)
    job = training_job(config, own + extra, check_memory)
    if row.evaluate is None:
        return Trial(job, fingerprint(config), None, [])
    edits = edits_of_one_job(composer, row.evaluate) + [edit for edit in extra if edit.key == "devices"]
    evaluation = evaluation_config(composer, config, edits)
    checked_stages(evaluation, load_dataset(evaluation.data), check_memory)
    return Trial(job, fingerprint(config), evaluation, edits)


def run_study(name: str, study: Study, rows: list[list[Trial]], runner: Runner) -> list[RowResult]:
    runner.warm_up()
    study_key = hashlib.sha256(name.encode()).hexdigest()[:16]

    def complete(jobs: dict[str, Job]) -> dict[str, RunRecord]:
        """The finished run for each key, after running those that lack one."""
        runs = finished()
        missing = [key for key in jobs if key not in runs]
        if len(missing) < len(jobs):
            say(f"Reusing {len(jobs) - len(missing)} finished runs; {len(missing)} to run.")
        runner.run([jobs[key].tagged(study=name, study_key=study_key, key=key) for key in missing])
        return finished() if missing else runs

    def finished() -> dict[str, RunRecord]:
        return {run.tags["optexp.key"]: run for run in reversed(runner.store.finished(study_key=study_key))}

    trials = [trial for row in rows for trial in row]
    runs = complete({trial.training_key: trial.training for trial in trials})
    evaluations = {}
    for trial in trials:
        if trial.evaluation and (trained := runs.get(trial.training_key)):
            evaluations[trial.evaluation_key(trained)] = evaluation_job(
                trial.evaluation, trial.evaluation_edits, trained.id, runner.store.files(trained), check_memory=False
            )
    runs = complete(evaluations)
    return [_result(row, row_trials, runs) for row, row_trials in zip(study.rows, rows, strict=True)]


def _result(row: Row, trials: list[Trial], runs: dict[str, RunRecord]) -> RowResult:
    trained = [(trial, runs[trial.training_key]) for trial in trials if trial.training_key in runs]
    keys = [trial.evaluation_key(run) if trial.evaluation else trial.training_key for trial, run in trained]
    return RowResult(row, len(trials), [run for _, run in trained], [runs[key] for key in keys if key in runs])
