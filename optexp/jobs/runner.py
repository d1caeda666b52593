"""Hands jobs to the launcher, and logs and shows them as they go."""

import os
import signal
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import psutil
from rich.progress import Progress, TaskID

from optexp.config.launcher import Launcher
from optexp.jobs.isolation import start_fork_server, supervise
from optexp.jobs.job import STOPPED, Job, JobFolder, Outcome
from optexp.jobs.recording import Recording, adopt_orphans, discard, owner_lock
from optexp.support import machine
from optexp.support.console import progress_bars, say
from optexp.support.files import results_folder

if TYPE_CHECKING:
    from optexp.runs.store import Store

WATCH_S = 0.25
CHANCE_MARGIN = 0.03


def open_store() -> "Store":
    from optexp.runs.store import Store  # MLflow takes seconds to import

    store = Store()
    adopt_orphans(results_folder() / "jobs", store)
    return store


class Runner:
    """Use it in a `with` block, which leaves no process behind."""

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self._failures: list[Recording] = []
        machine.choose_tensorflow_settings()

    def __enter__(self) -> Self:
        self._older_processes = set(psutil.Process().children(recursive=True))
        return self

    def __exit__(self, *error: object) -> None:
        self._end_processes()

    @cached_property
    def store(self) -> "Store":
        return open_store()

    def warm_up(self) -> None:
        """Let TensorFlow load while this process does something else."""
        if self.launcher.kind == "BasicLauncher":
            start_fork_server()

    def run(self, jobs: Sequence[Job]) -> list[Recording]:
        """A job that fails does not stop the others."""
        if not jobs:
            return []
        self.warm_up()
        say(f"Store: {self.store}")
        sweep = results_folder() / "jobs" / uuid.uuid4().hex[:12]
        sweep.parent.mkdir(parents=True, exist_ok=True)
        with owner_lock(sweep), progress_bars() as bars, ThreadPoolExecutor(1) as pool:
            recordings = [Recording(folder, self.store) for folder in self._lay_out(jobs, sweep)]
            launched = threading.Event()
            watching = pool.submit(_watch, recordings, bars, launched)
            try:
                self._launch([recording.folder for recording in recordings], sweep)
            except BaseException:
                self._stop([recording.folder for recording in recordings])
                raise
            finally:
                launched.set()
                watching.result()
            discard(sweep)
        self._failures += [job for job in recordings if job.outcome and job.outcome.status != "FINISHED"]
        return recordings

    def report_failures(self) -> int:
        """Repeat each failure, so that none is lost in a long night's output, and return the exit status."""
        if self._failures:
            say("\n".join(["Not finished (each run's log.txt has the details):", *map(summary, self._failures)]))
        return int(bool(self._failures))

    def _lay_out(self, jobs: Sequence[Job], sweep: Path) -> list[JobFolder]:
        at_once = self.launcher.jobs_at_once(len(jobs))
        placement = {
            "threads": max(machine.usable_cores() // at_once, 1) if at_once > 1 else None,
            "owner_pid": os.getpid() if self.launcher.is_on_this_machine else None,
        }
        folders = [JobFolder(sweep / str(number)) for number in range(len(jobs))]
        for job, folder in zip(jobs, folders, strict=True):
            folder.create(job.model_copy(update=placement))
        return folders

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
                folder.conclude(Outcome(status="FAILED", cause=cause))
            waiting = [folder for folder in waiting if folder not in ended]

    def _stop(self, folders: list[JobFolder]) -> None:
        for name in (signal.SIGINT, signal.SIGTERM):
            signal.signal(name, signal.SIG_IGN)  # a second Ctrl-C must not leave a run open
        folders[0].stop_request.touch()
        self._end_processes()
        for folder in filter(JobFolder.has_started, folders):
            folder.conclude(STOPPED)

    def _end_processes(self) -> None:
        ended = []
        for process in set(psutil.Process().children(recursive=True)) - self._older_processes:
            with suppress(psutil.Error):
                if "resource_tracker" not in " ".join(process.cmdline()):  # it cleans up, and ends with us
                    process.kill()
                    ended.append(process)
        psutil.wait_procs(ended, timeout=0.2)


def _watch(recordings: list[Recording], bars: Progress, launched: threading.Event) -> None:
    running: dict[Recording, TaskID] = {}
    is_last_look = False
    while not is_last_look:
        is_last_look = launched.wait(WATCH_S)
        for number, recording in enumerate(recordings, start=1):
            if recording.outcome or not recording.folder.has_started():
                continue
            job = recording.job
            if recording not in running:
                title = f"[{number}/{len(recordings)}] " * (len(recordings) > 1) + job.name
                say("\n  ".join([title, *job.hardware]))
                running[recording] = bars.add_task(title[:40], total=job.steps or None)
            for step, _, metrics in recording.update():
                where = f"{job.name}, " * (len(running) > 1) + f"step {step}/{job.steps}"
                say(f"  {where}: loss {metrics['loss']:.4f}, val_accuracy {metrics['val_accuracy']:.4f}")
            bars.update(running[recording], completed=recording.step)
            if recording.outcome:
                bars.remove_task(running.pop(recording))
                say(summary(recording))


def summary(recording: Recording) -> str:
    outcome, run = recording.outcome, f"run {recording.run_id} ({recording.job.name})"
    assert outcome
    if outcome.status != "FINISHED":
        return f"  {outcome.status}: {outcome.cause}; {run}"
    metrics = outcome.metrics
    parts = [f"val_accuracy {metrics['val_accuracy']:.4f}"]
    if recording.job.config.is_noisy and "val_accuracy_std" in metrics:
        devices, worst = recording.job.config.devices, metrics["val_accuracy_min"]
        parts[0] += f" ± {metrics['val_accuracy_std']:.4f} over {devices} devices, worst {worst:.4f}"
    if "step_time_ms" in metrics:
        is_shared = outcome.tags["optexp.shared_cores"] == "true"
        parts.append(f"step {metrics['step_time_ms']:.1f} ms" + " (on shared cores)" * is_shared)
    hint = "\n  No better than chance. If the light fades through the layers, train=tuned starts it brighter."
    return f"  {', '.join(parts)}; {run}" + hint * _stayed_at_chance(recording, metrics)


def _stayed_at_chance(recording: Recording, metrics: dict[str, float]) -> bool:
    """Three squaring layers in a row leave too little light to learn from, unless their start is scaled."""
    if recording.job.trained_files or recording.job.config.train.start_rms:
        return False
    chance = 1 / len(recording.folder.files.preprocessing.class_names)
    return metrics["val_accuracy"] < chance + CHANCE_MARGIN
