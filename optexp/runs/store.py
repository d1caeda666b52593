"""The runs in the MLflow store, and their files."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from optexp.data.settings import Data
from optexp.runs.database import local_folder
from optexp.runs.failures import StoreError
from optexp.runs.files import MODEL_FILE, RunFiles
from optexp.runs.record import RunRecord
from optexp.runs.tracking import Tracking
from optexp.support.console import say
from optexp.support.files import copy_files

FIRST_PAGE, LARGEST_PAGE = 10, 1000
NEWEST_STARTED = "attributes.start_time DESC"


class Store:
    """Reads and writes runs. Reading writes nothing, and a run's own folder is read without opening the store."""

    def __init__(self) -> None:
        self.tracking = Tracking()

    def __str__(self) -> str:
        return str(self.tracking)

    def search(self, *conditions: str, order: str = NEWEST_STARTED) -> Iterator[RunRecord]:
        """The experiment's runs that meet conditions in MLflow's search syntax, fetched as they are needed."""
        experiment_id = self.tracking.experiment_id()
        token, size = None, FIRST_PAGE
        while experiment_id is not None:
            with self.tracking.client() as client:
                page = client.search_runs(
                    [experiment_id], " AND ".join(conditions), max_results=size, order_by=[order], page_token=token
                )
            yield from map(self._record, page)
            if not page.token:
                return
            token, size = page.token, min(10 * size, LARGEST_PAGE)

    def finished(self, limit: int | None = None) -> list[RunRecord]:
        """Newest first."""
        return list(islice(self.search("status = 'FINISHED'"), limit))

    def get(self, run_id: str) -> RunRecord | None:
        """The run with this id, in any experiment, even if it is deleted."""
        if not self.tracking.exists:
            return None
        with self.tracking.client() as client:
            try:
                return self._record(client.get_run(run_id))
            except MlflowException as error:
                if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                    return None
                raise

    def _record(self, run: Any) -> RunRecord:
        info, data = run.info, run.data
        folder = local_folder(info.artifact_uri)
        moved = self.tracking.runs_folder / info.run_id / "artifacts"
        if folder and self.tracking.file and moved.is_dir():  # a read-only store cannot be told of its move
            folder = moved
        return RunRecord(
            id=info.run_id,
            name=info.run_name,
            status=info.status,
            started=datetime.fromtimestamp(info.start_time / 1000),
            params=data.params,
            metrics=data.metrics,
            tags=data.tags,
            last_steps={point.key: point.step for point in data._metric_objs},
            user=info.user_id,
            folder=folder,
            is_deleted=info.lifecycle_stage != "active",
        )

    def history(self, run_id: str, metric: str) -> list[tuple[int, float]]:
        """A metric's steps and values. There are none for a folder that no store at hand knows."""
        with suppress(StoreError):
            if self.tracking.exists:
                with self.tracking.client() as client:
                    return sorted((point.step, point.value) for point in client.get_metric_history(run_id, metric))
        return []

    def files(self, run: RunRecord) -> RunFiles:
        """From where MLflow says they are. What a server holds is fetched, and kept if the run is finished."""
        return RunFiles(run.folder or self._fetched(run), data_digest=run.tags.get("optexp.data"))

    def _fetched(self, run: RunRecord) -> Path:
        kept = self.tracking.runs_folder / run.id / "artifacts"
        if run.is_finished and (kept / MODEL_FILE).exists():
            return kept
        fetched = Path(tempfile.mkdtemp(dir=self._downloads.name))
        with self.tracking.client() as client:
            client.download_artifacts(run.id, "", str(fetched))
        if run.is_finished:
            with suppress(OSError):  # the disk may be read-only or full
                copy_files(fetched, kept, last=MODEL_FILE)
                shutil.rmtree(fetched)
                return kept
        return fetched

    @cached_property
    def _downloads(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="optexp-")

    def has_model(self, run: RunRecord) -> bool:
        """Whether the run got as far as saving its model, and still has it."""
        if run.folder:
            return (run.folder / MODEL_FILE).exists()
        with self.tracking.client() as client:
            return any(file.path == MODEL_FILE for file in client.list_artifacts(run.id))

    @contextmanager
    def adding_files(self, run: RunRecord, under: str) -> Iterator[Path]:
        """A folder to fill. Its files join the run once the block has ended well, or else stay where they are."""
        scratch = Path(tempfile.mkdtemp(prefix=f"optexp-{under}-"))
        try:
            yield scratch
        except BaseException:
            shutil.rmtree(scratch)
            raise
        names = sorted(file.name for file in scratch.iterdir())
        try:
            self.log_files(run, scratch, under)
            kept = (run.folder or self.tracking.runs_folder / run.id / "artifacts") / under
            if not run.folder:
                copy_files(scratch, kept)
            heading = "Saved with the run:"
            shutil.rmtree(scratch)
        except OSError as error:
            heading, kept = f"Not saved with the run ({error}), but here:", scratch
        say("\n  ".join([heading, *(str(kept / name) for name in names)]))

    def start_run(self, name: str, tags: dict[str, str], started_ms: int) -> RunRecord:
        """A new run of this user's."""
        experiment_id = self.tracking.ensure_experiment()
        with self.tracking.client() as client:
            tags = tags | {"mlflow.user": self.tracking.user}
            return self._record(client.create_run(experiment_id, started_ms, tags, name))

    def log_settings(self, run: RunRecord, params: dict[str, str], data: Data) -> None:
        """The config, and the dataset for the UI's column."""
        name = data.path.name if data.path and data.name == "custom" else data.name
        source = json.dumps({"uri": str(data.path or data.name)})
        dataset = Dataset(name, run.tags.get("optexp.data", "unknown")[:8], "local", source)
        with self.tracking.client() as client:
            client.log_inputs(run.id, [DatasetInput(dataset)])
            client.log_batch(run.id, params=[Param(key, value) for key, value in params.items()])

    def log(self, run: RunRecord, points: Iterable[tuple[str, float, int, int]], tags: dict[str, str]) -> None:
        """Each point is a metric's name, its value, the time in ms and the step."""
        metrics, run_tags = [Metric(*point) for point in points], [RunTag(*tag) for tag in tags.items()]
        with self.tracking.client() as client:
            client.log_batch(run.id, metrics=metrics, tags=run_tags)

    def log_files(self, run: RunRecord, folder: Path, under: str = "") -> None:
        """Add a folder's files to the run's."""
        if run.folder:
            copy_files(folder, run.folder / under, last=MODEL_FILE)
            return
        with self.tracking.client() as client:
            client.log_artifacts(run.id, str(folder), under or None)

    def discard_files(self, run: RunRecord, under: str) -> None:
        """Free the space of one of the run's folders, if the store allows it."""
        if run.folder:
            shutil.rmtree(run.folder / under, ignore_errors=True)
            return
        with suppress(StoreError), self.tracking.client() as client:
            location = client.get_run(run.id).info.artifact_uri
            get_artifact_repository(location, self.tracking.uri).delete_artifacts(under)

    def reopen_run(self, run: RunRecord) -> None:
        """Mark a stopped run as running again."""
        with self.tracking.client() as client:
            client.update_run(run.id, "RUNNING")
            if "optexp.cause" in run.tags:
                client.delete_tag(run.id, "optexp.cause")

    def end_run(self, run: RunRecord, status: str, ended_ms: int) -> None:
        """Close a run as FINISHED, FAILED or KILLED."""
        with self.tracking.client() as client:
            client.set_terminated(run.id, status, ended_ms)
