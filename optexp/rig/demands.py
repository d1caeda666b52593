"""What a layer asks of the bench: the sizes of its input, its stops and its output, and the laser's linewidth."""

import math
from typing import NamedTuple

from optexp.rig.filter_window import FilterWindow
from optexp.support.errors import BadInput

PERIODS_PER_LINEWIDTH = 5  # so that the farthest lag, P/2, is smeared by a tenth of a sample

Pair = tuple[float, ...]


class Demands(NamedTuple):
    """Pairs are (width, height). A figure is None where the pitch or the lenses that it needs are unknown."""

    aperture_mm: Pair | None = None
    input_pitch_um: Pair | None = None
    field_stop_mm: Pair | None = None
    linewidth_nm: float | None = None
    output_mm: Pair | None = None


def demands_of(window: FilterWindow) -> Demands:
    """Refuses lenses that ask for an input larger than its panel."""
    layout, options, pitch_um = window.stage.layout, window.options, window.slm.pitch_um
    rig = layout.rig
    wavelength_nm, f1_mm = (rig.wavelength_nm, rig.f1_mm) if rig else (options.wavelength_nm, options.focal_length_mm)
    if not pitch_um:
        if wavelength_nm:
            raise BadInput("its panel has no pitch: give --pitch-um")
        return Demands()
    aperture_mm = tuple(side * pitch_um / 1e3 for side in window.size_px)
    if not (wavelength_nm and f1_mm):
        return Demands(aperture_mm)
    filter_pixel_um = pitch_um * window.slm.macro_pixel
    input_pitch_um = tuple(wavelength_nm * f1_mm / (period * filter_pixel_um) for period in layout.period_px[::-1])
    if rig:  # its true P may differ from the one that its figures give, but its panel's pitch does not
        input_pitch_um = (rig.input.sample_um, rig.input.sample_um)
    sides = zip(layout.input_samples[::-1], input_pitch_um, strict=True)
    field_stop_mm = tuple(samples * sample_um / 1e3 for samples, sample_um in sides)
    linewidth_nm = wavelength_nm / (PERIODS_PER_LINEWIDTH * max(layout.period_px))
    if not rig:  # a rig's layout has been checked against its own devices
        _require_input_fits(window, field_stop_mm, pitch_um, f1_mm)
        return Demands(aperture_mm, input_pitch_um, field_stop_mm, linewidth_nm)
    camera_sample_mm = rig.camera_sample_px * rig.camera.pitch_um / 1e3
    output_mm = tuple(samples * camera_sample_mm for samples in layout.camera_samples[::-1])
    return Demands(aperture_mm, input_pitch_um, field_stop_mm, linewidth_nm, output_mm)


def mm_text(size_mm: Pair) -> str:
    """As in 7.78×7.78 mm."""
    return f"{size_mm[0]:.3g}×{size_mm[1]:.3g} mm"


def _require_input_fits(window: FilterWindow, input_mm: Pair, pitch_um: float, f1_mm: float) -> None:
    given_mm = window.options.input_panel_mm
    panel_mm = given_mm or tuple(side * pitch_um / 1e3 for side in window.resolution_px)
    excess = max(side / room for side, room in zip(input_mm, panel_mm, strict=True))
    if excess <= 1 + 1e-9:
        return
    fixes = [f"give --focal-length-mm {math.floor(10 * f1_mm / excess) / 10:g} or less"]
    macro_pixel = math.ceil(window.slm.macro_pixel * excess)
    grid = window.stage.layout.filter_grid[::-1]
    if all(side * macro_pixel <= room for side, room in zip(grid, window.resolution_px, strict=True)):
        fixes.append(f"set slm.macro_pixel={macro_pixel} with `optexp evaluate` and export that run")
    whose = "" if given_mm else " (taken to be like the filter's; --input-panel-mm gives another size)"
    raise BadInput(
        f"these lenses ask for an input of {mm_text(input_mm)}, but the input panel has {mm_text(panel_mm)}{whose}: "
        + ", or ".join(fixes)
    )
