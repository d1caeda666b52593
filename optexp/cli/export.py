"""`optexp export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from optexp.cli.common import DataPath, RunName, find_run
from optexp.support.console import say


def export(
    run: RunName,
    out: Annotated[Path, Option(help="A new or empty folder.", show_default=False)],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export in that folder.")] = False,
    image_format: Annotated[Literal["png", "bmp"], Option("--format")] = "png",
    resolution: Annotated[
        tuple[int, int] | None,
        Option(metavar="WIDTH HEIGHT", help="The panel's pixels, if the run names none."),
    ] = None,
    centre: Annotated[
        tuple[int, int] | None,
        Option("--centre", "--center", metavar="X Y", help="The panel pixel on the optical axis."),
    ] = None,
    bits: Annotated[int | None, Option(help="For layers trained without a bit depth.", show_default="8")] = None,
    flip: Annotated[Literal["none", "horizontal", "vertical", "both"], Option(help="Mirror the filter.")] = "none",
    phase_sign: Annotated[int, Option(help="-1 if the panel's phase runs against the model's.")] = 1,
    carrier: Annotated[
        tuple[float, float] | None, Option(metavar="X Y", help="A grating, in cycles per panel pixel.")
    ] = None,
    flatness: Annotated[Path | None, Option(help="The vendor's correction bitmap, added to each phase.")] = None,
    flatness_2pi: Annotated[float | None, Option(help="The bitmap's grey level for 2π.")] = None,
    wavelength_nm: float | None = None,
    focal_length_mm: float | None = None,
    pitch_um: Annotated[float | None, Option(help="The panel's pitch, in place of the run's.")] = None,
    frame_rate_hz: Annotated[float | None, Option(help="The panel's rate, in place of the run's.")] = None,
    data_path: DataPath = None,
) -> None:
    """Write the frames for a real SLM, with a manifest and images to align the bench by."""
    from optexp.rig.export_options import ExportOptions, require_free

    given = locals()
    options = ExportOptions.checked({name: given[name] for name in ExportOptions.model_fields})
    require_free(out, overwrite)
    store, found = find_run(run)
    from optexp.rig.export import export_run
    from optexp.runs.loaded import LoadedRun

    say(export_run(LoadedRun.of(store.files(found), data_path), found.id, options, out))
