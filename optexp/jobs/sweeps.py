"""`train` and `evaluate`: from overrides to finished runs. Each returns the exit status."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from optexp.config.composer import Composer
from optexp.config.launcher import Launcher
from optexp.config.overrides import Edit, split_launcher
from optexp.experiment.schema import Config
from optexp.jobs.job import Job
from optexp.jobs.planning import evaluation_config, evaluation_job, training_job
from optexp.jobs.runner import Runner
from optexp.runs.files import as_yaml
from optexp.support.console import say
from optexp.support.errors import BadInput

Made = TypeVar("Made")


class Sweep:
    def __init__(self, overrides: Sequence[str], multirun: bool, config_dir: Path | None) -> None:
        for_jobs, for_launcher = split_launcher(overrides)
        self._composer, self._launcher = Composer(config_dir), Launcher(for_launcher, config_dir)
        self._edits = self._composer.expand(for_jobs)
        if len(self._edits) > 1 and not multirun:
            raise BadInput("a list of values is a sweep: add --multirun (-m). A pair is written [3,5]")

    def train(self, only_show: bool) -> int:
        if only_show:
            return _show(self._each(self._composer.compose))
        is_here = self._launcher.is_on_this_machine
        jobs = self._each(lambda edits: training_job(self._composer.compose(edits), edits, is_here))
        with Runner(self._launcher) as runner:
            return _run(runner, jobs)

    def evaluate(self, wanted: str, only_show: bool) -> int:
        with Runner(self._launcher) as runner:
            if not only_show:
                runner.warm_up()
            run = runner.store.find(wanted)
            files, is_here = runner.store.files(run), self._launcher.is_on_this_machine
            say("# " * only_show + f"Using run {run.id} ({run.name}), val_accuracy {run.metrics['val_accuracy']:.4f}")

            def compose(edits: list[Edit]) -> Config:
                return evaluation_config(self._composer, files.config, edits)

            if only_show:
                return _show(self._each(compose))
            trained_by = run.tags.get("mlflow.parentRunId", run.id)
            jobs = self._each(lambda edits: evaluation_job(compose(edits), edits, trained_by, files, is_here))
            return _run(runner, jobs)

    def _each(self, make: Callable[[list[Edit]], Made]) -> list[Made]:
        made = []
        for number, edits in enumerate(self._edits, start=1):
            try:
                made.append(make(edits))
            except BadInput as error:
                which = f"job {number} ({' '.join(map(str, edits))}): " * (len(self._edits) > 1)
                raise BadInput(f"{which}{error}") from None
        return made


def _show(configs: list[Config]) -> int:
    say("---\n".join(map(as_yaml, configs)).rstrip())
    return 0


def _run(runner: Runner, jobs: list[Job]) -> int:
    recordings = runner.run(jobs)
    if len(recordings) == 1:
        say(f"Files: {runner.store.folder(recordings[0].run_id)}")
    say("Compare runs with `optexp runs` or `optexp ui`.")
    return runner.report_failures()
