"""A tiled layer on its rig: the fitted holograms, and the camera's way back to the layer's output."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import keras
import numpy as np
from keras import ops

from optexp.layers.arguments import Within
from optexp.layers.exposure import Exposure
from optexp.layers.optical import Conv2DOptical
from optexp.layers.walking import copy_weights, optical_layers
from optexp.numerics.arrays import BATCH_FIRST, BATCH_LAST, Tensor, root, straight_through
from optexp.numerics.draws import Draws
from optexp.optics import camera
from optexp.optics.geometry import Size
from optexp.optics.holograms.correlator import TiledCorrelator
from optexp.optics.holograms.fitting import HologramFitter
from optexp.optics.holograms.panel import value_ranges
from optexp.optics.holograms.wanted import wanted_taps
from optexp.optics.layouts import TiledLayout
from optexp.support.errors import BadInput

PART_IMAGES = 128

OnProgress = Callable[[str, int, int], None]  # gets what is being done, the steps done, and the steps in all


@keras.saving.register_keras_serializable("optexp")
class HologramConv2D(Conv2DOptical):
    """What `fit_holograms` makes of a tiled `Conv2DOptical`. Training it tunes the holograms' pixels.

    It keeps `kernel` only to be fitted again. Its further weights:
        holograms: (hologram, part, row, column), with zero frequency first; amplitude and phase, as the panel has them.
        input_full_scales: each channel's amplitude at the input panel's top level.
        output_scales: each filter's output for a field of 1 at the camera, where the input panel's top level is 1.
        light_shares: the η of each hologram's fit.
    """

    def build(self, input_shape: tuple[Any, ...]) -> None:
        super().build(input_shape)
        self.input_spec = keras.InputSpec(shape=(None, *input_shape[1:]))
        layout, ranges = self.layout(), np.array(value_ranges(self.optics.slm))
        self.kernel.trainable = False
        if self.bias is not None and not self._bias_is_electronic:
            self.bias.trainable = False
        self.holograms = self.add_weight(
            name="holograms",
            shape=(layout.holograms, len(ranges), *layout.filter_grid),
            initializer="zeros",
            constraint=Within(*ranges.T[..., None, None]),
        )
        self.input_full_scales = self._add_state("input_full_scales", (layout.channels,))
        self.output_scales = self._add_state("output_scales", (layout.filters,))
        self.light_shares = self._add_state("light_shares", (layout.holograms,))

    @property
    def awaits_holograms(self) -> bool:
        return False

    @property
    def _bias_is_electronic(self) -> bool:
        return self.optics.reads_field and self.optics.bias == "additive"

    def layout(self, image_size: Size | None = None) -> TiledLayout:
        return cast(TiledLayout, super().layout(image_size))

    def correlator(self, image_size: Size | None = None) -> TiledCorrelator:  # type: ignore[override]
        return TiledCorrelator(self.layout(), *map(ops.convert_to_tensor, (self.holograms, self.input_full_scales)))

    def fit(self, inputs: Tensor, on_progress: OnProgress | None = None) -> None:
        """Fit the holograms to the kernel, on the nominal panel, for inputs like these."""
        layout, amplitudes = self.layout(), ops.convert_to_numpy(inputs)
        layout.require_buildable(input_is_signed=bool(amplitudes.min() < 0))
        bias = None if self.bias is None else self.bias.numpy()
        wanted = wanted_taps(layout, self.kernel.numpy(), bias, amplitudes)
        fitter, steps = HologramFitter(layout, wanted, self.seed), layout.holograms * self.optics.hologram.steps
        done = 0

        def on_step() -> None:
            nonlocal done
            done += 1
            if on_progress:
                on_progress(f"fitting {self.name}'s holograms", done, steps)

        fits = [fitter.fit(number, on_step) for number in range(layout.holograms)]
        scales = np.repeat([fitted.scale for fitted in fits], layout.filters_per_frame)[: layout.filters]
        self.holograms.assign(np.stack([fitted.hologram for fitted in fits]))
        self.light_shares.assign([fitted.light_share for fitted in fits])
        self.input_full_scales.assign(wanted.input_full_scales)
        self.output_scales.assign(1 / (scales * wanted.filter_gains))
        self.expose(inputs)

    def expose(self, inputs: Tensor) -> None:
        """Set the camera's exposure for the selected device, by inputs like these."""
        if self.camera_exposure is not None:
            self.camera_exposure.assign(ops.zeros_like(self.camera_exposure))
            exposure, (device, step) = Exposure(self.camera_exposure, learns=True), self.draws(training=False)
            for intensity in self._intensities(inputs, self._blocks(device, step), device):
                exposure.full_scale(intensity)
            exposure.remember()

    def shown_input(self, inputs: Tensor, learns: bool = False) -> Tensor:
        """The inputs, clipped and quantised as the input panel shows them."""
        frames = self.correlator().shown_channels(ops.transpose(inputs, BATCH_LAST))
        shares = sum(weight * channels for weight, channels in zip(self.layout().frame_weights, frames, strict=True))
        return ops.transpose(shares, BATCH_FIRST) * self.input_full_scales

    def camera_frames(self, inputs: Tensor) -> Tensor:
        """A perfect camera's intensity in each window, as (image, input frame, row, column, filter)."""
        device, step = self.draws(training=False)
        frames = self._intensities(inputs, self._blocks(device, step), device)
        return ops.moveaxis(ops.stack(frames), 4, 0)

    def dark_frame(self) -> Tensor:
        """The intensity in each window with only the reference tiles lit, as (row, column, filter)."""
        device = self.selected_device()
        return self._dark_intensity(self._steady_blocks(device), device)[..., 0]

    def output_of(self, frames: Tensor, dark_frame: Tensor) -> Tensor:
        """What the electronics make of measured intensities, given as `camera_frames` and `dark_frame` give them."""
        return self._electronics(ops.unstack(ops.moveaxis(frames, 0, 4)), dark_frame[..., None], self.bias)

    def _forward(self, inputs: Tensor, kernel: Tensor, bias: Tensor | None = None, *, training: bool) -> Tensor:
        optics, (device, step) = self.active_optics, self.draws(training)
        blocks, dark = self._blocks(device, step), None
        if optics.reads_field:
            dark = self._dark_intensity(self._steady_blocks(device) if optics.noise.flicker_rad else blocks, device)
        exposure, outputs = self._exposure(training and self.trainable), []
        for number, images in enumerate([inputs] if training else _in_parts(inputs)):
            frames = self._intensities(images, blocks, device)
            if exposure:
                draws = step["camera"][number]
                frames = [self._detected(frame, exposure, draws[plane]) for plane, frame in enumerate(frames)]
            outputs.append(self._electronics(frames, dark, bias))
        if exposure:
            exposure.remember()
        return ops.concatenate(outputs)

    def _detected(self, intensity: Tensor, exposure: Exposure, draws: Draws) -> Tensor:
        seen = ops.stop_gradient(intensity)
        measured = camera.measure_intensity(seen, exposure.full_scale(seen), self.active_optics.noise, draws)
        return straight_through(measured, intensity)

    def _electronics(self, frames: Sequence[Tensor], dark: Tensor, bias: Tensor | None) -> Tensor:
        """From each input frame's (row, column, filter, batch) intensity."""
        is_squared = self.optics.activation == "sru"
        weighted = zip(self.layout().frame_weights, frames, strict=True)
        signal = sum(weight * (intensity if is_squared else root(intensity)) for weight, intensity in weighted)
        if self.optics.reads_field:
            signal = signal - root(dark)
        output = ops.transpose(signal, BATCH_FIRST) * (
            ops.square(self.output_scales) if is_squared else self.output_scales
        )
        output = output + bias if self._bias_is_electronic else output
        return self._differenced(ops.relu(output) if self.optics.activation == "relu" else output, filter_axis=3)

    def _blocks(self, device: Draws, step: Draws) -> Sequence[Tensor]:
        return self.held_blocks or self.correlator().blocks(device, step)

    def _steady_blocks(self, device: Draws) -> list[Tensor]:
        """A dark frame is the mean of many exposures, so it has neither flicker nor the camera's noise."""
        optics = self.active_optics
        layout = replace(self.layout(), optics=optics.replace(noise=optics.noise.replace(flicker_rad=0.0)))
        return replace(self.correlator(), layout=layout).blocks(device, device)

    def _intensities(self, inputs: Tensor, blocks: Sequence[Tensor], device: Draws) -> list[Tensor]:
        correlator = self.correlator()
        frames = correlator.shown_channels(ops.transpose(inputs, BATCH_LAST))
        return [correlator.light(correlator.tiles(channels), blocks, device).intensity() for channels in frames]

    def _dark_intensity(self, blocks: Sequence[Tensor], device: Draws) -> Tensor:
        correlator = self.correlator()
        tiles = correlator.tiles(ops.zeros((*self.image_size, self.channels, 1)))
        return correlator.light(tiles, blocks, device).intensity()


def _in_parts(images: Tensor) -> list[Tensor]:
    """A large batch shares its holograms' responses, but its light takes less memory and time in parts."""
    starts = list(range(PART_IMAGES, images.shape[0] or 0, PART_IMAGES))
    return ops.split(images, starts) if starts else [images]


def fit_holograms(model: keras.Model, images: Tensor, on_progress: OnProgress | None = None) -> keras.Model:
    """A copy of a Sequential or Functional model, whose tiled layers run on their rig.

    `images` are a few hundred training images. They size each layer's input levels, references and exposure.
    """
    waiting = [layer for layer in optical_layers(model) if layer.awaits_holograms]
    if nested := [layer.name for layer in waiting if layer not in model.layers]:
        raise BadInput(f"{nested[0]} lies inside another layer: fit_holograms reaches only the model's own layers")
    if not waiting:
        return model
    twin = keras.models.clone_model(model)  # a layer that other models use too has no one input
    twin.set_weights(model.get_weights())
    taps = keras.Model(twin.inputs, [twin.get_layer(layer.name).input for layer in waiting])
    inputs = keras.tree.flatten(taps(keras.tree.flatten(images)))

    def clone(layer: keras.Layer) -> keras.Layer:
        return (HologramConv2D if layer in waiting else type(layer)).from_config(layer.get_config())

    fitted = keras.models.clone_model(model, clone_function=clone)
    for layer in model.layers:
        copy = fitted.get_layer(layer.name)
        if layer in waiting:
            copy_weights(layer, copy)
            copy.fit(inputs[waiting.index(layer)], on_progress)
        else:
            copy.set_weights(layer.get_weights())
    return fitted
