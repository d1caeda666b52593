"""From job folders to MLflow runs. A folder keeps all that the store has not yet taken."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from optexp.jobs.job import CHECKPOINT, JobFolder, Outcome, Progress
from optexp.runs.failures import RETRY_S, StoreError
from optexp.runs.record import RunRecord
from optexp.support.console import note

if TYPE_CHECKING:
    from optexp.runs.store import Store

LOOK_S = 0.25
MOST_UNLOGGED_STEPS = 500

_ONE_WRITER = threading.Lock()  # after Ctrl-C, the command catches up while `keep_up` may still be waiting


class Recording:
    """Follows one job's folder, and keeps its run up to date. A call that fails can be made again."""

    def __init__(self, folder: JobFolder, store: Store) -> None:
        self.folder, self.job, self._store = folder, folder.job(), store
        self.outcome: Outcome | None = None
        self.is_logged = False
        self._start_over()

    def _start_over(self) -> None:
        self.run: RunRecord | None = None
        self._unlogged: list[Progress] = []
        self._offset = 0
        self._last_steps: dict[str, int] = {}

    def update(self) -> None:
        """Log what is new. If someone has deleted the run meanwhile, the whole job is logged as a new one."""
        if self.is_logged or not self.folder.has_started():
            return
        try:
            self._log_news()
        except StoreError as error:
            if error.may_pass or self.run is None or self._held(self.run.id):
                raise
            note(f"Run {self.run.id} was deleted while it ran, so it is logged as a new run.")
            self._start_over()
            self._log_news()

    def _log_news(self) -> None:
        self.outcome = self.folder.outcome()  # first, so that no progress can come after it
        news, self._offset = self.folder.progress(self._offset)
        self._unlogged += news
        if self.run is None and self._unlogged:
            self._open(started_ms=self._unlogged[0].time_ms)
        if self.run and self.outcome:
            self._close(self.run, self.outcome)
        elif self.run and (
            len(self._unlogged) > MOST_UNLOGGED_STEPS or any(progress.ends_an_epoch for progress in self._unlogged)
        ):
            self._flush(self.run)

    def _held(self, run_id: str) -> RunRecord | None:
        run = self._store.get(run_id) if run_id else None
        return None if run is None or run.is_deleted else run

    def _open(self, started_ms: int) -> None:
        this_store = str(self._store) if self._store.tracking.is_shared else ""
        run_id, its_store = self.folder.noted_run()
        run = self._held(run_id)
        if run is None:
            if its_store not in ("", this_store):
                raise StoreError(f"run {self.job.name} belongs to the store {its_store}: set MLFLOW_TRACKING_URI")
            run = self._store.start_run(self.job.name, self.job.tags, started_ms)
        self.folder.note_run(run.id, this_store)
        if run.was_stopped:
            self._store.reopen_run(run)
        if not run.params:
            self._store.log_settings(run, self.job.config.dotted(), self.job.config.data)
        self.run = run
        # A resumed run does its steps after the checkpoint again, and the store has those already.
        self._last_steps = dict(run.last_steps) if self.job.resumes else {}

    def _flush(self, run: RunRecord) -> None:
        points, last_steps = [], dict(self._last_steps)
        for progress in self._unlogged:
            for name, value in progress.metrics.items():
                if progress.step > last_steps.get(name, -1):
                    points.append((name, value, progress.time_ms, progress.step))
                    last_steps[name] = progress.step
        self._store.log(run, points, {})
        self._unlogged, self._last_steps = [], last_steps

    def _close(self, run: RunRecord, outcome: Outcome) -> None:
        ended_ms = round(self.folder.outcome_file.stat().st_mtime * 1000)
        is_finished = outcome.status == "FINISHED"
        self._flush(run)
        points = [(name, value, ended_ms, self.job.steps) for name, value in outcome.metrics.items()]
        self._store.log(run, points, outcome.tags | ({"optexp.cause": outcome.cause} if outcome.cause else {}))
        if is_finished:
            shutil.rmtree(self.folder.files.folder / CHECKPOINT, ignore_errors=True)
        self._store.log_files(run, self.folder.files.folder)
        self._store.end_run(run, outcome.status, ended_ms)
        if is_finished and self.job.resumes:
            self._store.discard_files(run, CHECKPOINT)
        self.folder.job_file.unlink()
        self.is_logged = True


def catch_up(recordings: Sequence[Recording]) -> None:
    """Log what is new of each. One that is refused does not hold up the others."""
    refusal = None
    for recording in recordings:
        try:
            with _ONE_WRITER:
                recording.update()
        except OSError as error:
            if isinstance(error, StoreError) and error.may_pass:
                raise
            refusal = refusal or error
    if refusal:
        raise refusal


def keep_up(recordings: Sequence[Recording], ended: threading.Event) -> None:
    """Log until the jobs have ended, and say when the store fails and when it is back."""
    is_failing = False
    while not ended.wait(RETRY_S if is_failing else LOOK_S):
        try:
            catch_up(recordings)
        except OSError as error:
            if not is_failing:
                note(f"The jobs carry on, and are logged later: {error}")
            is_failing = True
        else:
            if is_failing:
                note("The store is back.")
            is_failing = False
