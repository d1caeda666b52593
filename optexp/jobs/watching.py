"""Jobs on the terminal as they go. This reads only their folders, so a store that hangs cannot silence it."""

import threading
from collections.abc import Sequence

import rich.progress

from optexp.jobs.job import Job, Outcome, Progress
from optexp.jobs.recording import LOOK_S, Recording
from optexp.support.console import is_terminal, progress_bars, say

LONGEST_TITLE = 40


class _Shown:
    """One running job's lines and bar."""

    def __init__(self, recording: Recording, title: str, bars: rich.progress.Progress) -> None:
        self._folder, self._job, self._title, self._bars = recording.folder, recording.job, title, bars
        self._offset, self._stage = 0, ""
        say("\n  ".join([title, *self._job.hardware]))
        self._bar = bars.add_task(title[:LONGEST_TITLE], total=self._job.steps or None)

    def show_news(self, is_alone: bool) -> None:
        news, self._offset = self._folder.progress(self._offset)
        prefix = "  " if is_alone else f"  {self._job.name}, "
        for progress in news:
            if progress.stage or progress.metrics:
                self._show(progress, prefix)

    def _show(self, progress: Progress, prefix: str) -> None:
        done, total = (progress.done, progress.total) if progress.stage else (progress.step, self._job.steps)
        if progress.stage != self._stage:
            self._stage = progress.stage
            self.remove()
            title = ", ".join(filter(None, [self._title[:LONGEST_TITLE], progress.stage]))
            self._bar = self._bars.add_task(title, total=total or None, completed=done)
            if progress.total and not is_terminal():
                say(f"{prefix}{progress.stage}: {done}/{total}")
        self._bars.update(self._bar, completed=done)
        if progress.ends_an_epoch:
            figures = (f"{name} {value:.4f}" for name, value in progress.metrics.items() if name != "train_accuracy")
            say(f"{prefix}step {done}/{total}: {', '.join(figures)}")

    def remove(self) -> None:
        self._bars.remove_task(self._bar)


def watch(recordings: Sequence[Recording], ended: threading.Event) -> None:
    """Show each job from its start to its outcome, until all have ended."""
    waiting = dict(enumerate(recordings, start=1))
    running: dict[int, _Shown] = {}
    is_last_look = False
    with progress_bars() as bars:
        while not is_last_look:
            is_last_look = ended.wait(LOOK_S)
            for number, recording in list(waiting.items()):
                if not recording.folder.has_started():
                    continue
                if number not in running:
                    place = f"[{number}/{len(recordings)}] " if len(recordings) > 1 else ""
                    running[number] = _Shown(recording, place + recording.job.name, bars)
                outcome = recording.folder.outcome()  # first, so that no progress can come after it
                running[number].show_news(is_alone=len(running) == 1)
                if outcome:
                    running.pop(number).remove()
                    del waiting[number]
                    say(summary(recording, outcome))


def summary(recording: Recording, outcome: Outcome) -> str:
    """How a job ended, in one line."""
    job = recording.job
    run = f"run {recording.run.id} ({job.name})" if recording.run else f"run {job.name}"
    result = _figures(job, outcome) if outcome.status == "FINISHED" else f"{outcome.status}: {outcome.cause}"
    return f"  {result}; {run}"


def _figures(job: Job, outcome: Outcome) -> str:
    metrics = outcome.metrics
    text = f"val_accuracy {metrics['val_accuracy']:.4f}"
    if job.config.is_noisy and "val_accuracy_std" in metrics:
        spread, worst = metrics["val_accuracy_std"], metrics["val_accuracy_min"]
        text += f" ± {spread:.4f} over {job.config.devices} devices, worst {worst:.4f}"
    if "simulated_val_accuracy" in metrics:
        agreements = (f"{name} {value:.3f}" for name, value in metrics.items() if name.endswith(".agreement"))
        text = ", ".join([f"{text} measured", f"{metrics['simulated_val_accuracy']:.4f} simulated", *agreements])
    if "twin_val_accuracy" in metrics:
        text += f" (digital twin {metrics['twin_val_accuracy']:.4f})"
    if "step_time_ms" in metrics:
        text += f", step {metrics['step_time_ms']:.1f} ms"
    if outcome.tags.get("optexp.shared_cores") == "true":
        text += " (on shared cores)"
    return text
