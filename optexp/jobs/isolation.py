"""Each job in a process of its own, so that a crash or a leak ends with it."""

import multiprocessing
import os
import re
import signal
import sys
import threading
import traceback
from contextlib import nullcontext, suppress
from pathlib import Path

from optexp.jobs.job import STOPPED, JobFolder, Outcome
from optexp.support.errors import BadInput, DeviceError
from optexp.support.processes import ignoring, is_gone

POLL_S = 0.5
FORK_SERVER_LOST = 255  # multiprocessing's exit code when the server can no longer tell
CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")
# A job leaves these to the process that supervises it. Slurm sends the last two before it requeues a job.
LOCAL_SIGNALS, CLUSTER_SIGNALS = ("SIGINT",), ("SIGINT", "SIGTERM", "SIGUSR2")


def start_method() -> str:
    """Only Linux can safely fork a process that has imported TensorFlow. Elsewhere each job imports it anew."""
    methods = ["forkserver", "spawn"] if sys.platform == "linux" else ["spawn"]
    method = os.environ.get("OPTEXP_START_METHOD") or methods[0]
    if method not in methods:
        raise BadInput(f"OPTEXP_START_METHOD={method}: this system has {' and '.join(methods)}")
    return method


def prepare_processes(ignored: tuple[str, ...] = LOCAL_SIGNALS) -> None:
    """A fork server imports TensorFlow once, in the background, and forks each job from there."""
    multiprocessing.set_start_method(start_method(), force=True)  # joblib's workers have a method of their own
    if start_method() == "forkserver":
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["optexp.jobs.work"])
        with ignoring(*ignored):
            forkserver.ensure_running()


def supervise(sweep: Path, number: int) -> None:
    """What the launcher calls. However the job ends, it leaves an outcome, unless a cluster will start it again."""
    folder = JobFolder(sweep / str(number))
    if folder.stop_request.exists() or folder.outcome() or not folder.job_file.exists():
        return
    owner_pid = folder.job().owner_pid
    ignored = LOCAL_SIGNALS if owner_pid else CLUSTER_SIGNALS
    folder.heartbeat.touch()
    folder.report(0, {})
    prepare_processes(ignored)
    process = multiprocessing.Process(target=_run, args=(folder,))
    is_requeued = False
    try:
        with ignoring(*ignored) if start_method() == "spawn" else nullcontext():
            process.start()
        while process.is_alive() and not folder.stop_request.exists() and not (owner_pid and is_gone(owner_pid)):
            process.join(POLL_S)
            with suppress(OSError):
                folder.heartbeat.touch()
    except SystemExit:  # how submitit leaves a job that it has requeued
        is_requeued = True
        raise
    finally:
        exit_code = process.exitcode
        if process.is_alive():
            process.kill()
            process.join()
        if not is_requeued:
            folder.conclude(_unreported_end(exit_code))
    if owner_pid and is_gone(owner_pid):
        os._exit(1)  # or an orphaned joblib worker would idle for minutes


def _unreported_end(exit_code: int | None) -> Outcome:
    if exit_code is None:
        return STOPPED
    if exit_code == FORK_SERVER_LOST:
        return Outcome(status="KILLED", cause="killed along with its parent")
    if exit_code >= 0:
        return Outcome(status="FAILED", cause=f"the job's process exited with status {exit_code}")
    received = signal.Signals(-exit_code).name
    hint = " (out of memory?)" if received == "SIGKILL" else ""
    return Outcome(status="FAILED" if received in CRASHES else "KILLED", cause=f"killed by {received}{hint}")


def _run(folder: JobFolder) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    sys.stdout = sys.stderr = folder.log.open("a", buffering=1, encoding="utf-8", errors="replace")
    for stream in (1, 2):  # TensorFlow's C++ writes to these
        os.dup2(sys.stdout.fileno(), stream)
    try:
        from optexp.jobs.work import work

        outcome = work(folder.job(), folder)
    except (BadInput, DeviceError) as error:
        print(error)
        outcome = Outcome(status="FAILED", cause=" ".join(str(error).split())[:500])
    except Exception as error:
        traceback.print_exc()
        message = str(error).partition("Arguments received by")[0]  # Keras adds those, and makes the cause bold
        last_line = re.sub(r"\x1b\[\d+m", "", message.strip().rpartition("\n")[2])
        outcome = Outcome(status="FAILED", cause=f"{type(error).__name__}: {last_line[:500]}")
    folder.conclude(outcome)
    os._exit(0)  # TensorFlow's teardown takes a while, and nothing is left to save


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
