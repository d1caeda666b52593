"""Conv2DOptical: weights, state and serialisation around the physics in `optics`."""

import random
from collections.abc import Iterable
from typing import Any, Literal

import keras
import numpy as np
from keras import ops

from optexp.layers import arguments
from optexp.layers.exposure import STATE_SHAPE, Exposure
from optexp.numerics.arrays import BATCH_FIRST, BATCH_LAST, Complex, Tensor
from optexp.numerics.draws import Draws
from optexp.optics import propagation
from optexp.optics.correlators import Correlator, correlator_of
from optexp.optics.filters import Filter
from optexp.optics.geometry import Size
from optexp.optics.input_panel import show_input
from optexp.optics.layouts import Layout, layout_of
from optexp.optics.readout import read_out
from optexp.optics.settings import SLM, Convolution, Noise, Optics
from optexp.support.errors import BadInput

PASSES_PER_DEVICE = 2**18
UNUSED_DRAWS = Draws("unused", 0)


@keras.saving.register_keras_serializable("optexp")
class UnitInterval(keras.constraints.Constraint):
    """Keeps an attenuator between fully closed and fully open."""

    def __call__(self, weights: Tensor) -> Tensor:
        return ops.clip(weights, 0.0, 1.0)


@keras.saving.register_keras_serializable("optexp")
class Conv2DOptical(keras.layers.Layer):
    """A Conv2D done by a 4f correlator. With its defaults it equals `keras.layers.Conv2D`.

    The arguments before `slm` are Conv2D's; `activation` is "real", "relu", "sru" or "magnitude".

    Args:
        slm: a mode's name, or an `SLM` with the panel's limits.
        noise: a `Noise`. It acts at evaluation too.
        bias_mode: "additive" (the default), "attenuator", "dc" or "none" (as `use_bias=False`).
        channel_sum: "coherent" adds the channels' fields; "intensity" detects each channel alone.
        differential: give each output two filters, and subtract their read-outs.
        gain: "auto" keeps the kernel's rms response; a number multiplies the bare filter.
        grid: SLM pixels per filter, if more than the least that the input and the kernel need.
        weight_domain: "spatial" trains the kernel; "fourier" trains every SLM pixel.
        seed: seeds the noise. By default it is drawn, as `keras.utils.set_random_seed` directs.
    """

    def __init__(
        self,
        filters: int,
        kernel_size: int | tuple[int, int],
        strides: int | tuple[int, int] = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: int | tuple[int, int] = 1,
        groups: int = 1,
        activation: Any = "real",
        use_bias: bool | None = None,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = None,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        *,
        slm: str | SLM | dict[str, Any] = "complex",
        noise: Noise | dict[str, Any] | None = None,
        bias_mode: str | None = None,
        channel_sum: str = "coherent",
        differential: bool = False,
        gain: float | Literal["auto"] = "auto",
        grid: int | tuple[int, int] | None = None,
        weight_domain: str = "spatial",
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        arguments.refuse_unsupported(data_format, dilation_rate, groups, self.compute_dtype)
        self.convolution = Convolution.checked(
            {"filters": filters, "kernel_size": kernel_size, "strides": strides, "padding": padding.lower()}
        )
        self.filters, self.kernel_size = self.convolution.filters, self.convolution.kernel_size
        self.strides, self.padding = self.convolution.strides, self.convolution.padding
        self.optics = Optics.checked(
            {
                "slm": {"mode": slm} if isinstance(slm, str) else slm,
                "noise": noise or {},
                "activation": arguments.activation_name(activation),
                "bias": arguments.bias_mode(use_bias, bias_mode),
                "channel_sum": channel_sum,
                "differential": differential,
                "gain": gain,
                "grid": grid,
                "weight_domain": weight_domain,
            }
        )
        if isinstance(slm, SLM):  # a stored layer's comes as a dict
            slm.require_passive()
        self.use_bias = self.optics.bias != "none"
        if bias_constraint is not None and self.optics.bias in ("attenuator", "dc"):
            raise BadInput(f"a {self.optics.bias} bias is already held in [0, 1]: drop bias_constraint")
        self._kernel_options = arguments.weight_options(kernel_initializer, kernel_regularizer, kernel_constraint)
        self._bias_options = arguments.weight_options(bias_initializer, bias_regularizer, bias_constraint)
        self.seed = random.getrandbits(31) if seed is None else seed
        self.input_spec = keras.InputSpec(ndim=4)
        # Used as counters: they are state on every back end, yet not saved with the weights.
        self._training_steps = keras.random.SeedGenerator(0)
        self.device_and_passes = keras.random.SeedGenerator(0)

    def build(self, input_shape: tuple[Any, ...]) -> None:
        batch, height, width, channels = input_shape
        self.input_spec = keras.InputSpec(ndim=4, axes={-1: channels})
        self.active_optics = self.optics.active(channels)
        self.image_size, self.channels = (height, width), channels
        if height and width:
            self.layout().require_memory(batch or 1)
        filters = self.filters * self.optics.filters_per_output
        shape: tuple[int, ...] = (*self.kernel_size, channels, filters)
        options = dict(self._kernel_options)
        if self.optics.weight_domain == "fourier":
            self.input_spec = keras.InputSpec(shape=(None, height, width, channels))
            options["initializer"] = self._spectrum_initializer(shape)
            shape = (2, *self.layout().geometry.grid, filters, channels)
        self.kernel = self.add_weight(name="kernel", shape=shape, **options)
        self.bias = self._add_bias(filters) if self.use_bias else None
        self.camera_exposure = self._add_state("camera_exposure") if self.optics.noise.has_camera else None
        self.input_exposure = self._add_state("input_exposure") if self.optics.slm.input_bits else None

    @property
    def exposures(self) -> list[Any]:
        """The weights that remember how bright the light is."""
        return [state for state in (self.camera_exposure, self.input_exposure) if state is not None]

    def _spectrum_initializer(self, kernel_shape: tuple[int, ...]) -> Any:
        def initialize(shape: Any, dtype: Any = None) -> Tensor:
            kernel = self._kernel_options["initializer"](kernel_shape, dtype=dtype)
            wanted = propagation.wanted_filter(kernel, self.layout().geometry, half=False)
            wanted = propagation.without_rounding_noise(wanted, kernel)
            return ops.stack([wanted.re, wanted.imag])

        return initialize

    def _add_bias(self, filters: int) -> Any:
        options = dict(self._bias_options)
        options["initializer"] = options["initializer"] or ("ones" if self.optics.bias == "attenuator" else "zeros")
        if self.optics.bias != "additive":
            options["constraint"] = UnitInterval()
        return self.add_weight(name="bias", shape=(filters,), **options)

    def _add_state(self, name: str, shape: tuple[int, ...] = STATE_SHAPE) -> Any:
        return self.add_weight(name=name, shape=shape, initializer="zeros", trainable=False)

    def layout(self, image_size: Size | None = None) -> Layout:
        """The correlator's sizes, frames and demands, for this size of input or the one that it was built for."""
        height, width = image_size or self.image_size
        if height is None or width is None:
            raise BadInput(f"{self.name} needs the input's height and width: they set the SLM's grid")
        return layout_of(self.optics, self.convolution, (height, width), self.channels)

    def correlator(self, image_size: Size | None = None) -> Correlator:
        """The light path with the present weights."""
        return correlator_of(self.layout(image_size), ops.convert_to_tensor(self.kernel), self.bias)

    def fourier_filter(self) -> Filter:
        """The wanted filter, what the panel shows of it, and the gain."""
        return self.correlator().fourier_filter()

    def select_device(self, number: int) -> None:
        """Evaluate on this draw of the per-device errors, and restart the per-image noise."""
        self.device_and_passes.state.assign(np.array([number, 0]))

    def selected_device(self) -> Draws:
        """The draws behind the per-device errors."""
        return Draws(f"{self.seed}/device", self.device_and_passes.state[0])

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        optics = self.active_optics
        device, step = self.draws(training)
        learns = training and self.trainable
        if optics.slm.input_bits:
            inputs = self._shown_input(inputs, learns)
        if optics.is_plain_correlation and not optics.noise.changed():
            field = Complex(ops.conv(inputs, self.kernel, self.strides, self.padding, "channels_last"))
            return self._read_out([field], self.bias, step, learns, filter_axis=3)
        # Spread over the batch first: the gradient of a broadcast along a middle axis is ten times slower.
        bias = None if self.bias is None else ops.tile(self.bias[:, None], (1, ops.shape(inputs)[0]))
        output = self._read_out(self.fields(inputs, device, step), bias, step, learns, filter_axis=2)
        # Last, so that TensorFlow cancels it against the next optical layer's first transpose.
        return ops.transpose(output, BATCH_FIRST)

    def fields(self, inputs: Tensor, device: Draws, step: Draws) -> Iterable[Complex]:
        """The light behind the second lens, as (row, column, filter, batch): one field per detection."""
        size = (inputs.shape[1], inputs.shape[2])
        return self.correlator(size).fields(ops.transpose(inputs, BATCH_LAST), self.blocks(size, device, step))

    def blocks(self, image_size: Size, device: Draws, step: Draws) -> list[Tensor]:
        """The filters, ready for the correlator."""
        return self.correlator(image_size).blocks(device, step)

    def draws(self, training: bool) -> tuple[Draws, Draws]:
        """The draws for this pass's device and for the pass itself. Training meets a new device each step."""
        if not self.optics.noise.changed():
            return UNUSED_DRAWS, UNUSED_DRAWS
        if training:
            step = self._training_steps.next()[1]
            return Draws(f"{self.seed}/training device", step), Draws(f"{self.seed}/training", step)
        device_number, passes = ops.unstack(self.device_and_passes.next())
        return self.selected_device(), Draws(f"{self.seed}/evaluation", device_number * PASSES_PER_DEVICE + passes)

    def _shown_input(self, inputs: Tensor, learns: bool) -> Tensor:
        assert self.optics.slm.input_bits
        images = ops.transpose(inputs, BATCH_LAST)
        light = ops.stop_gradient(images)
        exposure = Exposure(self.input_exposure)
        full_scale, is_signed = exposure.full_scale(ops.square(light)), exposure.is_signed(light)
        if learns:
            exposure.remember()
        return ops.transpose(show_input(images, self.optics.slm.input_bits, full_scale, is_signed), BATCH_FIRST)

    def _read_out(self, fields: Iterable[Complex], bias: Tensor, step: Draws, learns: bool, filter_axis: int) -> Tensor:
        exposure = None if self.camera_exposure is None else Exposure(self.camera_exposure)
        output = read_out(fields, bias, self.active_optics, exposure.full_scale if exposure else None, step)
        if exposure and learns:
            exposure.remember()
        return ops.subtract(*ops.split(output, 2, filter_axis)) if self.optics.differential else output

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        batch, height, width, channels = input_shape
        size: tuple[int | None, int | None] = (None, None)
        if height and width:
            size = layout_of(self.optics, self.convolution, (height, width), channels).geometry.output
        return (batch, *size, self.filters)

    def get_config(self) -> dict[str, Any]:
        optics = self.optics.model_dump(mode="json")
        optics["bias_mode"] = optics.pop("bias")
        weight_options = {
            f"{weight}_{option}": arguments.WEIGHT_OPTIONS[option].serialize(value)
            for weight, options in (("kernel", self._kernel_options), ("bias", self._bias_options))
            for option, value in options.items()
            if value is not None
        }
        return super().get_config() | dict(self.convolution) | optics | weight_options | {"seed": self.seed}
