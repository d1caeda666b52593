"""What a study's job depends on, so that a finished run is reused only while it still holds."""

import hashlib
import json
from functools import cache
from pathlib import Path

import optexp
from optexp.jobs.job import Job
from optexp.loop.calibrate_command import Calibrating
from optexp.runs.record import PARENT_TAG
from optexp.support import machine

PACKAGE = Path(optexp.__file__).parent
COMPUTING_FOLDERS = ("numerics", "optics", "layers", "data", "experiment", "rig", "loop")
JOB_MODULE = PACKAGE / "jobs" / "work.py"


def fingerprint(job: Job) -> str:
    """Equal only where the config, the data, any look-up table, the libraries and the computing code are."""
    settings = job.config.as_dict()
    del settings["data"]["path"]  # the contents count, not where they lie
    # The job refuses to run on data with any other digest.
    source_run = job.tags.get(PARENT_TAG) or job.tags.get("optexp.start", "")
    identity = [settings, job.tags["optexp.data"], _software(), source_run]
    return _digest([*identity, job.kind, job.connection and job.connection.model_dump_json()])


def calibration_key(calibrating: Calibrating) -> str:
    """Likewise for a calibration of the virtual rig."""
    return _digest([*(part.model_dump_json() for part in calibrating), _software()])[:16]


def _digest(identity: list[object]) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()


def computing_modules() -> list[Path]:
    """The source files that a job's result depends on."""
    return [JOB_MODULE, *(file for folder in COMPUTING_FOLDERS for file in sorted((PACKAGE / folder).rglob("*.py")))]


@cache
def _software() -> tuple[dict[str, str], str]:
    sources = b"".join(file.read_bytes() for file in computing_modules())
    return machine.versions(), hashlib.sha256(sources).hexdigest()
