"""The store is made whole, found where it lies, and never harmed by a look at it."""

import os
import resource
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
import sqlalchemy
from alembic import command
from command_line import QUICKEST, CommandLine, InProcess
from mlflow import MlflowClient
from mlflow.store.db import utils as migrations
from staged_jobs import found, logged_run

from optexp.runs.database import sqlite_uri
from optexp.runs.store import Store

STATEMENTS_TO_MAKE_A_STORE = 800  # at the least


def sql(file, statement):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).fetchall()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def ctrl_c_at(statement_number):
    statements = iter(range(statement_number, -(10**9), -1))

    def count(*_):
        if next(statements) == 0:
            signal.raise_signal(signal.SIGINT)

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", count)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", count)


def test_ctrl_c_at_twenty_moments_of_making_the_store_leaves_one_that_opens(tmp_path):
    lab = InProcess(tmp_path)
    for moment in range(20):
        with lab.entered(), ctrl_c_at(STATEMENTS_TO_MAKE_A_STORE * moment**2 // 19**2):
            Store().tracking.ensure_experiment()
        assert sql(lab.results / "mlflow.db", "SELECT name FROM sqlite_master") == []
    assert logged_run(lab, "first").is_finished


def test_a_store_that_mlflow_left_half_made_is_made_anew(tmp_path):
    lab = InProcess(tmp_path)
    with ctrl_c_at(STATEMENTS_TO_MAKE_A_STORE // 2):
        MlflowClient(sqlite_uri(lab.results / "mlflow.db"))
    assert logged_run(lab, "first").is_finished


def test_many_commands_open_a_fresh_store_at_once(tmp_path, empty_results):
    lab = InProcess(tmp_path)
    with lab.entered(), ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: Store().start_run(name, {}, 0), "abcdef"))
    assert len(lab.runs()) == 6


def test_an_older_store_is_copied_before_it_is_migrated(lab, tmp_path_factory):
    run, file = logged_run(lab, "old"), lab.results / "mlflow.db"
    command.downgrade(migrations._get_alembic_config(sqlite_uri(file)), "-1")
    ((older,),) = sql(file, "SELECT version_num FROM alembic_version")
    assert "Migrating" in lab("runs")
    assert found(lab, "old").id == run.id
    (backup,) = lab.results.glob("*.backup")
    assert sql(backup, "SELECT version_num, run_uuid FROM alembic_version, runs") == [(older, run.id)]


def test_under_a_newer_mlflow_a_runs_folder_works_in_every_command(trained_lab):
    lab, (run,) = trained_lab, trained_lab.runs()
    folder, file = lab.files(run), lab.results / "mlflow.db"
    ((revision,),) = sql(file, "SELECT version_num FROM alembic_version")
    sql(file, "UPDATE alembic_version SET version_num = 'f00d00000000'")
    before = file.read_bytes()
    assert "a newer MLflow" in lab("runs", status=1)
    assert "a newer MLflow" in lab("train", *QUICKEST, status=1)
    assert f"val_accuracy {run.data.metrics['val_accuracy']:.4f}" in lab("evaluate", folder.parent)
    lab("train", f"start={folder}", "data.train_size=64", "train.epochs=1")
    lab("export", folder, "--out", "frames")
    lab("show", folder)
    assert (folder / "show" / "layer1.png").exists()
    assert file.read_bytes() == before
    sql(file, f"UPDATE alembic_version SET version_num = '{revision}'")
    lab("runs")
    assert lab.statuses() == ["FINISHED"] * 3


def test_locations_are_rewritten_only_for_folders_that_moved_with_the_store(lab, tmp_path_factory):
    run = logged_run(lab, "first")
    copied, alone = (InProcess(tmp_path_factory.mktemp(name)) for name in ("copied", "alone"))
    copied.copy_results(lab.results)
    assert found(copied, "first").folder == copied.results / "runs" / run.id / "artifacts"
    assert copied.runs()[0].info.artifact_uri.startswith(copied.results.as_uri())
    assert logged_run(copied, "second").folder.is_relative_to(copied.results)

    (alone.results / "runs").mkdir(parents=True)
    shutil.copy(lab.results / "mlflow.db", alone.results)
    assert found(alone, "first").folder == run.folder
    assert (alone.results / "mlflow.db").read_bytes() == (lab.results / "mlflow.db").read_bytes()


def test_a_second_folder_reads_a_shared_databases_files_where_mlflow_says(lab, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("disk")
    lab.client.create_experiment("shared", elsewhere.as_uri())
    second = InProcess(tmp_path_factory.mktemp("second"))
    for each in (lab, second):
        each.env |= {"MLFLOW_TRACKING_URI": sqlite_uri(lab.results / "mlflow.db"), "MLFLOW_EXPERIMENT_NAME": "shared"}
    run = logged_run(lab, "first")
    assert found(second, "last").folder == elsewhere / run.id / "artifacts"


def test_a_results_path_is_only_a_path(tmp_path, empty_results):
    lab = InProcess(tmp_path)
    lab.results = tmp_path / "why? a%20b ${x} #1 'q'"
    lab.copy_results(empty_results).env["OPTEXP_RESULTS"] = str(lab.results)
    lab("train", *QUICKEST)
    assert list(tmp_path.iterdir()) == [lab.results]
    assert (lab.files(lab.runs()[0]) / "model.keras").exists()


def test_reading_writes_nothing(lab, tmp_path_factory):
    logged_run(lab, "first")
    before = contents(lab.folder)
    assert "first" in lab("runs")
    assert found(lab, "last").name == "first"
    assert contents(lab.folder) == before
    nowhere = InProcess(tmp_path_factory.mktemp("nowhere"))
    assert "no finished runs" in nowhere("runs")
    assert not contents(nowhere.folder)


def test_a_copy_on_a_disk_that_takes_no_byte_is_still_read(trained, tmp_path):
    cli = CommandLine(tmp_path).copy_results(trained.results)
    (cli.results / "jobs" / "left behind").mkdir()

    def take_no_byte():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert trained.runs()[0].info.run_id[:8] in cli("runs", preexec_fn=take_no_byte)


def test_files_that_cannot_join_their_run_are_kept(lab, capsys):
    run = logged_run(lab, "first")
    (run.folder / "show").write_text("in the way")
    with lab.entered(), Store().adding_files(run, "show") as folder:
        (folder / "picture.png").write_text("drawn")
    assert str(folder / "picture.png") in capsys.readouterr().out
    assert (folder / "picture.png").read_text() == "drawn"
    shutil.rmtree(folder)


def test_a_deleted_experiment_does_not_block_the_store(lab):
    logged_run(lab, "first")
    lab.client.delete_experiment(lab.client.get_experiment_by_name("optexp").experiment_id)
    assert "no finished runs" in lab("runs")
    assert logged_run(lab, "second").is_finished


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile", os.curdir])
def test_a_store_that_cannot_work_is_refused(lab, uri):
    lab.env["MLFLOW_TRACKING_URI"] = uri
    assert "MLFLOW_TRACKING_URI" in lab("runs", status=2)
