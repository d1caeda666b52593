"""What the store knows of one run. Needs no MLflow."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

PARENT_TAG = "mlflow.parentRunId"
RUN_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class RunRecord:
    """A run's name, state and figures. Its files are at `store.files(run)`."""

    id: str
    name: str
    status: str
    started: datetime
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    last_steps: dict[str, int] = field(default_factory=dict)  # of each metric
    user: str = ""
    folder: Path | None = None  # None where a server holds the files
    is_deleted: bool = False

    @property
    def is_finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def was_stopped(self) -> bool:
        """Whether it has ended without finishing."""
        return self.status in ("KILLED", "FAILED")

    @property
    def trained_by(self) -> str:
        """The id of the run that trained its weights."""
        return self.tags.get(PARENT_TAG, self.id)
