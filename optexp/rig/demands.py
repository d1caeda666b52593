"""What a design asks of the bench, in plain words."""

from optexp.experiment.schema import Stage
from optexp.optics.geometry import size_text
from optexp.rig.frames import PanelLayout
from optexp.runs.loaded import LoadedRun


def frames_per_image(stage: Stage) -> int:
    """In turn on one panel. A coherent sum shows a filter's channels at the same time."""
    filters = stage.layer.filters * stage.layer.filters_per_output
    return filters * (stage.channels if stage.layer.channel_sum == "intensity" else 1)


def extra_hardware(run: LoadedRun, stage: Stage) -> list[str]:
    layer, is_coherent = stage.layer, stage.layer.channel_sum == "coherent"
    needs = {
        f"a combiner, and an optical axis for each of the {stage.channels} channels, with stable phases between "
        "them, for the coherent sum": is_coherent and stage.channels > 1,
        f"a reference beam, to read the field ({layer.activation})": layer.reads_field,
        "a reference beam, set for each filter, for the additive bias": is_coherent and layer.bias == "additive",
        "an input modulator that shows signed values": run.input_is_signed[stage.name],
        "an attenuator, set for each filter": layer.bias == "attenuator",
        "an attenuator on the zero frequency, set for each filter": layer.bias == "dc",
        "a second panel, since amplitude and phase are both modulated": layer.slm.mode == "complex",
    }
    return [need for need, applies in needs.items() if applies]


def images_per_second(layouts: list[PanelLayout]) -> float | None:
    rates_hz = [layout.options.frame_rate_hz or layout.stage.layer.slm.frame_rate_hz for layout in layouts]
    durations_s = [
        frames_per_image(layout.stage) / rate for layout, rate in zip(layouts, rates_hz, strict=True) if rate
    ]
    return 1 / sum(durations_s) if len(durations_s) == len(layouts) else None


def in_words(layouts: list[PanelLayout], run: LoadedRun) -> list[str]:
    lines = []
    for layout in layouts:
        name = layout.stage.name
        lines.append(
            f"{name}: {frames_per_image(layout.stage)} frames per image; "
            f"each filter takes {size_text(layout.size)} pixels "
            f"of a {size_text(layout.resolution)} panel."
        )
        if pitch_um := layout.input_pitch_um:
            lines.append(f"{name}: the input's pixels must be {pitch_um[0]:.4g} µm wide and {pitch_um[1]:.4g} µm high.")
        needs = extra_hardware(run, layout.stage) or ["only one panel and a camera"]
        lines += [f"{name} needs {need}." for need in needs]
    frames, rate = sum(frames_per_image(layout.stage) for layout in layouts), images_per_second(layouts)
    speed = f"{rate:.3g} images per second at the panel's rate" if rate else "--frame-rate-hz gives images per second"
    return [*lines, f"In all, {frames} frames per image: {speed}."]
