"""The exported network as optexp simulates it: on one device, on a flawless bench, and with point samples."""

from dataclasses import dataclass
from typing import Self

import keras
import numpy as np

from optexp.experiment.evaluation import is_norm, take_statistics
from optexp.experiment.network import build_network
from optexp.experiment.settings import Layer
from optexp.optics.settings import SLM, Noise
from optexp.rig.frames import ERRORS_OF_THE_CODES, WrittenFilter
from optexp.runs.loaded import LoadedRun


@dataclass(frozen=True)
class Replays:
    """All three have the same filters and exposures. The first two have the same normalisation statistics too."""

    on_device: LoadedRun
    flawless: LoadedRun
    point: LoadedRun | None
    val_accuracy: float
    flawless_accuracy: float
    point_accuracy: float | None

    @classmethod
    def of(cls, trained: LoadedRun, run: LoadedRun, written: dict[str, WrittenFilter], with_point: bool) -> Self:
        """`run` is the trained network on real panels, and `written` has its frames."""
        decoded = {name: each for name, each in written.items() if each.response is not None}
        on_device = run
        if decoded:
            layers = {name: _showing_any_filter(run.config.layers[name]) for name in decoded}
            on_device = rebuilt(run, layers, {name: each.response_on_device for name, each in decoded.items()})
            take_statistics(on_device.model, on_device.config, run.dataset)
        accuracy = _accuracy(on_device)  # which leaves that device's statistics in the model
        responses = {name: each.response for name, each in decoded.items()}
        flawless = without_noise(on_device, responses) if has_noise(run) else on_device
        point = _with_point_samples(flawless, trained) if with_point else None
        flawless_accuracy = _accuracy(flawless) if has_noise(run) else accuracy
        return cls(on_device, flawless, point, accuracy, flawless_accuracy, _accuracy(point) if point else None)


def norms(run: LoadedRun) -> list[keras.Layer]:
    """The network's batch normalisations."""
    return list(filter(is_norm, run.model.layers))


def _accuracy(run: LoadedRun) -> float:
    return run.classifier().accuracy(run.dataset.validation)


def has_noise(run: LoadedRun) -> bool:
    """Whether any layer has errors, or a camera that clips and rounds."""
    return any(stage.layer.noise.changed() for stage in run.optical_stages)


def without_noise(run: LoadedRun, responses: dict[str, np.ndarray | None] | None = None) -> LoadedRun:
    """On a flawless bench."""
    layers = {stage.name: stage.layer.replace(noise=Noise()) for stage in run.optical_stages}
    return rebuilt(run, layers, responses or {})


def _showing_any_filter(layer: Layer) -> Layer:
    """On an ideal panel, with a weight for every pixel."""
    slm, noise = layer.slm, layer.noise.replace(**dict.fromkeys(ERRORS_OF_THE_CODES, 0.0))
    ideal = SLM(macro_pixel=slm.macro_pixel, pitch_um=slm.pitch_um, input_bits=slm.input_bits)
    if not layer.is_tiled:
        return layer.replace(slm=ideal, noise=noise, weight_domain="fourier", gain="auto")
    # A panel without a phase response has a tiling of its own, which must stay.
    return layer.replace(slm=ideal if slm.has_phase_response else ideal.replace(mode="real"), noise=noise)


def _with_point_samples(flawless: LoadedRun, trained: LoadedRun) -> LoadedRun:
    layers = {stage.name: stage.layer.replace(pixels="point") for stage in flawless.optical_stages}
    point = rebuilt(flawless, layers, {})
    if has_noise(trained) or any(stage.layer.pixels == "square" for stage in trained.optical_stages):
        take_statistics(point.model, point.config, point.dataset)
    else:  # the run's own are those of point samples
        for norm in norms(point):
            norm.set_weights(trained.model.get_layer(norm.name).get_weights())
    return point


def rebuilt(run: LoadedRun, layers: dict[str, Layer], responses: dict[str, np.ndarray | None]) -> LoadedRun:
    """With other layers, but nothing set up anew: holograms, exposures and statistics stay as they are exported."""
    config = run.config.replace(**layers)
    tiled = [name for name, layer in config.layers.items() if layer.is_tiled]
    model = build_network(config, run.dataset.preprocessing, fitted=tiled)
    for layer in model.layers:
        values = {weight.name: weight.value for weight in run.model.get_layer(layer.name).weights}
        if (response := responses.get(layer.name)) is not None:
            values |= _as_weights(response, config.layers[layer.name])
        for weight in layer.weights:
            weight.assign(values[weight.name])
    return LoadedRun(config, run.dataset, model)


def _as_weights(response: np.ndarray, layer: Layer) -> dict[str, np.ndarray]:
    if not layer.is_tiled:
        return {"kernel": np.stack([response.real, response.imag])}
    planes = np.moveaxis(response[..., 0], 2, 0)
    parts = [np.abs(planes), np.angle(planes)] if layer.slm.has_phase_response else [planes.real]
    return {"holograms": np.stack(parts, axis=1)}
