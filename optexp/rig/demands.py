"""What a design asks of the bench, in plain words."""

from optexp.optics.geometry import size_text
from optexp.rig.frames import PanelLayout
from optexp.runs.loaded import LoadedRun


def images_per_second(layouts: list[PanelLayout]) -> float | None:
    rates_hz = [layout.options.frame_rate_hz or layout.stage.layer.slm.frame_rate_hz for layout in layouts]
    durations_s = [
        layout.stage.layout.frames_per_image / rate for layout, rate in zip(layouts, rates_hz, strict=True) if rate
    ]
    return 1 / sum(durations_s) if len(durations_s) == len(layouts) else None


def in_words(layouts: list[PanelLayout], run: LoadedRun) -> list[str]:
    lines = []
    for layout in layouts:
        name = layout.stage.name
        lines.append(
            f"{name}: {layout.stage.layout.frames_per_image} frames per image; "
            f"each filter takes {size_text(layout.size)} pixels "
            f"of a {size_text(layout.resolution)} panel."
        )
        if pitch_um := layout.input_pitch_um:
            lines.append(f"{name}: the input's pixels must be {pitch_um[0]:.4g} µm wide and {pitch_um[1]:.4g} µm high.")
        needs = layout.stage.layout.extra_hardware(run.input_is_signed[name]) or ["only one panel and a camera"]
        lines += [f"{name} needs {need}." for need in needs]
    frames, rate = sum(layout.stage.layout.frames_per_image for layout in layouts), images_per_second(layouts)
    speed = f"{rate:.3g} images per second at the panel's rate" if rate else "--frame-rate-hz gives images per second"
    return [*lines, f"In all, {frames} frames per image: {speed}."]
