"""`optexp calibrate`, from its arguments to its files."""

from collections.abc import Sequence
from pathlib import Path

from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.loop.checks import OF_THE_LAYER, require_real_panel
from optexp.loop.settings import connection_of
from optexp.support import machine
from optexp.support.console import progress_bars, say
from optexp.support.errors import BadInput
from optexp.support.files import write_text

NAME = "calibrated"


def calibrate_into(out: Path, edits: Sequence[Edit], composer: Composer, overwrite: bool) -> None:
    """Write `rig/calibrated.yaml` under `out`, with the report and its picture beside it."""
    for edit in edits:
        if edit.root != "rig" and not (
            edit.changes("slm") and edit.root == "optical" and edit.leaf not in OF_THE_LAYER
        ):
            raise BadInput(f"{edit}: calibrate takes only the `rig` and its filter panel, `optical/slm`")
    config, devices = composer.compose_with_devices([Edit("layers", "one_panel"), *edits])
    connection = connection_of(devices, composer.config_dir)
    assert config.rig and config.layer1
    rig, slm, stem = config.rig.replace(calibration=None), config.layer1.slm, out / "rig" / NAME
    require_real_panel(slm)
    if stem.with_suffix(".yaml").exists() and not overwrite:
        raise BadInput(f"{stem}.yaml exists: choose another folder, or add --overwrite")
    stem.parent.mkdir(parents=True, exist_ok=True)

    machine.choose_tensorflow_settings()
    machine.import_tensorflow()
    from optexp.loop.bench import connected
    from optexp.loop.calibrating import calibrate, calibration_patterns
    from optexp.loop.calibration_files import write_twin
    from optexp.loop.calibration_report import report_figure, report_lines
    from optexp.support.figures import save_figure

    patterns = calibration_patterns(rig, slm)
    say(f"Calibrating, with {patterns.stops}.")
    with connected(connection, rig, slm) as bench, progress_bars() as bars:
        task = bars.add_task("")
        found = calibrate(
            bench,
            patterns,
            lambda stage, done, total: bars.update(task, description=stage, completed=done, total=total),
        )
    write_twin(stem.with_suffix(".yaml"), found, connection)
    report = "\n".join(report_lines(found))
    write_text(stem.with_suffix(".txt"), report + "\n")
    save_figure(report_figure(found), stem.with_suffix(".png"))
    say(f"{report}\n\nWrote {stem}.yaml, .txt and .png. Use it with `--config-dir {out} rig={NAME}`.")
