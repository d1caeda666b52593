"""The real `optexp` command, in a folder of its own, with its real MLflow store."""

import io
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from unittest.mock import patch
from urllib.parse import quote

import psutil

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

SMALL = ["layer1.filters=4", "layer2.filters=4", "model.dense_units=32", "data.train_size=256", "data.val_size=100"]
ENDLESS = [*SMALL, "train.epochs=100000"]
QUICKEST = ["layer1=digital", "layer1.filters=2", "layer2=none", *SMALL[2:]]  # where the network does not matter


class CommandLine:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"
        users_choices = ("OPTEXP_RESULTS", "OPTEXP_DATA", "MLFLOW_TRACKING", "MLFLOW_EXPERIMENT")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(users_choices)}
        self._started = []

    def copy_results(self, source):
        shutil.copytree(source, self.results, dirs_exist_ok=True)
        return self

    def start(self, *arguments, **options):
        process = subprocess.Popen(
            [sys.executable, "-m", "optexp", *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )
        self._started.append(process)
        return process

    def kill_leftovers(self):
        for process in self._started:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def __call__(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate(timeout=400)[0]
        assert process.returncode == status, output
        assert "Traceback" not in output
        return output

    @property
    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.env.get("MLFLOW_TRACKING_URI", f"sqlite:///{quote(str(self.results))}/mlflow.db"))

    def runs(self):
        """Oldest first."""
        experiment = self.client.get_experiment_by_name(self.env.get("MLFLOW_EXPERIMENT_NAME", "optexp"))
        return self.client.search_runs([experiment.experiment_id], order_by=["start_time ASC"])

    def files(self, run):
        return self.results / "runs" / run.info.run_id / "artifacts"

    def statuses(self):
        return [run.info.status for run in self.runs()]

    def wait_until_training(self, job=0, step=1):
        def has_reached(file):
            return f"\n[{step}, " in file.read_text()

        wait_for(lambda: any(map(has_reached, self.results.glob(f"jobs/*/{job}/progress.jsonl"))))


class InProcess(CommandLine):
    """The same command in the tests' own process, which spares importing MLflow and TensorFlow each time.

    Its jobs still run in processes of their own.
    """

    @contextmanager
    def entered(self):
        from optexp.data.loading import load_dataset

        load_dataset.cache_clear()
        before = os.getcwd()  # noqa: PTH109
        os.chdir(self.folder)
        try:
            with patch.dict(os.environ, self.env, clear=True):
                yield
        finally:
            os.chdir(before)

    def __call__(self, *arguments, status=0, meanwhile=None):
        """`meanwhile` runs in a thread of its own, and can read `self.output` as it grows."""
        from optexp.cli import main

        self.output = io.StringIO()
        write, unraisablehook = self.output.write, sys.unraisablehook
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        with self.entered(), ThreadPoolExecutor(1) as pool, patch.object(sys, "argv", ["optexp", *map(str, arguments)]):
            if arguments[0] in ("train", "evaluate", "resume", "study", "measure", "adapt"):
                _keep_a_fork_server()
            staging = pool.submit(meanwhile or bool)
            try:
                with patch.object(sys.stdout, "write", write), patch.object(sys.stderr, "write", write):
                    main()
            except SystemExit as ending:
                code = ending.code
            finally:
                sys.unraisablehook = unraisablehook
                for number, handler in handlers.items():
                    signal.signal(number, handler)
            staging.result()
        output = self.output.getvalue() + (code if isinstance(code, str) else "")
        assert (1 if isinstance(code, str) else code) == status, output
        assert "Traceback" not in output
        return output

    def wait_for_output(self, text):
        wait_for(lambda: text in self.output.getvalue())


def _keep_a_fork_server():
    """A command ends only the processes that it has started itself."""
    from optexp.jobs.isolation import prepare_processes
    from optexp.support import machine

    machine.choose_tensorflow_settings()
    prepare_processes()


def job_process(results):
    """The process that is computing a job."""

    def writes_the_log(process):
        with suppress(psutil.Error):
            return any(
                file.fd == 1 and fnmatch(file.path, f"{results}/jobs/*/log.txt") for file in process.open_files()
            )

    (process,) = filter(writes_the_log, psutil.Process().children(recursive=True))
    return process


def wait_until_gone(processes):
    from optexp.support.processes import is_gone

    wait_for(lambda: all(is_gone(process.pid) for process in processes), timeout_s=60)


def wait_for(condition, timeout_s=400):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
