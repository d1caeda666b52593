"""From job folders to MLflow runs."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from optexp.jobs.job import JobFolder, Outcome, Progress
from optexp.support.files import write_text

if TYPE_CHECKING:
    from optexp.runs.store import Store


class Recording:
    """Follows one job's folder, and keeps its run up to date."""

    def __init__(self, folder: JobFolder, store: "Store") -> None:
        self.folder, self.job, self._store = folder, folder.job(), store
        self._run_id_file = folder.path / "run_id"
        started_as = self._run_id_file.read_text() if self._run_id_file.exists() else ""
        self.run_id = started_as if started_as and store.holds(started_as) else ""  # it may have been deleted
        self.outcome: Outcome | None = None
        self.step = 0
        self._unlogged: list[Progress] = []
        self._offset = 0

    def update(self) -> list[Progress]:
        """Returns the epochs that have ended since the last call."""
        if self.outcome or not self.folder.has_started():
            return []
        outcome = self.folder.outcome()  # first, so that no progress can come after it
        news, self._offset = self.folder.progress(self._offset)
        self._unlogged += news
        self.step = max([self.step, *(progress.step for progress in news)])
        if not self.run_id and news:
            self.run_id = self._store.start_run(self.job.name, self.job.config.dotted(), self.job.tags, news[0].time_ms)
            write_text(self._run_id_file, self.run_id)
        epochs = [progress for progress in news if "val_accuracy" in progress.metrics]
        if outcome:
            self._close(outcome)
        elif epochs:
            self._flush({})
        return epochs

    def _flush(self, tags: dict[str, str]) -> None:
        points = [(*metric, time_ms, step) for step, time_ms, metrics in self._unlogged for metric in metrics.items()]
        self._store.log(self.run_id, points, tags)
        self._unlogged = []

    def _close(self, outcome: Outcome) -> None:
        ended_ms = round((self.folder.path / "outcome.json").stat().st_mtime * 1000)
        self._unlogged.append(Progress(self.step, ended_ms, outcome.metrics))
        self._flush(outcome.tags | ({"optexp.cause": outcome.cause} if outcome.cause else {}))
        self._store.log_files(self.run_id, self.folder.files.folder)
        self._store.end_run(self.run_id, outcome.status, ended_ms)
        (self.folder.path / "job.json").unlink()
        self.outcome = outcome


def owner_lock(sweep: Path) -> FileLock:
    """Held by the command that launched the sweep, for as long as it lives."""
    return FileLock(sweep.with_suffix(".lock"), timeout=0)


def discard(sweep: Path) -> None:
    shutil.rmtree(sweep, ignore_errors=True)
    sweep.with_suffix(".lock").unlink(missing_ok=True)


def adopt_orphans(jobs_folder: Path, store: "Store") -> None:
    """Log what commands that were killed left behind. Their cluster jobs may still be running."""
    for sweep in sorted(jobs_folder.glob("*/")):
        try:
            with owner_lock(sweep):
                folders = [JobFolder(file.parent) for file in sweep.glob("*/job.json")]
                if all([_settle(Recording(folder, store)) for folder in folders]):  # noqa: C419, every job is visited
                    discard(sweep)
        except Timeout:
            continue


def _settle(recording: Recording) -> bool:
    """Whether nothing more can come of the job."""
    is_over = recording.job.owner_pid is not None or recording.folder.stop_request.exists()
    if is_over and recording.folder.has_started():
        recording.folder.conclude(Outcome(status="KILLED", cause="the command that ran it was killed"))
    recording.update()
    return is_over or recording.outcome is not None
