"""The SQL database behind a store: made whole or not at all, copied before it is migrated, and followed when moved."""

import sqlite3
import tempfile
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlparse

import mlflow
import sqlalchemy
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow.store.db import utils as migrations
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import is_local_uri

from optexp.runs.failures import StoreError
from optexp.support.console import note
from optexp.support.files import whole_file


def sqlite_uri(file: Path) -> str:
    """A URI in which `?` and `%` are still part of the path."""
    return sqlalchemy.URL.create("sqlite", database=str(file)).render_as_string()


def sqlite_file(uri: str) -> Path | None:
    """The file that a tracking URI names, if it is SQLite's."""
    name = sqlalchemy.make_url(uri).database if urlparse(uri).scheme == "sqlite" else None
    return Path(name).resolve() if name else None


def local_folder(location: str) -> Path | None:
    """The folder that an artifact location names, if it is on a disk."""
    return Path(local_file_uri_to_path(location)) if is_local_uri(location, is_tracking_or_registry_uri=False) else None


def runs_beside(file: Path) -> Path:
    """Where the runs of a SQLite store keep their files."""
    return file.parent / "runs"


def prepare(uri: str) -> None:
    """Bring a database to this MLflow's schema. Left to itself, MLflow would do that in place, step by step."""
    file = sqlite_file(uri)
    revision = _revision(uri) if file is None or file.exists() else None
    if revision == _schemas().get_current_head():
        return
    if revision and revision not in {script.revision for script in _schemas().walk_revisions()}:
        raise StoreError(
            f"a newer MLflow than this one ({mlflow.__version__}) has migrated it, so it needs a newer optexp. "
            "Until then, give a run's folder as RUN, or set OPTEXP_RESULTS to a new folder"
        )
    if file is None:
        if revision:
            raise StoreError("an older MLflow made it: back it up, and run `mlflow db upgrade` on it")
        return
    runs_beside(file).mkdir(parents=True, exist_ok=True)
    with FileLock(runs_beside(file) / ".lock"):
        if (revision := _revision(uri)) != _schemas().get_current_head():  # another command may have been first
            _migrate(file, revision)


@cache
def _schemas() -> ScriptDirectory:
    return ScriptDirectory.from_config(migrations._get_alembic_config(db_url=""))


def _engine(uri: str) -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)


def _revision(uri: str) -> str | None:
    return migrations._get_schema_version(_engine(uri))


def _migrate(file: Path, revision: str | None) -> None:
    """The work is done on a copy, which replaces the contents in one transaction."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder) / file.name
        if file.stat().st_size:
            backup = file.with_name(f"{file.name}.{revision or 'unversioned'}.backup")
            with whole_file(backup) as partial:
                _copy(file, partial)
            note(f"Migrating {file} to MLflow {mlflow.__version__}. It is kept as it was in {backup}")
            if not _was_left_half_made(file):
                _copy(file, scratch)
        migrations._initialize_tables(_engine(sqlite_uri(scratch)))
        _copy(scratch, file)


def _was_left_half_made(file: Path) -> bool:
    """MLflow adds its default experiment after the last migration, and cannot go on from the middle of one."""
    with _engine(sqlite_uri(file)).connect() as database:
        has_table = sqlalchemy.inspect(database).has_table("experiments")
        return has_table and database.exec_driver_sql("SELECT 1 FROM experiments").first() is None


def _copy(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as reading, closing(sqlite3.connect(target)) as writing:
        reading.backup(writing)


def follow_move(file: Path) -> None:
    """Point the store at the run folders that were moved or copied with it. MLflow has no call for that."""
    here = runs_beside(file)
    if not here.is_dir():
        return
    # Whatever cannot be written now is still found by its place beside the file, and is rewritten later.
    with suppress(sqlalchemy.exc.OperationalError), _engine(sqlite_uri(file)).begin() as database:
        for experiment, location in database.exec_driver_sql(
            "SELECT experiment_id, artifact_location FROM experiments"
        ).all():
            before = local_folder(location or "")
            if before is None or before == here or before.name != here.name:
                continue
            runs = database.exec_driver_sql("SELECT run_uuid FROM runs WHERE experiment_id = ?", (experiment,))
            run_ids = runs.scalars().all()
            moved = [run_id for run_id in run_ids if (here / run_id / "artifacts").is_dir()]
            if run_ids and not moved and before.exists():  # only the database is here
                continue
            database.exec_driver_sql(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", (here.as_uri(), experiment)
            )
            for run_id in moved:
                uri = (here / run_id / "artifacts").as_uri()
                database.exec_driver_sql("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", (uri, run_id))
