"""What `optexp export` prints, and saves as bench.txt."""

from collections.abc import Mapping

from optexp.experiment.workload import workload_of
from optexp.optics.geometry import size_text
from optexp.rig.added_phase import AddedPhase
from optexp.rig.demands import Demands, mm_text
from optexp.rig.depths import frame_bits
from optexp.rig.replays import Replays, has_noise
from optexp.runs.loaded import LoadedRun
from optexp.support.text import counted


def bench_notes(run: LoadedRun, added: Mapping[str, AddedPhase], demands: Mapping[str, Demands]) -> list[str]:
    """Each layer's frames and demands, and the rate of them all."""
    lines = []
    for name, layer in run.config.layers.items():
        if not layer.is_optical:
            lines.append(f"{name} is electronic.")
            continue
        lines += [f"{name}: {line}" for line in _layer_notes(added[name], demands[name])]
        needs = added[name].window.stage.layout.extra_hardware(run.input_is_signed[name])
        lines += [f"{name} needs {need}." for need in needs or ["only one panel and a camera"]]
    if linewidths_nm := [each.linewidth_nm for each in demands.values() if each.linewidth_nm]:
        lines.append(f"The laser's linewidth must be under {min(linewidths_nm):.2g} nm.")
    else:
        lines.append("--wavelength-nm and --focal-length-mm give the input's size and the laser's linewidth.")
    work = workload_of(run.config, run.dataset.preprocessing)
    rate = work.images_per_second
    speed = f"{rate:.3g} images per second" if rate else "--frame-rate-hz gives images per second"
    return [*lines, f"In all, {counted(work.frames_per_image, 'frame')} per image: {speed}."]


def accuracy_notes(trained: LoadedRun, run: LoadedRun, replays: Replays) -> list[str]:
    """Each accuracy, with what it is the accuracy of."""
    lines = []
    if quantised := [stage.name for stage in trained.optical_stages if stage.layer.slm.is_continuous]:
        depths = " and ".join(dict.fromkeys(str(run.config.layers[name].slm.bits) for name in quantised))
        before = trained.classifier().accuracy(trained.dataset.validation)
        lines.append(f"The run was quantised to {depths} bits. As it is stored, it scores {before:.4f}.")
    bench = "on one device" if run.config.is_noisy else "on the modelled bench"
    lines.append(f"Validation accuracy of these frames, with square pixels, {bench}: {replays.val_accuracy:.4f}.")
    if has_noise(run):
        lines.append(f"Without the bench's noise, as the manual replays them: {replays.flawless_accuracy:.4f}.")
    if replays.point_accuracy is not None:
        lines.append(f"With point samples, as in the manual's plain replay: {replays.point_accuracy:.4f}.")
    return lines


def _layer_notes(added: AddedPhase, demands: Demands) -> list[str]:
    window = added.window
    lines = [
        f"{counted(window.stage.layout.frames_per_image, 'frame')} per image; the filter takes "
        f"{size_text(window.size_px)} pixels of a {size_text(window.resolution_px)} panel, "
        f"in {frame_bits(window.slm)}-bit codes."
    ]
    if demands.aperture_mm:
        lines.append(f"put an aperture of {mm_text(demands.aperture_mm)} round the filter.")
    if demands.input_pitch_um and demands.field_stop_mm:
        width_um, height_um = demands.input_pitch_um
        lines.append(
            f"the input's samples are {width_um:.4g} µm wide and {height_um:.4g} µm high, so the input and the field "
            f"stop round it take {mm_text(demands.field_stop_mm)}."
        )
    if window.stage.layer.is_tiled and window.stage.layer.reads_field:
        lines.append("take a dark frame for each hologram, with only the reference tiles lit, as the mean of many.")
    if any(added.carrier):
        down, across = added.camera_shift
        lines.append(f"the carrier moves the output by {across:.4g} samples across and {down:.4g} down: follow it.")
    return lines
