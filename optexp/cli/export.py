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
    image_format: Annotated[
        Literal["png", "bmp", "csv"], Option("--format", help="Of the filter frames. csv is Santec's layout.")
    ] = "png",
    resolution: Annotated[
        tuple[int, int] | None,
        Option(metavar="WIDTH HEIGHT", help="The panel's pixels, in place of the run's."),
    ] = None,
    centre: Annotated[
        tuple[int, int] | None,
        Option("--centre", "--center", metavar="X Y", help="The panel pixel on the optical axis."),
    ] = None,
    bits: Annotated[int | None, Option(help="For layers trained without a bit depth.", show_default="8")] = None,
    frame_bits: Annotated[
        int | None, Option(help="The depth of the codes that the panel takes, in place of the run's.")
    ] = None,
    flip: Annotated[Literal["none", "horizontal", "vertical", "both"], Option(help="Mirror the filter.")] = "none",
    phase_sign: Annotated[int, Option(help="-1 if the panel's phase runs against the model's.")] = 1,
    carrier: Annotated[
        tuple[float, float] | None,
        Option(metavar="X Y", help="A grating that clears the zero order, in cycles per pixel."),
    ] = None,
    flatness: Annotated[Path | None, Option(help="The vendor's correction, as a grey bitmap or a CSV.")] = None,
    flatness_2pi: Annotated[float | None, Option(help="That map's own grey level for 2π.")] = None,
    wavelength_nm: Annotated[float | None, Option(help="The laser's, for a run without a rig.")] = None,
    focal_length_mm: Annotated[float | None, Option(help="The first lens's, likewise.")] = None,
    input_panel_mm: Annotated[
        tuple[float, float] | None,
        Option(metavar="WIDTH HEIGHT", help="The input panel's size, likewise.", show_default="the filter panel's"),
    ] = None,
    pitch_um: Annotated[float | None, Option(help="The panel's pitch, in place of the run's.")] = None,
    frame_rate_hz: Annotated[float | None, Option(help="The panel's rate, in place of the run's.")] = None,
    data_path: DataPath = None,
) -> None:
    """Write the frames for a real bench, with a manifest and images to align the bench by."""
    from optexp.rig.export_options import ExportOptions, require_free

    options = ExportOptions.checked(
        {
            "image_format": image_format,
            "resolution": resolution,
            "centre": centre,
            "bits": bits,
            "frame_bits": frame_bits,
            "flip": flip,
            "phase_sign": phase_sign,
            "carrier": carrier,
            "flatness": flatness,
            "flatness_2pi": flatness_2pi,
            "wavelength_nm": wavelength_nm,
            "focal_length_mm": focal_length_mm,
            "input_panel_mm": input_panel_mm,
            "pitch_um": pitch_um,
            "frame_rate_hz": frame_rate_hz,
        }
    )
    require_free(out, overwrite)
    store, found = find_run(run)
    from optexp.rig.export import export_run
    from optexp.runs.loaded import LoadedRun

    say(export_run(LoadedRun.of(store.files(found), data_path), found.id, options, out))
