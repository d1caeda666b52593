"""Jobs carry on while the store is locked, away or refusing, and nothing of theirs is lost."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy
from command_line import QUICKEST, InProcess, job_process
from staged_jobs import found, logged_run, staged_job

from optexp.config.launcher import Launcher
from optexp.jobs.recording import Recording
from optexp.runs.database import sqlite_uri
from optexp.runs.store import Store
from optexp.support.errors import BadInput

STUDY = "seeds: [0]\nrows: [{label: trained}, {label: evaluated, evaluate: devices=2}]"


class Server:
    def __init__(self, folder):
        self.folder = folder
        script = Path(__file__).parents[1] / "tracking_server.py"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, script, folder], cwd=folder, **pipes)
        self.uri = f"http://127.0.0.1:{int(self.process.stdout.readline())}"

    def tell(self, order):
        print(order, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline()


@pytest.fixture(scope="module")
def running_server(tmp_path_factory, empty_results):
    folder = tmp_path_factory.mktemp("server")
    shutil.copy(empty_results / "mlflow.db", folder)
    server = Server(folder)
    yield server
    server.process.kill()
    server.process.wait()


@pytest.fixture
def server(running_server):
    yield running_server
    running_server.tell("start")


@pytest.fixture
def user(server, request, tmp_path_factory):
    """Makes a user of the server, in a folder of their own and an experiment of this test's."""

    def make(name="ann"):
        lab = InProcess(tmp_path_factory.mktemp(name))
        lab.env |= {"MLFLOW_TRACKING_URI": server.uri, "MLFLOW_EXPERIMENT_NAME": request.node.name, "LOGNAME": name}
        return lab

    return make


@pytest.fixture
def before_first_launch(monkeypatch):
    def stage(fault, launch=Launcher.launch):
        def launch_in_trouble(*arguments):
            monkeypatch.setattr(Launcher, "launch", launch)
            fault()
            launch(*arguments)

        monkeypatch.setattr(Launcher, "launch", launch_in_trouble)

    return stage


def assert_a_study_outlasts(lab, mend):
    def mend_once_it_waits():
        try:
            lab.wait_for_output("Waiting up to")
            assert "val_accuracy" in lab.output.getvalue()
        finally:
            mend()

    (lab.folder / "s.yaml").write_text(STUDY)
    assert "failed" not in lab("study", "s.yaml", *QUICKEST, meanwhile=mend_once_it_waits)
    assert lab.statuses() == ["FINISHED"] * 2
    assert len(lab.client.get_metric_history(lab.runs()[0].info.run_id, "step_loss")) == 2
    assert list(lab.results.glob("s-*.csv"))


def test_a_study_outlasts_a_lock(lab, before_first_launch):
    def give_up_sooner(connection, cursor, statement, parameters, *_):
        return statement.replace("busy_timeout = 20000", "busy_timeout = 100"), parameters

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", give_up_sooner, retval=True)
    other_program = sqlite3.connect(lab.results / "mlflow.db", check_same_thread=False)
    before_first_launch(lambda: other_program.execute("BEGIN EXCLUSIVE"))
    try:
        assert_a_study_outlasts(lab, mend=other_program.close)
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", give_up_sooner)


def test_a_study_outlasts_a_server_that_stops(server, user, before_first_launch):
    before_first_launch(lambda: server.tell("stop"))
    assert_a_study_outlasts(user(), mend=lambda: server.tell("start"))


@pytest.mark.parametrize("deleted", ["run", "experiment"])
def test_a_running_run_that_is_deleted_is_logged_whole_as_a_new_one(lab, deleted):
    folder = staged_job(lab.results, "running", outcome=None, steps=2)
    with lab.entered():
        recording = Recording(folder, Store())
        folder.report(1, {"val_accuracy": 0.25})
        recording.update()
        (first,) = lab.runs()
        getattr(lab.client, f"delete_{deleted}")(getattr(first.info, f"{deleted}_id"))
        folder.conclude(staged_job(lab.folder, "other").outcome())
        recording.update()
    (run,) = lab.runs()
    assert (run.info.status, run.data.params) == ("FINISHED", first.data.params)
    assert [point.value for point in lab.client.get_metric_history(run.info.run_id, "val_accuracy")] == [0.25, 0.5]


def test_after_a_403_later_commands_work_and_the_run_is_logged_once_it_is_allowed(server, user):
    lab = user()
    logged_run(lab, "earlier")
    server.tell("forbid")
    output = lab("train", *QUICKEST, "name=refused", status=1)
    assert all(words in output for words in ("val_accuracy", "403", "MLFLOW_EXPERIMENT_NAME"))
    assert "earlier" in lab("runs")
    assert "viewStateShareKey" not in lab("ui")
    server.tell("start")
    assert "refused" in lab("runs")
    assert lab.statuses() == ["FINISHED"] * 2
    assert "viewStateShareKey" in lab("ui")


def test_a_run_on_a_server_is_resumed_and_used_from_another_machine(user):
    lab, other = user(), user()

    def kill():
        lab.wait_until_training(step=66)
        job_process(lab.results).kill()

    lab("train", *QUICKEST, "train.batch_size=4", "train.epochs=10", status=1, meanwhile=kill)
    assert "going on from the checkpoint" in other("resume", "last")
    lab("evaluate", "last")
    assert lab.statuses() == ["FINISHED"] * 2
    with other.entered():
        store = Store()
        training = store.finished()[1]
        with store.adding_files(training, "notes") as folder:
            (folder / "note.txt").write_text("a note")
    names = {file.path for file in lab.client.list_artifacts(training.id)}
    assert {"model.keras", "notes"} <= names
    assert not lab.client.list_artifacts(training.id, "checkpoint")
    assert not list(lab.folder.rglob("mlflow.db"))


def test_on_a_shared_server_last_and_a_name_are_the_users_own(user):
    ann, bob, eve = user("ann"), user("bob"), user("eve")
    anns, bobs = logged_run(ann, "baseline"), logged_run(bob, "baseline")
    assert [found(lab, wanted).id for lab in (ann, bob) for wanted in ("last", "baseline")] == 2 * [anns.id] + 2 * [
        bobs.id
    ]
    assert found(eve, anns.id).id == anns.id
    with pytest.raises(BadInput, match="no finished run of eve's"):
        found(eve, "last")
    ann.env["MLFLOW_EXPERIMENT_ID"] = ann.runs()[0].info.experiment_id
    del ann.env["MLFLOW_EXPERIMENT_NAME"]
    assert found(ann, "last").id == anns.id


def test_opening_a_servers_own_file_changes_nothing(server, user):
    lab, file = user(), server.folder / "mlflow.db"
    run = logged_run(lab, "served")
    lab.env |= {"MLFLOW_TRACKING_URI": sqlite_uri(file)}
    before = file.read_bytes()
    assert "served" in lab("runs")
    assert file.read_bytes() == before
    assert found(user(), "served").id == run.id
