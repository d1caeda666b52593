"""The real `optexp` command, in a folder of its own, with its real MLflow store."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

SMALL = ["layer1.filters=4", "layer2.filters=4", "model.dense_units=32", "data.train_size=256", "data.val_size=100"]
ENDLESS = [*SMALL, "train.epochs=100000"]


class CommandLine:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(("OPTEXP", "MLFLOW_TRACK"))}
        self._started = []

    def start(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "optexp", *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self._started.append(process)
        return process

    def kill_leftovers(self):
        for process in self._started:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def __call__(self, *arguments, status=0):
        process = self.start(*arguments)
        output = process.communicate(timeout=400)[0]
        assert process.returncode == status, output
        assert "Traceback" not in output
        return output

    @property
    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.env.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.results / 'mlflow.db'}"))

    def runs(self):
        """Oldest first."""
        experiment = self.client.get_experiment_by_name("optexp")
        return self.client.search_runs([experiment.experiment_id], order_by=["start_time ASC"])

    def files(self, run):
        return self.results / "runs" / run.info.run_id / "artifacts"

    def wait_until_training(self, job=0):
        wait_for(lambda: any("step_loss" in f.read_text() for f in self.results.glob(f"jobs/*/{job}/progress.jsonl")))


def wait_for(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
