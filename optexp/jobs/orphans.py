"""The job folders that a command left behind, because it was killed or could not reach the store."""

from __future__ import annotations

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from optexp.jobs.job import JobFolder, Outcome
from optexp.jobs.recording import Recording, catch_up
from optexp.runs.failures import StoreError
from optexp.support.console import note
from optexp.support.files import results_folder

if TYPE_CHECKING:
    from optexp.runs.store import Store

SILENCE_S = 120  # after which a cluster's job is no longer running, though it may be waiting in the queue


def jobs_folder() -> Path:
    """It holds a folder for each sweep that is not wholly in the store, with one for each job in it."""
    return results_folder() / "jobs"


def owner_lock(sweep: Path) -> FileLock:
    """Held by the command that launched the sweep, for as long as it lives."""
    return FileLock(sweep.with_suffix(".lock"), timeout=0)


def discard(sweep: Path) -> None:
    """Remove a sweep that is wholly in the store."""
    shutil.rmtree(sweep, ignore_errors=True)
    with suppress(OSError):  # Windows removes it on release
        sweep.with_suffix(".lock").unlink()


def job_of(run_id: str) -> JobFolder | None:
    """The folder of the job that is at work on a run, or that has yet to be logged to it."""
    return next((folder for folder in _unlogged(jobs_folder(), "*/*") if folder.noted_run()[0] == run_id), None)


def _unlogged(under: Path, pattern: str) -> list[JobFolder]:
    return [JobFolder(file.parent) for file in under.glob(f"{pattern}/job.json")]


def open_store(giving_up_on: str = "") -> Store:
    """The store, with all that was left behind logged in it, as far as that can be done now.

    Args:
        giving_up_on: the id of a run whose cluster job counts as killed if it has fallen silent.
    """
    from optexp.runs.store import Store  # MLflow takes seconds to import

    store = Store()
    for sweep in sorted(jobs_folder().glob("*/")):
        try:
            with owner_lock(sweep):
                _adopt(sweep, store, giving_up_on)
        except Timeout:
            continue
        except (OSError, ValueError) as error:
            note(f"The runs in {sweep} are kept, but not logged yet: {str(error).splitlines()[0]}")
            if isinstance(error, StoreError) and error.may_pass:
                break
    return store


def _adopt(sweep: Path, store: Store, giving_up_on: str) -> None:
    recordings = [Recording(folder, store) for folder in _unlogged(sweep, "*")]
    over = {recording for recording in recordings if _is_over(recording, giving_up_on)}
    for recording in over:
        if recording.folder.has_started():
            recording.folder.conclude(Outcome(status="KILLED", cause="the command that ran it was killed"))
    catch_up(recordings)
    if all(recording in over or recording.is_logged for recording in recordings):
        discard(sweep)


def _is_over(recording: Recording, giving_up_on: str) -> bool:
    """Whether nothing more can come of the job. A cluster's outlives the command that submitted it."""
    folder = recording.folder
    if recording.job.owner_pid is not None or folder.stop_request.exists():
        return True
    if not giving_up_on or folder.noted_run()[0] != giving_up_on or not folder.heartbeat.exists():
        return False
    return time.time() - folder.heartbeat.stat().st_mtime > SILENCE_S
