"""What a study's row does with its trained runs: evaluate them, train them further, or put them on the virtual rig."""

from dataclasses import dataclass

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.data.loading import load_dataset
from optexp.experiment.checks import require_trainable
from optexp.experiment.schema import Config
from optexp.jobs.fine_tuning import Start, tuning_config
from optexp.jobs.job import Job
from optexp.jobs.planning import checked_stages, later_job, setup_of
from optexp.loop.calibrate_command import NAME, Calibrating
from optexp.loop.checks import measurable_stages
from optexp.loop.settings import Connection
from optexp.runs.files import RunFiles
from optexp.runs.record import RunRecord
from optexp.studies.fingerprint import calibration_key
from optexp.support.errors import BadInput
from optexp.support.files import results_folder


@dataclass(frozen=True)
class LaterStep:
    """A command with its edits, and those of any calibration that comes first."""

    command: str
    edits: list[Edit]
    calibration: list[Edit] | None
    composer: Composer

    def check(self, trained: Config, check_memory: bool) -> None:
        """Before anything has run, so the rig that is to be calibrated stands in for its twin."""
        edits = self.edits
        if self.calibration is not None:
            _require_virtual(Calibrating.of(self.calibration, self.composer).connection)
            edits = [edit for edit in self.calibration if not edit.changes("devices", "faults_seed")] + edits
        if self.command == "fine_tune":
            config = tuning_config(self.composer, trained, edits)
            require_trainable(config, load_dataset(config.data))
        else:
            _, config, connection = setup_of(self.command, self.composer, trained, edits)
            if connection:
                _require_virtual(connection)
                measurable_stages(config, load_dataset(config.data))
        checked_stages(config, load_dataset(config.data), check_memory)

    def job(self, run: RunRecord, files: RunFiles) -> Job:
        """This calibrates, unless the same calibration has been made before."""
        composer, edits = self.composer, self.edits
        if self.calibration is not None:
            calibrating = Calibrating.of(self.calibration, composer)
            folder = results_folder() / "calibrations" / calibration_key(calibrating)
            if not calibrating.file_in(folder).exists():
                calibrating.write(folder)
            composer, edits = Composer(folder), [Edit("rig", NAME), *edits]
        if self.command == "fine_tune":
            config = tuning_config(composer, files.config, edits)
            return Start(run, files, None).job(config, edits, check_memory=False, scratch=results_folder())
        return later_job(
            setup_of(self.command, composer, files.config, edits), edits, run.id, files, check_memory=False
        )


def _require_virtual(connection: Connection) -> None:
    if not connection.is_virtual:
        raise BadInput("a study reuses its results, and a real bench drifts: give rig=virtual, or use the commands")
