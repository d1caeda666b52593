"""The commands that run jobs: from overrides to finished runs. Each returns the exit status."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from optexp.config.composer import Composer
from optexp.config.launcher import Launcher
from optexp.config.overrides import RUN_KEYS, Edit, split_launcher
from optexp.experiment.schema import Config
from optexp.jobs.job import Job
from optexp.jobs.naming import run_names
from optexp.jobs.orphans import open_store
from optexp.jobs.planning import Setup, later_job, setup_of, training_job
from optexp.jobs.resuming import resuming_job
from optexp.jobs.runner import Runner
from optexp.runs.files import as_yaml
from optexp.runs.finding import find_stopped, find_trained, run_folder
from optexp.support.console import say
from optexp.support.errors import BadInput, named

if TYPE_CHECKING:
    from optexp.jobs.fine_tuning import Start

Made = TypeVar("Made")


class Sweep:
    """The jobs that one command line asks for."""

    def __init__(self, overrides: Sequence[str], multirun: bool, config_dir: Path | None) -> None:
        for_jobs, for_launcher = split_launcher(overrides)
        self._composer, self._launcher = Composer(config_dir), Launcher(for_launcher, config_dir)
        self._edits = self._composer.expand(for_jobs)
        self._is_here = self._launcher.is_on_this_machine
        if len(self._edits) > 1 and not multirun:
            raise BadInput("a list of values is a sweep: add --multirun (-m). A pair is written [3,5]")

    def train(self, only_show: bool) -> int:
        """From fresh weights, or from those that `start=` names."""
        names = run_names("train", self._edits)
        with Runner(self._launcher) as runner, tempfile.TemporaryDirectory() as scratch:

            @cache
            def start_named(wanted: str) -> Start:
                from optexp.jobs.fine_tuning import find_start

                return find_start(runner.store, wanted)

            def compose(edits: list[Edit]) -> Config:
                if wanted := _start_of(edits):
                    return start_named(wanted).config(self._composer, _settings(edits))
                return self._composer.compose(_settings(edits))

            def plan(edits: list[Edit]) -> Job:
                if wanted := _start_of(edits):
                    return start_named(wanted).job(compose(edits), edits, self._is_here, Path(scratch))
                return training_job(compose(edits), edits, self._is_here)

            if only_show:
                return _show(self._each(compose))
            jobs = self._each(plan)
            starts = [_start_of(edits) for edits in self._edits]
            return _run(runner, _with_names(jobs, names), needs_store=not all(map(run_folder, starts)))

    def from_run(self, kind: str, wanted: str, only_show: bool) -> int:
        """`evaluate`, `measure` or `adapt`. Here `last` is a training, so that changes do not pile up."""
        if _start_of(self._edits[0]):
            raise BadInput(f"start= belongs to `optexp train`; {kind} takes the run as its first argument")
        names = run_names(kind, self._edits)
        with Runner(self._launcher) as runner:
            if not only_show:
                runner.warm_up()
            run = find_trained(runner.store, wanted, last_is_training=True)
            files = runner.store.files(run)
            score = f", val_accuracy {run.metrics['val_accuracy']:.4f}" if run.is_finished else ""
            say(f"{'# ' if only_show else ''}Using run {run.id} ({run.name}){score}")

            def compose(edits: list[Edit]) -> Setup:
                return setup_of(kind, self._composer, files.config, _settings(edits))

            def plan(edits: list[Edit]) -> Job:
                setup = compose(edits)
                if setup.connection and not setup.connection.is_virtual and self._launcher.kind != "BasicLauncher":
                    raise BadInput("a bench takes one job at a time, on this machine: drop hydra/launcher")
                return later_job(setup, edits, run.trained_by, files, self._is_here)

            if only_show:
                return _show([setup.config for setup in self._each(compose)])
            return _run(runner, _with_names(self._each(plan), names), needs_store=not run_folder(wanted))

    def resume(self, wanted: str, data_path: Path | None) -> int:
        """Go on with a stopped run, as the same run."""
        with Runner(self._launcher) as runner:
            runner.warm_up()
            run = find_stopped(runner.store, wanted)
            if run.status == "RUNNING":
                run = find_stopped(open_store(giving_up_on=run.id), wanted)
            job = resuming_job(run, runner.store.files(run), data_path, self._is_here, self._composer, self._edits[0])
            say(f"Resuming run {run.id} ({run.name})")
            return _run(runner, [job], needs_store=not run_folder(wanted))

    def _each(self, make: Callable[[list[Edit]], Made]) -> list[Made]:
        made = []
        for number, edits in enumerate(self._edits, start=1):
            with named(f"job {number} ({' '.join(map(str, edits))})") if len(self._edits) > 1 else nullcontext():
                made.append(make(edits))
        return made


def _settings(edits: list[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.key not in RUN_KEYS]


def _start_of(edits: list[Edit]) -> str:
    return next((str(edit.value or "") for edit in reversed(edits) if edit.key == "start"), "")


def _with_names(jobs: list[Job], names: list[str]) -> list[Job]:
    return [job.replace(name=name) for job, name in zip(jobs, names, strict=True)]


def _show(configs: list[Config]) -> int:
    say("---\n".join(map(as_yaml, configs)).rstrip())
    return 0


def _run(runner: Runner, jobs: list[Job], needs_store: bool) -> int:
    runner.reach_store(needs_store)
    recordings = runner.run(jobs)
    if len(recordings) == 1:
        (only,) = recordings
        folder = only.run.folder if only.run and only.is_logged else only.folder.files.folder
        if folder:
            say(f"Files: {folder}")
    if all(recording.is_logged for recording in recordings):
        say("Compare runs with `optexp runs` or `optexp ui`.")
    return runner.report_failures()
