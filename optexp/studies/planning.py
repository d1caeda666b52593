"""From a study's rows to its jobs."""

from collections.abc import Sequence
from dataclasses import dataclass

from optexp.config.composer import Composer, NoOpticalLayer
from optexp.config.overrides import RUN_KEYS, Edit
from optexp.jobs.job import Job
from optexp.jobs.planning import training_job
from optexp.studies.definition import Row, Study
from optexp.studies.later_steps import LaterStep
from optexp.support.errors import BadInput, named


@dataclass(frozen=True, eq=False)
class Trial:
    """One row with one seed."""

    row: Row
    training: Job
    later: LaterStep | None


def edits_of_one_job(composer: Composer, overrides: Sequence[str]) -> list[Edit]:
    """Overrides as a study takes them: without a sweep."""
    edits, *others = composer.expand(overrides)
    if others:
        raise BadInput("a study does not sweep: give each value a row, and list seeds as seeds=[0,1,2]")
    if any(edit.key == "seed" for edit in edits):
        raise BadInput("a study sets the seed itself: use seeds=[0,1,2]")
    for edit in (edit for edit in edits if edit.key in RUN_KEYS):
        raise BadInput(f"{edit}: a study names its runs after their rows, and trains them from fresh weights")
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
        with named(f"row '{row.label}'"):
            rows.append([_trial(study, row, seed, edits, composer, check_memory) for seed in row.seeds or study.seeds])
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
    if not row.later_command:
        return Trial(row, job, None)
    edits = edits_of_one_job(composer, getattr(row, row.later_command)) + [
        edit for edit in extra if edit.key == "devices"
    ]
    calibration = None if row.calibrate is None else edits_of_one_job(composer, row.calibrate)
    later = LaterStep(row.later_command, edits, calibration, composer)
    later.check(config, check_memory)
    return Trial(row, job, later)
