"""`optexp calibrate`, from its arguments to its files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.loop.checks import OF_THE_LAYER, require_real_panel
from optexp.loop.settings import Connection, connection_of
from optexp.optics.settings import SLM, Rig
from optexp.support import machine
from optexp.support.console import progress_bars, say
from optexp.support.errors import BadInput, DeviceError
from optexp.support.files import write_text

NAME = "calibrated"
LEAST_CORRELATION = 0.5


class Calibrating(NamedTuple):
    """A calibration that has been checked, and not yet made."""

    rig: Rig
    slm: SLM
    connection: Connection

    @classmethod
    def of(cls, edits: Sequence[Edit], composer: Composer) -> Self:
        """The filter panel is `lcos_8bit`, unless the edits or the rig bring another."""
        for edit in edits:
            is_of_the_panel = edit.root == "optical" and edit.changes("slm") and edit.leaf not in OF_THE_LAYER
            if edit.root != "rig" and not is_of_the_panel:
                raise BadInput(f"{edit}: calibrate takes only the `rig` and its filter panel, `optical/slm`")
        config, devices = composer.compose_with_devices([Edit("layers", "one_panel"), *edits])
        connection = connection_of(devices, composer.config_dir)
        assert config.rig and config.layer1
        require_real_panel(config.layer1.slm)
        return cls(config.rig.replace(calibration=None), config.layer1.slm, connection)

    @staticmethod
    def file_in(folder: Path) -> Path:
        """Where the twin goes, in a folder for `--config-dir`."""
        return folder / "rig" / f"{NAME}.yaml"

    def write(self, folder: Path) -> None:
        """Calibrate, and write the twin with its report and its picture."""
        machine.choose_tensorflow_settings()
        machine.import_tensorflow()
        from optexp.loop.bench import connected
        from optexp.loop.calibrating import calibrate, calibration_patterns
        from optexp.loop.calibration_files import write_twin
        from optexp.loop.calibration_report import report_figure, report_lines
        from optexp.support.figures import save_figure

        patterns, file = calibration_patterns(self.rig, self.slm), self.file_in(folder)
        file.parent.mkdir(parents=True, exist_ok=True)  # now, so that a bad folder costs no bench time
        say(f"Calibrating, with {patterns.stops}.")
        with connected(self.connection, self.rig, self.slm) as bench, progress_bars() as bars:
            task = bars.add_task("")

            def show(stage: str, done: int, total: int) -> None:
                bars.update(task, description=stage, completed=done, total=total)

            found = calibrate(bench, patterns, show)
        report = "\n".join(report_lines(found))
        write_text(file.with_suffix(".txt"), report + "\n")
        save_figure(report_figure(found), file.with_suffix(".png"))
        if not found.correlation >= LEAST_CORRELATION:
            raise DeviceError(
                f"no twin fits: its frames' correlation with the bench's is {found.correlation:.2f}. Check the stops, "
                f"the focus and the bench's steadiness, and see {file.with_suffix('.png')}"
            )
        write_twin(file, found, self.connection)
        say(f"{report}\n\nWrote {file}, .txt and .png.")
