"""A job and its folder. A job only writes files; the command that launched it logs them."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from optexp.experiment.schema import Config
from optexp.runs.files import RunFiles
from optexp.support.files import write_text


class Job(BaseModel, frozen=True):
    name: str
    config: Config
    hardware: tuple[str, ...]  # a line for each layer
    steps: int = 0
    trained_files: Path | None = None  # set for an evaluation
    tags: dict[str, str] = {}
    threads: int | None = None  # set where jobs share the cores
    owner_pid: int | None = None  # set where the job is to end with the command

    def tagged(self, **tags: str) -> "Job":
        return self.model_copy(update={"tags": self.tags | {f"optexp.{key}": tags[key] for key in tags}})


class Outcome(BaseModel, frozen=True):
    status: Literal["FINISHED", "FAILED", "KILLED"]
    cause: str = ""
    metrics: dict[str, float] = {}
    tags: dict[str, str] = {}


STOPPED = Outcome(status="KILLED", cause="stopped before it finished")


class Progress(NamedTuple):
    step: int
    time_ms: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class JobFolder:
    path: Path

    @property
    def files(self) -> RunFiles:
        return RunFiles(self.path / "artifacts")

    @property
    def log(self) -> Path:
        return self.files.folder / "log.txt"

    @property
    def stop_request(self) -> Path:
        return self.path.parent / "stop"

    def create(self, job: Job) -> None:
        self.files.save_config(job.config)
        write_text(self.path / "job.json", job.model_dump_json())

    def job(self) -> Job:
        return Job.model_validate_json((self.path / "job.json").read_bytes())

    def report(self, step: int, metrics: dict[str, float]) -> None:
        with (self.path / "progress.jsonl").open("a") as file:
            # The first break ends a line that a full disk may have cut short.
            file.write(f"\n{json.dumps([step, round(time.time() * 1000), metrics])}\n")

    def has_started(self) -> bool:
        return (self.path / "progress.jsonl").exists()

    def progress(self, offset: int) -> tuple[list[Progress], int]:
        """The whole lines from a byte offset on, and the offset after them."""
        with (self.path / "progress.jsonl").open("rb") as file:
            file.seek(offset)
            lines = file.read().split(b"\n")[:-1]
        news = []
        for line in filter(None, lines):
            with suppress(json.JSONDecodeError):
                news.append(Progress(*json.loads(line)))
        return news, offset + sum(len(line) + 1 for line in lines)

    def conclude(self, outcome: Outcome) -> None:
        """The first outcome stands."""
        if self.outcome() is None:
            self.report(0, {})
            write_text(self.path / "outcome.json", outcome.model_dump_json())

    def outcome(self) -> Outcome | None:
        file = self.path / "outcome.json"
        return Outcome.model_validate_json(file.read_bytes()) if file.exists() else None
