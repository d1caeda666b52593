"""A job and its folder. A job only writes files; the command that launched it logs them."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from optexp.data.dataset import Dataset
from optexp.data.loading import load_dataset
from optexp.experiment.schema import Config
from optexp.loop.settings import Connection
from optexp.runs.files import RunFiles
from optexp.support.files import copy_files, write_text

CHECKPOINT = "checkpoint"  # the folder, among an unfinished run's files, with all that it needs to go on
START = f"{CHECKPOINT}/start"  # the files of the run that a fine-tuning starts from
VIRTUAL_RIG = f"{CHECKPOINT}/virtual_rig.json"  # a connection that names no code, to go on with
LOG = "log.txt"


class Job(BaseModel, frozen=True):
    """A training, an evaluation or work on a bench, checked and ready to launch."""

    name: str
    config: Config
    hardware: tuple[str, ...]  # the lines that describe its data and its layers
    steps: int = 0
    trained_files: Path | None = None  # set for all but a training
    connection: Connection | None = None  # set where it runs on a bench's devices
    resumes: str = ""  # the id of the stopped run that it goes on with
    brings: dict[str, Path] = {}  # files and folders to start with, by their place among the run's files
    tags: dict[str, str] = {}
    threads: int | None = None  # set where jobs share the cores
    owner_pid: int | None = None  # set where the job is to end with the command

    @property
    def kind(self) -> str:
        """The command that asks for it."""
        return self.tags["optexp.kind"]

    def replace(self, **changes: Any) -> "Job":
        return self.model_copy(update=changes)

    def tagged(self, **tags: str) -> "Job":
        """With more of optexp's own tags."""
        return self.replace(tags=self.tags | {f"optexp.{key}": value for key, value in tags.items()})

    def source(self, folder: Path) -> RunFiles:
        """The files, in `folder`, of the run whose weights it takes."""
        return RunFiles(folder, data_digest=self.tags.get("optexp.source_data") or None)


def dataset_for(kind: str, config: Config, source: RunFiles | None) -> Dataset:
    """The images of a job of this kind. `source` is the run whose weights it takes, if any."""
    if source is None:
        return load_dataset(config.data)
    return source.load_dataset(config) if kind in ("evaluate", "measure") else source.dataset_for_fine_tuning(config)


class Outcome(BaseModel, frozen=True):
    """How a job ended."""

    status: Literal["FINISHED", "FAILED", "KILLED"]
    cause: str = ""
    metrics: dict[str, float] = {}
    tags: dict[str, str] = {}


STOPPED = Outcome(status="KILLED", cause="stopped before it finished")


class Progress(NamedTuple):
    """One report of a job's: metrics at a training step, or how far a named stage has come."""

    step: int
    time_ms: int
    metrics: dict[str, float]
    stage: str = ""
    done: int = 0
    total: int = 0

    @property
    def ends_an_epoch(self) -> bool:
        return "loss" in self.metrics


@dataclass(frozen=True)
class JobFolder:
    """All that passes between a job and the command that launched it."""

    path: Path

    @property
    def files(self) -> RunFiles:
        return RunFiles(self.path / "artifacts")

    @property
    def log(self) -> Path:
        return self.files.folder / LOG

    @property
    def job_file(self) -> Path:
        """It is removed once the run is in the store."""
        return self.path / "job.json"

    @property
    def outcome_file(self) -> Path:
        return self.path / "outcome.json"

    @property
    def heartbeat(self) -> Path:
        """Touched for as long as the job runs."""
        return self.path / "heartbeat"

    @property
    def stop_request(self) -> Path:
        return self.path.parent / "stop"

    @property
    def _progress_file(self) -> Path:
        return self.path / "progress.jsonl"

    def create(self, job: Job) -> None:
        """Lay the job out, with its own copy of the files that it brings."""
        for place, source in job.brings.items():
            copy_files(source, self.files.folder / place)
        self.files.save_config(job.config)
        if job.connection and job.connection.is_virtual:
            write_text(self.files.folder / VIRTUAL_RIG, job.connection.model_dump_json())
        if job.resumes:
            self.note_run(job.resumes, store="")
        write_text(self.job_file, job.model_dump_json())

    def job(self) -> Job:
        return Job.model_validate_json(self.job_file.read_bytes())

    def note_run(self, run_id: str, store: str) -> None:
        """Remember which run the job is logged as, and in which store if that is not the results folder's own."""
        write_text(self.path / "run_id", f"{run_id} {store}")

    def noted_run(self) -> tuple[str, str]:
        """What `note_run` was given, or nothing."""
        file = self.path / "run_id"
        run_id, _, store = (file.read_text(encoding="utf-8") if file.exists() else "").partition(" ")
        return run_id, store

    def report(self, step: int, metrics: dict[str, float]) -> None:
        """Metrics to log at a training step."""
        self._append(Progress(step, _now_ms(), metrics))

    def report_stage(self, name: str, done: int = 0, total: int = 0) -> None:
        """Show that `done` of the `total` parts of a stage are done. Without a total, only a terminal shows it."""
        self._append(Progress(0, _now_ms(), {}, name, done, total))

    def _append(self, progress: Progress) -> None:
        with self._progress_file.open("ab") as file:
            # The first break ends a line that a full disk may have cut short.
            file.write(f"\n{json.dumps(progress)}\n".encode())

    def has_started(self) -> bool:
        return self._progress_file.exists()

    def progress(self, offset: int) -> tuple[list[Progress], int]:
        """The whole lines from a byte offset on, and the offset after them."""
        with self._progress_file.open("rb") as file:
            file.seek(offset)
            lines = file.read().split(b"\n")[:-1]
        news = []
        for line in filter(None, lines):
            with suppress(ValueError):
                news.append(Progress(*json.loads(line)))
        return news, offset + sum(len(line) + 1 for line in lines)

    def conclude(self, outcome: Outcome) -> None:
        """The first outcome stands."""
        if self.outcome() is None:
            self.report(0, {})
            write_text(self.outcome_file, outcome.model_dump_json())

    def outcome(self) -> Outcome | None:
        return Outcome.model_validate_json(self.outcome_file.read_bytes()) if self.outcome_file.exists() else None


def _now_ms() -> int:
    return round(time.time() * 1000)
