"""A drawing of the rig, unfolded along its axis."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from optexp.optics.geometry import size_text
from optexp.optics.settings import SLM, Rig
from optexp.rig.demands import Demands, mm_text
from optexp.support.figures import new_figure, save_figure

LIGHT, GLASS, DEVICE = "#2ca02c", "#9ecae1", "#555555"
HALF_HEIGHT = 1.0
LASER_LEAD = 0.16  # of the bench's length


def draw_bench(rig: Rig, panels: list[SLM], demands: Mapping[str, Demands], path: Path) -> None:
    """Distances along the axis are to scale, and heights are not."""
    distances_mm = [rig.f1_mm, rig.f1_mm, rig.f2_mm, rig.f2_mm]
    places_mm = list(accumulate(distances_mm, initial=0.0))
    at_input, at_lens1, at_filter, at_lens2, at_camera = places_mm
    at_laser = -LASER_LEAD * at_camera
    figure = new_figure(12, 4.4 + 0.18 * len(demands))
    axes = figure.subplots()
    axes.set(xlim=(1.5 * at_laser, 1.1 * at_camera), ylim=(-2.5 - 0.22 * len(demands), 2.3))
    axes.axis("off")
    axes.set_title("The bench, unfolded. Distances along the axis are to scale; heights are not.", fontsize=11)
    _draw_light(axes, at_laser, places_mm, rig.f2_mm / rig.f1_mm)
    for start_mm, end_mm in pairwise(places_mm):
        axes.annotate("", (start_mm, -1.35), (end_mm, -1.35), arrowprops={"arrowstyle": "<->"})
        axes.text((start_mm + end_mm) / 2, -1.42, f"{end_mm - start_mm:g} mm", ha="center", va="top")
    for at_mm, focal_length_mm in ((at_lens1, rig.f1_mm), (at_lens2, rig.f2_mm)):
        axes.add_patch(Ellipse((at_mm, 0), 0.016 * at_camera, 2 * HALF_HEIGHT, facecolor=GLASS, edgecolor=DEVICE))
        axes.text(at_mm, 1.1, f"lens\nf = {focal_length_mm:g} mm", ha="center", va="bottom")
    linewidth_nm = min(each.linewidth_nm or 0.0 for each in demands.values())
    laser = f"laser, collimated\n{rig.wavelength_nm:g} nm\nlinewidth < {linewidth_nm:.2g} nm"
    axes.text(at_laser, 0.55, laser, ha="center", va="bottom")
    filter_panels = dict.fromkeys(_device_text(slm.resolution_px or (), slm.pitch_um) for slm in panels)
    devices = [
        (at_input, "input panel\n" + _device_text(rig.input.resolution_px, rig.input.pitch_um), "field_stop_mm"),
        (at_filter, "\n".join(["filter panel", *filter_panels]), "aperture_mm"),
        (at_camera, "camera\n" + _device_text(rig.camera.resolution_px, rig.camera.pitch_um), "output_mm"),
    ]
    for at_mm, label, size in devices:
        axes.plot([at_mm, at_mm], [-HALF_HEIGHT, HALF_HEIGHT], color=DEVICE, linewidth=4)
        axes.text(at_mm, 1.6, label, ha="center", va="bottom", fontweight="bold")
        sizes = [f"{name}: {mm_text(getattr(each, size))}" for name, each in demands.items()]
        title = size.removesuffix("_mm").replace("_", " ")
        axes.text(at_mm, -1.9, "\n".join([title, *sizes]), ha="center", va="top")
    for at_mm in (at_input + 0.01 * at_camera, at_filter - 0.01 * at_camera):
        axes.vlines([at_mm, at_mm], [-HALF_HEIGHT, 0.5], [-0.5, HALF_HEIGHT], color="black", linewidth=3)
    save_figure(figure, path)


def _draw_light(axes: Axes, at_laser: float, places_mm: list[float], magnification: float) -> None:
    """The undiffracted beam: it is focused on the filter panel, and reaches the camera upside down."""
    at_input, at_lens1, at_filter, at_lens2, at_camera = places_mm
    before, after = 0.45, min(0.45 * magnification, 0.9 * HALF_HEIGHT)
    path_mm = [at_laser, at_input, at_lens1, at_filter, at_lens2, at_camera]
    edge = [before, before, before, 0, after, after]
    axes.fill_between(path_mm, [-height for height in edge], edge, color=LIGHT, alpha=0.25, linewidth=0)
    axes.plot([at_laser, at_camera], [0, 0], color=DEVICE, linewidth=0.6, linestyle="-.")


def _device_text(resolution_px: tuple[int, ...], pitch_um: float | None) -> str:
    return f"{size_text(resolution_px)}, {pitch_um:g} µm"
