"""Whole Keras models with optical layers: loading, copying weights, freezing."""

from pathlib import Path
from typing import Any

import keras
from keras import ops

from optexp.layers import Conv2DOptical
from optexp.optics.arrays import Tensor
from optexp.optics.draws import Draws
from optexp.validation import BadInput


@keras.saving.register_keras_serializable("optexp")
class FrozenConv2DOptical(Conv2DOptical):
    """A trained layer that keeps its filter spectra, for one input size and one device."""

    def build(self, input_shape: tuple[Any, ...]) -> None:
        super().build(input_shape)
        _, height, width, channels = input_shape
        self.input_spec = keras.InputSpec(shape=(None, height, width, channels))
        rows, columns = self.geometry()
        shape = (rows.half, columns.grid, 2 * self.filters * self.optics.filters_per_output, 2 * channels)
        parts = 1 if self.active_optics.is_hermitian else 2
        self.spectra = [self._add_state(f"spectra_{part}", shape) for part in range(parts)]

    def blocks(self, image_size: tuple[int, int], device: Draws, step: Draws) -> list[Tensor]:
        return [ops.convert_to_tensor(stored) for stored in self.spectra]

    def select_device(self, number: int) -> None:
        if self.active_optics.noise.disturbs_filter:
            raise BadInput("a frozen layer holds one device's filters: select the device, then freeze")
        super().select_device(number)


# Activations for digital layers. They are here so that `load_model` finds them registered.
@keras.saving.register_keras_serializable("optexp")
def sru(values: Tensor) -> Tensor:
    return ops.square(values)


@keras.saving.register_keras_serializable("optexp")
def magnitude(values: Tensor) -> Tensor:
    return ops.abs(values)


def load_model(path: str | Path) -> keras.Model:
    """Keras's loader in safe mode, with optexp's layers registered."""
    return keras.saving.load_model(path, safe_mode=True)


def optical_layers(model: keras.Model) -> list[Conv2DOptical]:
    return [layer for layer in _leaves(model) if isinstance(layer, Conv2DOptical)]


def copy_weights(source: keras.Layer, target: keras.Layer) -> None:
    """By name, since hardware settings change which state a layer has."""
    stored = {weight.name: weight for weight in source.weights}
    for weight in target.weights:
        if weight.name in stored:
            weight.assign(stored[weight.name].value)


def freeze(model: keras.Model) -> keras.Model:
    """An inference copy of a Sequential or Functional model, whose filter spectra are computed once."""
    frozen = keras.models.clone_model(model, clone_function=_frozen_twin, recursive=True)
    for source, twin in zip(_leaves(model), _leaves(frozen), strict=True):
        if not isinstance(source, Conv2DOptical):
            twin.set_weights(source.get_weights())
            continue
        copy_weights(source, twin)
        if isinstance(twin, FrozenConv2DOptical):
            device = source.selected_device()
            for stored, block in zip(twin.spectra, source.blocks(twin.image_size, device, device), strict=True):
                stored.assign(block)
        twin.device_and_passes.state.assign(source.device_and_passes.state.value)
    frozen.trainable = False
    return frozen


def _frozen_twin(layer: keras.Layer) -> keras.Layer:
    # A plain correlation has no spectra, and flickering ones differ from pass to pass.
    has_fixed_spectra = isinstance(layer, Conv2DOptical) and not (
        layer.active_optics.is_plain_correlation or layer.optics.noise.flicker_rad
    )
    return (FrozenConv2DOptical if has_fixed_spectra else type(layer)).from_config(layer.get_config())


def _leaves(layer: keras.Layer) -> list[keras.Layer]:
    if not isinstance(layer, keras.Model):
        return [] if isinstance(layer, keras.layers.InputLayer) else [layer]
    return [leaf for child in layer.layers for leaf in _leaves(child)]
