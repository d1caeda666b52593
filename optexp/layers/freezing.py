"""An inference copy of a model, whose filter spectra are computed once."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from itertools import takewhile
from typing import Any

import keras

from optexp.layers.optical import Conv2DOptical
from optexp.layers.walking import optical_layers
from optexp.numerics.arrays import Tensor

LEAST_PART_IMAGES = 32


@keras.saving.register_keras_serializable("optexp")
class FrozenConv2DOptical(Conv2DOptical):
    """A trained layer that holds its filter spectra, for one input size and one device."""


@keras.saving.register_keras_serializable("optexp")
class FrozenSequential(keras.Sequential):
    """Takes a large batch through the optical layers in parts, so that their arrays stay in a CPU's cache."""

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None, **kwargs: Any) -> Tensor:
        if not self._gains_from_parts(inputs):
            return super().call(inputs, training=training, mask=mask, **kwargs)
        return _through(self.layers[len(_front(self)) :], self._front_in_parts(inputs), training)

    def _gains_from_parts(self, inputs: Any) -> bool:
        if keras.backend.backend() != "tensorflow":
            return False
        import tensorflow as tf

        # Keras's own path converts or refuses any other input.
        is_plain = tf.is_tensor(inputs) and inputs.dtype == tf.float32 and inputs.shape[1:] == self.input_shape[1:]
        is_large = is_plain and (inputs.shape[0] is None or inputs.shape[0] > self._part_images())
        return is_large and not tf.config.get_visible_devices("GPU")

    def _part_images(self) -> int:
        """With fewer images than filters, reading the spectra for each part would cost more than it saves."""
        return max(LEAST_PART_IMAGES, *(getattr(layer, "filters", 0) for layer in _front(self)))

    @cached_property
    def _front_in_parts(self) -> Callable[[Tensor], Tensor]:
        import tensorflow as tf

        front, size = _front(self), self._part_images()

        @tf.function(input_signature=[tf.TensorSpec((None, *self.input_shape[1:]))], autograph=False)
        def in_parts(images: Tensor) -> Tensor:
            count = tf.shape(images)[0]
            filled = tf.pad(images, [(0, -count % size), (0, 0), (0, 0), (0, 0)])  # parts of one size run faster
            parts = tf.reshape(filled, (-1, size, *images.shape[1:]))
            outputs = tf.map_fn(partial(_through, front), parts, parallel_iterations=2)
            return tf.reshape(outputs, (-1, *outputs.shape[2:]))[:count]

        return in_parts


def _through(layers: list[keras.Layer], values: Tensor, training: bool | None = None) -> Tensor:
    return reduce(lambda values, layer: layer(values, training=training), layers, values)


def _front(model: keras.Sequential) -> list[keras.Layer]:
    return list(takewhile(_ignores_the_batch, model.layers))


def _ignores_the_batch(layer: keras.Layer) -> bool:
    """Whether an image gives the same output in any batch. Noise is drawn for a whole batch at once."""
    if isinstance(layer, Conv2DOptical):
        return not layer.optics.noise.changed()
    return isinstance(layer, keras.layers.MaxPooling2D | keras.layers.AveragePooling2D)


def freeze(model: keras.Model) -> keras.Model:
    """An inference copy of a Sequential or Functional model, whose filter spectra are computed once."""
    frozen = keras.models.clone_model(model, clone_function=_frozen_twin, recursive=True)
    frozen.set_weights(model.get_weights())
    for source, twin in zip(optical_layers(model), optical_layers(frozen), strict=True):
        twin.seed = source.seed  # a custom layer's clone has drawn its own
        twin.device_and_passes.state.assign(source.device_and_passes.state.value)
        if _has_fixed_spectra(source):
            device = source.selected_device()
            twin.hold(source.correlator().blocks(device, device))
    if _can_run_in_parts(frozen):
        frozen = FrozenSequential([keras.Input(batch_shape=frozen.input_shape), *frozen.layers], name=frozen.name)
    frozen.trainable = False
    return frozen


def _can_run_in_parts(model: keras.Model) -> bool:
    layers = optical_layers(model)
    if not (layers and isinstance(model, keras.Sequential)):
        return False
    return layers[-1] in _front(model) and all(model.input_shape[1:])


def _frozen_twin(layer: keras.Layer) -> keras.Layer:
    is_plain_class = type(layer) is Conv2DOptical
    kind = FrozenConv2DOptical if is_plain_class and _has_fixed_spectra(layer) else type(layer)
    return kind.from_config(layer.get_config())


def _has_fixed_spectra(layer: Conv2DOptical) -> bool:
    """A plain correlation has no spectra, and flickering ones differ from pass to pass."""
    return not (layer.active_optics.is_plain_correlation or layer.optics.noise.flicker_rad)
