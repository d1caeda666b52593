"""What a study's job depends on, so that a finished run is reused only while it still holds."""

import hashlib
import json
from functools import cache
from pathlib import Path

import optexp
from optexp.data.loading import load_dataset
from optexp.experiment.schema import Config
from optexp.support import machine

PACKAGE = Path(optexp.__file__).parent
COMPUTING_FOLDERS = ("numerics", "optics", "layers", "data", "experiment")
JOB_MODULE = PACKAGE / "jobs" / "work.py"


def fingerprint(config: Config, trained_run_id: str = "") -> str:
    """Equal only where the config, the data, any look-up table, the libraries and the computing code are."""
    settings = config.as_dict()
    del settings["data"]["path"]  # the contents count, not where they lie
    identity = [settings, load_dataset(config.data).digest, _software(), trained_run_id]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()


def computing_modules() -> list[Path]:
    return [JOB_MODULE, *(file for folder in COMPUTING_FOLDERS for file in sorted((PACKAGE / folder).rglob("*.py")))]


@cache
def _software() -> tuple[dict[str, str], str]:
    sources = b"".join(file.read_bytes() for file in computing_modules())
    return machine.versions(), hashlib.sha256(sources).hexdigest()
