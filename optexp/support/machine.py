"""The computer that a job runs on, and starting TensorFlow on it without its chatter."""

import os
import platform
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from optexp.support.text import counted

COMPUTING_LIBRARIES = ("optexp", "tensorflow", "keras", "numpy", "scipy", "hcipy", "opencv-python-headless")
BUSY_SHARE = 0.2  # of the cores' time, taken by other processes


def usable_cores() -> int:
    """A cluster may grant fewer than the process can see."""
    return min(len(_cores()), int(os.environ.get("SLURM_CPUS_PER_TASK") or len(_cores())))


def _cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))


def versions() -> dict[str, str]:
    """Of Python, and of the libraries that a result depends on."""
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in COMPUTING_LIBRARIES}


def hardware() -> str:
    """The processor, cores, memory and system, in one line."""
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    processor = next((line.partition(": ")[2] for line in lines if "model name" in line), platform.machine())
    memory_gib = psutil.virtual_memory().total / 2**30
    return f"{processor}, {counted(usable_cores(), 'core')}, {memory_gib:.0f} GiB, {platform.system()}"


class Contention:
    """Whether other processes have used this process's cores since it was made."""

    def __init__(self) -> None:
        self._start = self._clocks_s()

    @staticmethod
    def _clocks_s() -> tuple[float, float]:
        busy_s = sum(core.user + core.system + getattr(core, "nice", 0) for core in _times_of_own_cores())
        return time.monotonic(), busy_s - sum(os.times()[:4])  # its own time, and its children's

    def is_high(self) -> bool:
        """Whether they have taken enough to spoil a timing."""
        elapsed_s, others_s = (now - start for now, start in zip(self._clocks_s(), self._start, strict=True))
        return others_s > max(BUSY_SHARE * elapsed_s * len(_cores()), 0.5)


def _times_of_own_cores() -> list[Any]:
    """psutil lists the cores that are online, without their ids, which may have gaps."""
    per_core, own = psutil.cpu_times(percpu=True), _cores()
    if len(per_core) <= len(own):  # a container may also number its cores afresh
        return per_core
    ids = re.findall(r"^cpu(\d+)", Path(psutil.PROCFS_PATH, "stat").read_text(), re.MULTILINE)
    return [times for core, times in zip(ids, per_core, strict=False) if int(core) in own]


def choose_tensorflow_settings(one_dnn: bool = True) -> None:
    """For the command line only. oneDNN nearly halves a step, but is very slow on a batch of one image."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # or the first job takes all of a GPU's memory
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", str(int(one_dnn)))


def import_tensorflow() -> None:
    """Import it quietly."""
    with _stderr_discarded():
        import tensorflow as tf

    tf.get_logger().setLevel("ERROR")


@contextmanager
def _stderr_discarded() -> Iterator[None]:
    """TensorFlow's start-up notices come from C++, before its log level applies."""
    kept = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
