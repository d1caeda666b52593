"""Sweeps that meet failures, signals, other launchers and other systems."""

import os
import signal

import numpy as np
import psutil
import pytest
from command_line import ENDLESS, QUICKEST, job_process, wait_until_gone
from staged_jobs import staged_job

from optexp.config.launcher import Launcher
from optexp.support import machine


def test_a_job_that_is_killed_or_diverges_does_not_stop_the_others(lab):
    (lab.folder / "s.yaml").write_text(
        "seeds: [0]\nrows:\n- {label: killed, train: train.epochs=100000}\n"
        "- {label: diverges, train: train.optimizer=adam train.learning_rate=1e30}\n- {label: fine}\n"
    )

    def kill_the_first():
        lab.wait_until_training()
        job_process(lab.results).kill()

    output = lab("study", "s.yaml", *QUICKEST, status=1, meanwhile=kill_the_first)
    assert lab.statuses() == ["KILLED", "FAILED", "FINISHED"]
    assert "killed by SIGKILL" in output
    assert "diverged to NaN" in output
    assert "0 (1 failed)" in output


@pytest.mark.parametrize(
    ("send", "launcher", "start_method"),
    [
        (lambda pid: os.killpg(pid, signal.SIGINT), "basic", "spawn"),
        (lambda pid: os.kill(pid, signal.SIGTERM), "joblib", ""),
    ],
    ids=["ctrl-c, without a fork server", "sigterm"],
)
def test_a_signal_ends_the_runs_as_killed_and_leaves_no_process(lab, send, launcher, start_method):
    if start_method:
        lab.env["OPTEXP_START_METHOD"] = start_method
    command = lab.start("train", "-m", *QUICKEST, ENDLESS[-1], "seed=0,1,2", f"hydra/launcher={launcher}")
    lab.wait_until_training()
    processes = psutil.Process(command.pid).children(recursive=True)
    send(command.pid)
    output = command.communicate(timeout=120)[0]
    assert not any(word in output for word in ("Traceback", "WARNING", "oneDNN", "INFO"))
    assert "optexp resume last" in output
    assert command.returncode == 1
    assert set(lab.statuses()) == {"KILLED"}
    wait_until_gone(processes)


def test_jobs_side_by_side_share_the_cores(lab):
    output = lab("train", "-m", *QUICKEST, "seed=0,1", "hydra/launcher=joblib")
    assert lab.statuses() == ["FINISHED"] * 2
    assert output.count("on shared cores") == 2 or machine.usable_cores() == 1


def test_a_job_whose_data_changed_after_planning_fails(lab, monkeypatch):
    def write_data(seed):
        np.savez(lab.folder / "d.npz", x=np.random.default_rng(seed).random((20, 8, 8)), y=np.arange(20) % 2)

    def launch_on_other_data(*arguments, launch=Launcher.launch):
        write_data(seed=1)
        launch(*arguments)

    write_data(seed=0)
    monkeypatch.setattr(Launcher, "launch", launch_on_other_data)
    assert "data has changed" in lab("train", *QUICKEST[:4], "data=custom", "data.path=d.npz", status=1)
    assert lab.statuses() == ["FAILED"]
    assert "data has changed" in lab("resume", "last", status=2)


def test_a_job_that_ended_unwatched_is_logged_by_the_next_command(lab):
    """As when a cluster job outlives the command that submitted it, and its run was deleted meanwhile."""
    (staged_job(lab.results, "late").path / "run_id").write_text("0" * 32)
    assert "late" in lab("runs")
    assert lab.statuses() == ["FINISHED"]
    assert not list(lab.results.glob("jobs/*"))


def test_a_progress_line_cut_short_by_a_full_disk_costs_only_itself(lab):
    folder = staged_job(lab.results, "cut", outcome=None, owner_pid=os.getpid())
    folder.report(1, {"step_loss": 2.0})
    with (folder.path / "progress.jsonl").open("a") as file:
        file.write('[2, 17, {"step_l')
    assert "no finished runs" in lab("runs")
    (run,) = lab.runs()
    assert (run.info.status, run.data.metrics) == ("KILLED", {"step_loss": 2.0})


@pytest.mark.parametrize(("own", "user_s"), [({5}, [3]), ({0, 5}, [1, 3]), ({8, 9, 10}, [1, 2, 3])])
def test_cpu_ids_may_have_gaps(tmp_path, monkeypatch, own, user_s):
    """The last case is a container that numbers the cores that it was given afresh."""
    ticks = os.sysconf("SC_CLK_TCK")
    lines = [f"cpu{core} {seconds * ticks}{' 0' * 9}\n" for core, seconds in [("", 6), (0, 1), (2, 2), (5, 3)]]
    (tmp_path / "stat").write_text("".join(lines))
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: own)
    assert [core.user for core in machine._times_of_own_cores()] == user_s
    assert not machine.Contention().is_high()
