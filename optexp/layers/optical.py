"""Conv2DOptical: weights, state and serialisation around the physics in `optics`."""

import random
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, cast

import keras
import numpy as np
from keras import ops

from optexp.layers import arguments
from optexp.layers.exposure import STATE_SHAPE, Exposure
from optexp.layers.holding import HoldsFilters
from optexp.numerics.arrays import BATCH_FIRST, BATCH_LAST, Complex, Tensor, root, with_known_shapes
from optexp.numerics.draws import Draws
from optexp.optics import propagation
from optexp.optics.correlators import Correlator, correlator_of
from optexp.optics.filters import Filter
from optexp.optics.geometry import Size
from optexp.optics.holograms.stand_in import scattered_field
from optexp.optics.input_panel import show_input
from optexp.optics.layouts import Layout, TiledLayout, layout_of
from optexp.optics.light import Light
from optexp.optics.readout import clean_frames, read_out
from optexp.optics.settings import SLM, Convolution, Hologram, Noise, Optics, Rig
from optexp.support.errors import BadInput

PASSES_PER_DEVICE = 2**18
UNUSED_DRAWS = Draws("unused", 0)


@keras.saving.register_keras_serializable("optexp")
class Conv2DOptical(HoldsFilters):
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
        pixels: "point" samples, or "square" pixels as on real devices; by default square on a rig.
        layout: "tiled" puts all channels and many filters in one frame. Such a layer trains and runs as its digital
            twin, with noise of the bench's size in training, until `fit_holograms` puts it on the rig.
        hologram: a `Hologram`, with the settings of that fit.
        rig: a `Rig`, whose lenses and devices then set the grid, the input's depth and the camera's window.
            A tiled layer has the example rig by default.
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
        pixels: str | None = None,
        layout: str = "separate",
        hologram: Hologram | dict[str, Any] | None = None,
        rig: Rig | dict[str, Any] | None = None,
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
                "pixels": pixels or ("square" if rig or layout == "tiled" else "point"),
                "layout": layout,
                "hologram": hologram or {},
            }
        )
        self.rig = Rig.checked(rig or {}) if rig or layout == "tiled" else None
        if isinstance(slm, SLM):  # a stored layer's comes as a dict
            slm.require_passive()
        self.use_bias = self.optics.bias != "none"
        if bias_constraint is not None and self.optics.bias in ("attenuator", "dc"):
            raise BadInput(f"a {self.optics.bias} bias is already held in [0, 1]: drop bias_constraint")
        self._kernel_options = arguments.weight_options(kernel_initializer, kernel_regularizer, kernel_constraint)
        self._bias_options = arguments.weight_options(bias_initializer, bias_regularizer, bias_constraint)
        self.seed = random.getrandbits(31) if seed is None else seed
        self.input_spec = keras.InputSpec(ndim=4)

    def build(self, input_shape: tuple[Any, ...]) -> None:
        batch, height, width, channels = input_shape
        self.input_spec = keras.InputSpec(ndim=4, axes={-1: channels})
        self.image_size, self.channels = (height, width), channels
        self.active_optics = self.optics.twin if self.awaits_holograms else self.optics.active(channels, self.rig)
        self.supports_jit = bool(height and width)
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
        self.camera_exposure = self._add_state("camera_exposure") if self.active_optics.noise.has_camera else None
        follows_input = self.active_optics.slm.input_bits and not self.optics.is_tiled  # a hologram's fit fixes its own
        self.input_exposure = self._add_state("input_exposure") if follows_input else None

    @property
    def awaits_holograms(self) -> bool:
        """Whether it is tiled, but still its digital twin."""
        return self.optics.is_tiled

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
            options["constraint"] = arguments.UnitInterval()
        return self.add_weight(name="bias", shape=(filters,), **options)

    def _add_state(self, name: str, shape: tuple[int, ...] = STATE_SHAPE) -> Any:
        return self.add_weight(name=name, shape=shape, initializer="zeros", trainable=False)

    def layout(self, image_size: Size | None = None) -> Layout:
        """The correlator's sizes, frames and demands, for this size of input or the one that it was built for."""
        height, width = image_size or self.image_size
        if height is None or width is None:
            raise BadInput(f"{self.name} needs the input's height and width: they set the SLM's grid")
        return layout_of(self.optics, self.convolution, (height, width), self.channels, self.rig)

    def correlator(self, image_size: Size | None = None) -> Correlator:
        """The light path with the present weights."""
        if self.awaits_holograms:
            raise BadInput(f"{self.name} is tiled, and has no light path until fit_holograms has fitted it")
        return correlator_of(self.layout(image_size), ops.convert_to_tensor(self.kernel), self.bias)

    def fourier_filter(self) -> Filter:
        """The wanted filter, what the panel shows of it, and the gain."""
        return self.correlator().fourier_filter()

    def select_device(self, number: int) -> None:
        """Evaluate on this draw of the per-device errors, and restart the per-image noise."""
        if self.held_blocks and self.active_optics.filter_depends_on_device:
            raise BadInput("a frozen layer holds one device's filters: select the device, then freeze")
        self.device_and_passes.state.assign(np.array([number, 0]))

    def hold(self, blocks: list[Tensor]) -> None:
        super().hold(blocks)
        self.input_spec = keras.InputSpec(shape=(None, *self.image_size, self.channels))

    def selected_device(self) -> Draws:
        """The draws behind the per-device errors."""
        return Draws(f"{self.seed}/device", self.device_and_passes.state[0])

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if "complex" in str(inputs.dtype):
            raise BadInput(f"{self.name} takes real field amplitudes, not {inputs.dtype}: a panel shows one real image")
        weights = [ops.convert_to_tensor(weight) for weight in (self.kernel, self.bias) if weight is not None]
        forward = partial(self._forward, training=bool(training))
        if None in tuple(inputs.shape[1:3]) and not self._is_plain_conv2d:
            return with_known_shapes(forward, [inputs, *weights], self.compute_output_shape(inputs.shape))
        return forward(inputs, *weights)

    @property
    def _is_plain_conv2d(self) -> bool:
        return self.active_optics.is_plain_correlation and not self.active_optics.noise.changed()

    def _forward(self, inputs: Tensor, kernel: Tensor, bias: Tensor | None = None, *, training: bool) -> Tensor:
        device, step = self.draws(training)
        learns = training and self.trainable
        inputs = self.shown_input(inputs, learns)
        if self._is_plain_conv2d:
            field = ops.conv(inputs, kernel, self.strides, self.padding, "channels_last")
            if training and self.awaits_holograms and self.optics.noise.changed():
                field = field + scattered_field(
                    cast(TiledLayout, self.layout(tuple(inputs.shape[1:3]))), inputs, kernel, step
                )
            return self._read_out([Light(Complex(field))], bias, step, learns, filter_axis=3)
        correlator = correlator_of(self.layout(tuple(inputs.shape[1:3])), kernel, bias, training)
        blocks = self.held_blocks or correlator.blocks(device, step)
        lights = correlator.lights(ops.transpose(inputs, BATCH_LAST), blocks, device)
        # Spread over the batch first: the gradient of a broadcast along a middle axis is ten times slower.
        bias = None if bias is None else ops.tile(bias[:, None], (1, ops.shape(inputs)[0]))
        # Transposed last, so that TensorFlow cancels it against the next optical layer's first transpose.
        return ops.transpose(self._read_out(lights, bias, step, learns, filter_axis=2), BATCH_FIRST)

    def camera_frames(self, inputs: Tensor) -> Tensor:
        """What a perfect detector records on the selected device, as (image, detection, row, column, filter)."""
        correlator, (device, step) = self.correlator(tuple(inputs.shape[1:3])), self.draws(training=False)
        images = ops.transpose(self.shown_input(inputs), BATCH_LAST)
        lights = correlator.lights(images, correlator.blocks(device, step), device)
        frames = clean_frames(lights, None if self.bias is None else self.bias[:, None], self.optics)
        return ops.moveaxis(ops.stack(frames), 4, 0)

    def output_of(self, frames: Tensor, dark_frame: Tensor) -> Tensor:
        """What the electronics make of measured intensities, given as `camera_frames` gives them."""
        lights = [Light(Complex(root(frame))) for frame in ops.unstack(frames, axis=1)]
        output = read_out(lights, self.bias, self.optics.replace(noise=Noise()), None, UNUSED_DRAWS)
        return self._differenced(output, filter_axis=3)

    def draws(self, training: bool) -> tuple[Draws, Draws]:
        """The draws for this pass's device and for the pass itself. Training meets a new device each step."""
        if not self.optics.noise.changed():
            return UNUSED_DRAWS, UNUSED_DRAWS
        if training:
            step = self.training_steps.next()[1]
            return Draws(f"{self.seed}/training device", step), Draws(f"{self.seed}/training", step)
        device_number, passes = ops.unstack(self.device_and_passes.next())
        return self.selected_device(), Draws(f"{self.seed}/evaluation", device_number * PASSES_PER_DEVICE + passes)

    def shown_input(self, inputs: Tensor, learns: bool = False) -> Tensor:
        """The inputs as the input panel shows them."""
        bits = self.active_optics.slm.input_bits
        if not bits:
            return inputs
        images = ops.transpose(inputs, BATCH_LAST)
        light = ops.stop_gradient(images)
        exposure = Exposure(self.input_exposure, learns)
        full_scale, is_signed = exposure.full_scale(ops.square(light)), exposure.is_signed(light)
        exposure.remember()
        leak = self.rig.input.leak if self.rig else 0.0
        return ops.transpose(show_input(images, bits, full_scale, is_signed, leak), BATCH_FIRST)

    def _read_out(self, lights: Iterable[Light], bias: Tensor, step: Draws, learns: bool, filter_axis: int) -> Tensor:
        exposure = self._exposure(learns)
        output = read_out(lights, bias, self.active_optics, exposure.full_scale if exposure else None, step)
        if exposure:
            exposure.remember()
        return self._differenced(output, filter_axis)

    def _exposure(self, learns: bool) -> Exposure | None:
        return None if self.camera_exposure is None else Exposure(self.camera_exposure, learns)

    def _differenced(self, output: Tensor, filter_axis: int) -> Tensor:
        return ops.subtract(*ops.split(output, 2, filter_axis)) if self.optics.differential else output

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        batch, height, width, channels = input_shape
        size: tuple[int | None, int | None] = (None, None)
        if height and width:
            size = layout_of(self.optics, self.convolution, (height, width), channels, self.rig).geometry.output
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
        own = {"rig": self.rig and self.rig.model_dump(mode="json"), "seed": self.seed}
        return super().get_config() | dict(self.convolution) | optics | weight_options | own
