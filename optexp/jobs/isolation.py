"""Each job in a process of its own, so that a crash or a leak ends with it."""

import multiprocessing
import multiprocessing.forkserver
import os
import signal
import threading
import traceback
from pathlib import Path

import psutil

from optexp.jobs.job import STOPPED, JobFolder, Outcome

POLL_S = 0.5
FORK_SERVER_LOST = 255  # multiprocessing's exit code when the server can no longer tell


def start_fork_server() -> None:
    """It imports TensorFlow once, in the background, and forks each job from there."""
    multiprocessing.set_start_method("forkserver", force=True)  # joblib's workers have a method of their own
    multiprocessing.set_forkserver_preload(["optexp.jobs.work"])
    multiprocessing.forkserver.ensure_running()


def supervise(sweep: Path, number: int) -> None:
    """What the launcher calls. However the job ends, it leaves an outcome."""
    folder = JobFolder(sweep / str(number))
    if folder.stop_request.exists() or folder.outcome():
        return
    owner_pid = folder.job().owner_pid
    folder.report(0, {})
    start_fork_server()
    process = multiprocessing.Process(target=_run, args=(folder,))
    process.start()
    try:
        while process.is_alive() and not folder.stop_request.exists() and not _is_gone(owner_pid):
            process.join(POLL_S)
    finally:
        exit_code = process.exitcode
        process.kill()
        process.join()
        folder.conclude(_unreported_end(exit_code))
    if _is_gone(owner_pid):
        os._exit(1)  # or an orphaned joblib worker would idle for minutes


def _is_gone(pid: int | None) -> bool:
    try:
        return pid is not None and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _unreported_end(exit_code: int | None) -> Outcome:
    if exit_code is None:
        return STOPPED
    if exit_code == FORK_SERVER_LOST:
        return Outcome(status="KILLED", cause="killed along with its parent, as when Slurm cancels a job")
    if exit_code >= 0:
        return Outcome(status="FAILED", cause=f"the job's process exited with status {exit_code}")
    received = signal.Signals(-exit_code)
    crashed = received in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)
    hint = " (out of memory?)" if received == signal.SIGKILL else ""
    return Outcome(status="FAILED" if crashed else "KILLED", cause=f"killed by {received.name}{hint}")


def _run(folder: JobFolder) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with folder.log.open("a") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    try:
        from optexp.jobs.work import work

        outcome = work(folder.job(), folder)
    except Exception as error:
        traceback.print_exc()
        last_line = (str(error).strip().splitlines() or [""])[-1]
        outcome = Outcome(status="FAILED", cause=f"{type(error).__name__}: {last_line[:500]}")
    folder.conclude(outcome)
    os._exit(0)  # TensorFlow's teardown takes a while, and nothing is left to save


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
