"""Whole commands, as a user waits for them: each in a process of its own, with a results folder that is thrown away."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil
from PIL import Image

from optexp.data.loading import load_dataset
from optexp.data.settings import Data
from optexp.support.console import progress_bars
from optexp.support.errors import BadInput

POLL_S = 0.25
USERS_STORE = ("MLFLOW_", "OPTEXP_RESULTS")  # variables that would send these runs there

ROW_8 = (
    "--help",
    "train name=row8",
    "evaluate row8 optical.slm.bits=4",
    "show row8",
    "export row8 --out frames",
    "predict row8 digit.png",
    "runs",
    "tolerance row8",
)
TILED = (
    "train optical=one_panel optical/noise=lab train=tuned devices=1 name=tiled",
    "show tiled",
    "export tiled --out frames",
    "predict tiled digit.png",
    "tolerance tiled",
)
LOOP = (
    "train optical=one_panel rig=virtual layer1.filters=8 layer2.filters=16 layer1.pool=max train=tuned name=small",
    "calibrate rig=virtual rig.faults_seed=7 --out my_conf",
    "measure small --config-dir my_conf rig=calibrated data.val_size=300",
    "adapt small --config-dir my_conf rig=calibrated data.val_size=300 data.train_size=500",
)


class Cost(NamedTuple):
    """Of one command, with all its processes."""

    wall_s: float
    peak_gb: float


def costs(commands: Sequence[str], rounds: int) -> pd.DataFrame:
    """The medians. Each round gives the commands in order, in an empty folder."""
    found: dict[str, list[Cost]] = {command: [] for command in commands}
    digit = Image.fromarray(load_dataset(Data()).validation.images[0, :, :, 0])
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(prefix="optexp-bench-") as folder, progress_bars() as bars:
            digit.save(Path(folder, "digit.png"))
            for command in bars.track(commands, description="timing"):
                found[command].append(_cost(command, Path(folder)))
    lines = []
    for command, its_costs in found.items():
        wall_s, peak_gb = map(statistics.median, zip(*its_costs, strict=True))
        lines.append([f"optexp {command}", f"{wall_s:.1f}", f"{peak_gb:.1f}"])
    return pd.DataFrame(lines, columns=["command", "s", "GB"])


def _cost(command: str, folder: Path) -> Cost:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(USERS_STORE)}
    del environment["TF_ENABLE_ONEDNN_OPTS"]  # each command makes its own choice
    arguments, log = [sys.executable, "-m", "optexp", *command.split()], folder / "output.txt"
    start, peak_bytes = time.perf_counter(), 0
    with (
        log.open("w") as output,
        subprocess.Popen(arguments, cwd=folder, env=environment, stdout=output, stderr=output) as process,
    ):
        while process.poll() is None:
            peak_bytes = max(peak_bytes, _resident_bytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_S)
    if process.returncode:
        raise BadInput(f"`optexp {command}` failed:\n{log.read_text(errors='replace')}")
    return Cost(time.perf_counter() - start, peak_bytes / 1e9)


def _resident_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        command = psutil.Process(pid)
        return sum(process.memory_info().rss for process in (command, *command.children(recursive=True)))
    return 0
