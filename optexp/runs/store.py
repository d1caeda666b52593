"""The MLflow store. No other module imports MLflow."""

import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from optexp.runs.files import RunFiles
from optexp.support.console import say
from optexp.support.errors import BadInput
from optexp.support.files import results_folder

EXPERIMENT = "optexp"
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # or the UI takes it for a chatbot
PAGE_SIZE = 1000

logging.getLogger("mlflow").setLevel(logging.ERROR)
logging.getLogger("alembic").setLevel(logging.ERROR)


@dataclass(frozen=True)
class RunRecord:
    id: str
    name: str
    status: str
    started: datetime
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]

    @classmethod
    def of(cls, run: Any) -> "RunRecord":
        info, data = run.info, run.data
        started = datetime.fromtimestamp(info.start_time / 1000)
        return cls(info.run_id, info.run_name, info.status, started, data.params, data.metrics, data.tags)


class Store:
    """results/mlflow.db, unless MLFLOW_TRACKING_URI names another. Artifacts lie in runs/ beside the file."""

    def __init__(self) -> None:
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{results_folder() / 'mlflow.db'}"
        self.database = (
            Path(self.uri.removeprefix("sqlite:///")).resolve() if self.uri.startswith("sqlite:///") else None
        )
        self._is_server = self.uri.startswith(("http", "databricks"))
        self._runs_folder = (self.database.parent if self.database else results_folder()) / "runs"
        self._runs_folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._runs_folder / ".lock"):  # two processes cannot create the tables at once
                self._client = MlflowClient(self.uri)
                self._experiment_id = self._open_experiment()
        except (MlflowException, sqlalchemy.exc.SQLAlchemyError) as error:
            cause = _without_password(str(error).splitlines()[0])[:300]
            raise OSError(f"cannot open the MLflow store {self}: {cause}") from None

    def __str__(self) -> str:
        return str(self.database or _without_password(self.uri))

    def _open_experiment(self) -> str:
        location = None if self._is_server else self._runs_folder.as_uri()
        experiment = self._client.get_experiment_by_name(EXPERIMENT)
        if experiment is None:
            return self._client.create_experiment(EXPERIMENT, location, EXPERIMENT_TAGS)
        if experiment.lifecycle_stage == "deleted":
            self._set_aside(experiment)
            return self._open_experiment()
        if self.database and experiment.artifact_location != location:
            self._follow_move(experiment.experiment_id)
        return experiment.experiment_id

    def _set_aside(self, experiment: Any) -> None:
        """A deleted experiment holds on to its name."""
        self._client.restore_experiment(experiment.experiment_id)
        self._client.rename_experiment(experiment.experiment_id, f"{EXPERIMENT}-deleted-{experiment.experiment_id}")
        self._client.delete_experiment(experiment.experiment_id)

    def _follow_move(self, experiment_id: str) -> None:
        """The store holds absolute paths, and MLflow has no call that changes them."""
        values = {"location": self._runs_folder.as_uri(), "id": int(experiment_id)}
        with sqlalchemy.create_engine(self.uri, poolclass=sqlalchemy.NullPool).begin() as database:
            for statement in (
                "UPDATE experiments SET artifact_location = :location WHERE experiment_id = :id",
                "UPDATE runs SET artifact_uri = :location || '/' || run_uuid || '/artifacts' WHERE experiment_id = :id",
            ):
                database.execute(sqlalchemy.text(statement), values)

    def start_run(self, name: str, params: dict[str, str], tags: dict[str, str], started_ms: int) -> str:
        run_id = self._client.create_run(self._experiment_id, started_ms, tags, name).info.run_id
        self._client.log_batch(run_id, params=[Param(key, value) for key, value in params.items()])
        return run_id

    def holds(self, run_id: str) -> bool:
        return any(self._search([f"attributes.run_id = '{run_id}'"], 1))

    def log(self, run_id: str, points: Iterable[tuple[str, float, int, int]], tags: dict[str, str]) -> None:
        """Each point is a metric's name, its value, the time in ms and the step."""
        metrics, run_tags = [Metric(*point) for point in points], [RunTag(*tag) for tag in tags.items()]
        self._client.log_batch(run_id, metrics=metrics, tags=run_tags)

    def log_files(self, run_id: str, folder: Path, under: str | None = None) -> None:
        self._client.log_artifacts(run_id, str(folder), under)

    @contextmanager
    def adding_files(self, run: RunRecord, under: str) -> Iterator[Path]:
        """A folder to fill. Its files join the run once the block has ended well."""
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
            self.log_files(run.id, Path(scratch), under)
            kept = self.folder(run.id) / under
            if self._is_server:
                shutil.copytree(scratch, kept, dirs_exist_ok=True)
            names = sorted(file.name for file in Path(scratch).iterdir())
            say("\n  ".join(["Saved with the run:", *(str(kept / name) for name in names)]))

    def end_run(self, run_id: str, status: str, ended_ms: int) -> None:
        self._client.set_terminated(run_id, status, ended_ms)

    def history(self, run: RunRecord, metric: str) -> list[tuple[int, float]]:
        return sorted((point.step, point.value) for point in self._client.get_metric_history(run.id, metric))

    def folder(self, run_id: str) -> Path:
        return self._runs_folder / run_id / "artifacts"

    def files(self, run: RunRecord) -> RunFiles:
        folder = self.folder(run.id)
        if self._is_server and not folder.exists():
            partial = folder.with_name(f"download-{os.getpid()}")
            partial.mkdir(parents=True, exist_ok=True)
            self._client.download_artifacts(run.id, "", str(partial))
            partial.replace(folder)
        return RunFiles(folder)

    def finished(self, limit: int | None = None, **tags: str) -> list[RunRecord]:
        """Newest first. The tags are optexp's own, with values that need no quoting."""
        conditions = [f"tags.`optexp.{name}` = '{value}'" for name, value in tags.items()]
        return list(self._search(["status = 'FINISHED'", *conditions], limit))

    def find(self, wanted: str) -> RunRecord:
        """By `last`, a name, an id or its unique prefix, or a run's folder."""
        if wanted == "last":
            if found := self.finished(1, kind="train"):
                return found[0]
            raise BadInput(f"{self} has no finished training run yet: run `optexp train`")
        in_path = re.findall("[0-9a-f]{32}", str(Path(wanted).resolve())) if Path(wanted).exists() else []
        prefix = in_path[-1] if in_path else wanted.lower()
        quote = '"' if "'" in wanted else "'"
        found = [] if quote in wanted else list(self._search([f"run_name = {quote}{wanted}{quote}"], 6))
        if not found and re.fullmatch("[0-9a-f]{1,32}", prefix):
            found = list(self._search([f"attributes.run_id LIKE '{prefix}%'"], 6))
        if not found:
            raise BadInput(f"no run '{wanted}' in {self}: `optexp runs` lists them")
        if len(found) > 1:
            raise BadInput(f"'{wanted}' fits several runs: {', '.join(run.id[:12] for run in found)}")
        if found[0].status != "FINISHED":
            raise BadInput(f"run {found[0].name} is {found[0].status}, not FINISHED")
        return found[0]

    def _search(self, conditions: list[str], limit: int | None) -> Iterator[RunRecord]:
        token, left = None, limit or sys.maxsize
        while left > 0:
            page = self._client.search_runs(
                [self._experiment_id], " AND ".join(conditions), max_results=min(left, PAGE_SIZE), page_token=token
            )
            yield from map(RunRecord.of, page)
            token, left = page.token, left - len(page) if page.token else 0

    def ui_address(self, port: int) -> str:
        root = str(self).rstrip("/") if self._is_server else f"http://127.0.0.1:{port}"
        return f"{root}/#/experiments/{self._experiment_id}/runs?workflowType=machine_learning"

    def serve_ui(self, port: int) -> NoReturn:
        if self._is_server:
            sys.exit(0)
        options = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
        environment = os.environ | {
            "MLFLOW_BACKEND_STORE_URI": self.uri,
            "MLFLOW_DEFAULT_ARTIFACT_ROOT": self._runs_folder.as_uri(),
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        os.execve(sys.executable, [sys.executable, "-m", "mlflow", "server", *options], environment)


def _without_password(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)
