"""A network and its hardware in words, as a run prints them before it starts."""

import math

from optexp.data.dataset import Dataset
from optexp.experiment.checks import signed_inputs
from optexp.experiment.schema import Config, Stage, as_text
from optexp.experiment.workload import workload_of
from optexp.optics.geometry import size_text

ALWAYS_SHOWN = {"type", "filters", "kernel_size", "grid", "slm", "noise", "bias", "activation", "hologram"}


def describe(config: Config, dataset: Dataset) -> list[str]:
    """A line for each layer, then the light's share of the work, then any further hardware."""
    stages = config.stages(dataset.preprocessing.image_shape)
    lines = [describe_layer(stage) for stage in stages]
    optical = [stage for stage in stages if stage.layer.is_optical]
    if not optical:
        return [*lines, "Nothing is optical."]
    work, is_signed = workload_of(config, dataset.preprocessing), signed_inputs(config, dataset)
    rate = f", {work.images_per_second:.3g} images per second" if work.images_per_second else ""
    lines.append(
        f"Optical: {work.optical_share:.1%} of the multiplications, {work.optical_weights:,} weights beside "
        f"{work.electronic_weights:,} electronic ones; {work.frames_per_image:,} frames per image{rate}."
    )
    needs = [
        f"{stage.name} needs {need}."
        for stage in optical
        for need in stage.layout.extra_hardware(is_signed[stage.name])
    ]
    return lines + (needs or ["It needs only one filter panel and one camera."])


def describe_layer(stage: Stage) -> str:
    """Its shape, and each setting that is not the default."""
    layer = stage.layer
    parts = [f"{layer.type}, {stage.channels}→{layer.filters} {size_text(layer.kernel_size)}"]
    if layer.is_optical:
        parts += [stage.layout.summary(), _panel(stage), _noise(stage)]
    parts += [f"{key}={as_text(value)}" for key, value in layer.changed().items() if key not in ALWAYS_SHOWN]
    parts += [f"hologram.{key}={value:g}" for key, value in layer.hologram.changed().items()]
    return f"{stage.name}: " + ", ".join([*parts, f"bias {layer.bias}", f"activation {layer.activation}"])


def _panel(stage: Stage) -> str:
    slm = stage.layer.slm
    words = ["slm", slm.mode, *(f"{key}={as_text(value)}" for key, value in slm.changed().items() if key != "mode")]
    if slm.lut:
        levels = slm.measured_levels()
        stroke = f"{levels.stroke_rad:.2f} rad = {levels.stroke_rad / math.pi:.2f}π"
        words.append(f"(stroke {stroke}, {len(levels.grey)} levels)")
    return " ".join(words)


def _noise(stage: Stage) -> str:
    inactive = stage.layer.noise_without_effect(stage.channels)
    sources = [
        f"{key}={value:g} (inactive)" if key in inactive else f"{key}={value:g}"
        for key, value in stage.layer.noise.changed().items()
    ]
    return f"noise {' '.join(sources) or 'none'}"
