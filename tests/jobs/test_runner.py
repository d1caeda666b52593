"""Sweeps that meet failures, signals, other launchers and other stores."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from command_line import ENDLESS, SMALL, wait_for

from optexp.config.composer import Composer
from optexp.jobs.job import Job, JobFolder, Outcome


def statuses(cli):
    return [run.info.status for run in cli.runs()]


def wait_until_gone(processes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(is_gone, processes)), timeout_s=20)


def test_a_job_that_is_killed_or_diverges_does_not_stop_the_others(cli):
    (cli.folder / "s.yaml").write_text(
        "seeds: [0]\nrows:\n- {label: killed, train: train.epochs=100000}\n"
        "- {label: diverges, train: train.optimizer=adam train.learning_rate=1e30}\n- {label: fine}\n"
    )
    command = cli.start("study", "s.yaml", *SMALL)
    cli.wait_until_training()
    (job,) = (grandchild for child in psutil.Process(command.pid).children() for grandchild in child.children())
    job.kill()
    output = command.communicate()[0]
    assert command.returncode == 1
    assert statuses(cli) == ["KILLED", "FAILED", "FINISHED"]
    assert "killed by SIGKILL" in output
    assert "diverged to NaN" in output


@pytest.mark.parametrize(
    ("send", "launcher"),
    [(lambda pid: os.killpg(pid, signal.SIGINT), "basic"), (lambda pid: os.kill(pid, signal.SIGTERM), "joblib")],
    ids=["ctrl-c", "sigterm"],
)
def test_a_signal_ends_the_runs_as_killed_and_leaves_no_process(cli, send, launcher):
    command = cli.start("train", "-m", *ENDLESS, "seed=0,1,2", f"hydra/launcher={launcher}")
    cli.wait_until_training()
    processes = psutil.Process(command.pid).children(recursive=True)
    send(command.pid)
    assert "Traceback" not in command.communicate(timeout=60)[0]
    assert command.returncode == 1
    assert set(statuses(cli)) == {"KILLED"}
    wait_until_gone(processes)


def test_after_kill_9_the_run_is_closed_and_never_counts(cli):
    command = cli.start("train", *ENDLESS)
    cli.wait_until_training()
    processes = psutil.Process(command.pid).children(recursive=True)
    command.kill()
    command.communicate()
    wait_until_gone(processes)
    assert "no finished runs" in cli("runs")
    assert statuses(cli) == ["KILLED"]
    assert not list(cli.results.glob("jobs/*"))


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_launchers(cli, launcher):
    output = cli("train", "-m", *SMALL, "seed=0,1", f"hydra/launcher={launcher}")
    assert statuses(cli) == ["FINISHED"] * 2
    assert "on shared cores" in output or len(os.sched_getaffinity(0)) == 1


def test_eight_processes_open_a_fresh_store_at_once(cli):
    script = "from optexp.runs.store import Store; Store().start_run('r', {}, {}, 0)"
    processes = [subprocess.Popen([sys.executable, "-c", script], cwd=cli.folder, env=cli.env) for _ in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
    assert len(cli.runs()) == 8


def test_a_job_that_ended_unwatched_is_logged_by_the_next_command(cli):
    """As when a cluster job outlives the command that submitted it, and its run was deleted meanwhile."""
    folder = JobFolder(cli.results / "jobs" / "sweep" / "0")
    folder.create(Job(name="late", config=Composer().compose([]), hardware=()))
    (folder.path / "run_id").write_text("0" * 32)
    folder.conclude(Outcome(status="FINISHED", metrics={"val_accuracy": 0.5}))
    assert "late" in cli("runs")
    assert statuses(cli) == ["FINISHED"]


def test_a_progress_line_cut_short_by_a_full_disk_costs_only_itself(cli):
    folder = JobFolder(cli.results / "jobs" / "sweep" / "0")
    folder.create(Job(name="cut", config=Composer().compose([]), hardware=(), owner_pid=os.getpid()))
    folder.report(1, {"step_loss": 2.0})
    with (folder.path / "progress.jsonl").open("a") as file:
        file.write('[2, 17, {"step_l')
    assert "no finished runs" in cli("runs")
    (run,) = cli.runs()
    assert (run.info.status, run.data.metrics) == ("KILLED", {"step_loss": 2.0})


def test_a_deleted_experiment_does_not_block_the_store(cli):
    cli("runs")
    cli.client.delete_experiment(cli.client.get_experiment_by_name("optexp").experiment_id)
    assert "no finished runs" in cli("runs")


@pytest.fixture
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"],
        cwd=folder,
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def answers():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(answers)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_tracking_server_holds_runs_and_artifacts(cli, server):
    cli.env["MLFLOW_TRACKING_URI"] = server
    cli("train", *SMALL)
    cli.env["OPTEXP_RESULTS"] = str(cli.folder / "another machine")
    cli("evaluate", "last", "optical.slm.bits=2")
    cli("show", "last")
    assert statuses(cli) == ["FINISHED"] * 2
    assert cli.client.list_artifacts(cli.runs()[0].info.run_id, "show")
    assert not list(cli.folder.rglob("mlflow.db"))
