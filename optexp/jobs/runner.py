"""Hands jobs to the launcher, and has them logged and shown as they go."""

from __future__ import annotations

import os
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from optexp.config.launcher import Launcher
from optexp.jobs.isolation import prepare_processes, start_method, supervise
from optexp.jobs.job import STOPPED, Job, JobFolder, Outcome
from optexp.jobs.orphans import discard, jobs_folder, open_store, owner_lock
from optexp.jobs.recording import Recording, catch_up, keep_up
from optexp.jobs.watching import summary, watch
from optexp.runs.failures import StoreError, patiently
from optexp.support import machine
from optexp.support.console import note, say
from optexp.support.processes import children, end_children, ignoring

if TYPE_CHECKING:
    from optexp.runs.store import Store


class Runner:
    """Use it in a `with` block, which leaves no process behind."""

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self._failures: list[str] = []
        self._has_store = False
        self._left_unlogged = False
        start_method()  # refuses a bad choice before anything is made
        machine.choose_tensorflow_settings()

    def __enter__(self) -> Self:
        self._older_processes = children()
        return self

    def __exit__(self, *error: object) -> None:
        end_children(sparing=self._older_processes)

    @cached_property
    def store(self) -> Store:
        return open_store()

    def warm_up(self) -> None:
        """Let TensorFlow load while this process does something else."""
        if self.launcher.kind == "BasicLauncher":
            prepare_processes()

    def reach_store(self, is_needed: bool = True) -> None:
        """Before the first job. A command that was given a run's folder can do without the store."""
        self.warm_up()
        tracking = self.store.tracking
        try:
            # A SQLite file can only be locked for a while; a server that never answers may be a slip of the keys.
            patiently(tracking.ensure_experiment, may_wait=tracking.file is not None)
        except StoreError:
            if is_needed:
                raise
        else:
            self._has_store = True
            say(f"Store: {self.store}")

    def run(self, jobs: Sequence[Job]) -> list[Recording]:
        """A job that fails does not stop the others, and neither does the store."""
        if not jobs:
            return []
        sweep = jobs_folder() / uuid.uuid4().hex[:12]
        sweep.parent.mkdir(parents=True, exist_ok=True)
        with owner_lock(sweep):
            recordings = [Recording(folder, self.store) for folder in self._lay_out(jobs, sweep)]
            try:
                with self._following(recordings):
                    self._launch([recording.folder for recording in recordings], sweep)
            except KeyboardInterrupt:
                with ignoring("SIGINT", "SIGTERM"):
                    self._log_the_rest(recordings, sweep, may_wait=False)
                if any(recording.job.kind != "evaluate" and recording.outcome == STOPPED for recording in recordings):
                    say("`optexp resume last` goes on with it; a study does that by itself.")
                raise
            self._log_the_rest(recordings, sweep, may_wait=self._has_store)
        for recording in recordings:
            if recording.outcome and recording.outcome.status != "FINISHED":
                self._failures.append(summary(recording, recording.outcome))
        return recordings

    def report_failures(self) -> int:
        """Repeat each failure, so that none is lost in a long night's output, and return the exit status."""
        if self._failures:
            heading = "Not finished (see each run's log.txt; `optexp resume RUN` goes on with all but an evaluation):"
            say("\n".join([heading, *self._failures]))
        return 1 if self._failures or (self._has_store and self._left_unlogged) else 0

    def _lay_out(self, jobs: Sequence[Job], sweep: Path) -> list[JobFolder]:
        at_once = self.launcher.jobs_at_once(len(jobs))
        threads = max(machine.usable_cores() // at_once, 1) if at_once > 1 else None
        owner_pid = os.getpid() if self.launcher.is_on_this_machine else None
        folders = [JobFolder(sweep / str(number)) for number in range(len(jobs))]
        try:
            for job, folder in zip(jobs, folders, strict=True):
                folder.create(job.replace(threads=threads, owner_pid=owner_pid))
        except BaseException:
            discard(sweep)
            raise
        return folders

    @contextmanager
    def _following(self, recordings: list[Recording]) -> Iterator[None]:
        """Show and log the jobs during the block, and stop them if it is interrupted."""
        ended = threading.Event()
        with ThreadPoolExecutor(2) as pool:
            try:
                followers = [pool.submit(follow, recordings, ended) for follow in (watch, keep_up)]
                yield
            except BaseException:
                with ignoring("SIGINT", "SIGTERM"):  # a second Ctrl-C must not leave a run open
                    self._stop([recording.folder for recording in recordings])
                raise
            finally:
                ended.set()
        for follower in followers:
            follower.result()

    def _launch(self, folders: list[JobFolder], sweep: Path) -> None:
        """If the launcher itself breaks, its running jobs are lost, and the waiting ones are launched again."""
        waiting = folders
        while waiting:
            cause = "the launcher did not run it"
            try:
                self.launcher.launch(partial(supervise, sweep), [int(f.path.name) for f in waiting], sweep)
            except Exception as error:
                cause = f"the launcher failed: {type(error).__name__}: {' '.join(str(error).split())[:500]}"
            started = [folder for folder in waiting if folder.has_started()]
            ended = started if started and self.launcher.is_on_this_machine else waiting
            for folder in ended:
                folder.conclude(Outcome(status="KILLED" if folder.has_started() else "FAILED", cause=cause))
            waiting = [folder for folder in waiting if folder not in ended]

    def _stop(self, folders: list[JobFolder]) -> None:
        folders[0].stop_request.touch()
        end_children(sparing=self._older_processes)
        for folder in filter(JobFolder.has_started, folders):
            folder.conclude(STOPPED)

    def _log_the_rest(self, recordings: list[Recording], sweep: Path, may_wait: bool) -> None:
        for recording in recordings:
            recording.outcome = recording.folder.outcome()
        try:
            patiently(partial(catch_up, recordings), may_wait)
        except OSError as error:
            self._left_unlogged = True
            note(f"The runs are kept in {sweep}, and the next command that can will log them: {error}")
        else:
            discard(sweep)
            from optexp.runs.ui import refresh_view

            refresh_view(self.store)
