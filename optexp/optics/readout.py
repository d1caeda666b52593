"""From the field behind the second lens to the layer's output: bias, speckle, detection, activation."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import add

from keras import ops

from optexp.numerics.arrays import Tensor, root, straight_through
from optexp.numerics.draws import Draws
from optexp.optics import camera
from optexp.optics.light import Light
from optexp.optics.settings import Optics
from optexp.optics.speckle import speckled

# Shown a frame's intensity, it gives the full scale to expose that frame at. A layer with no camera has none.
Meter = Callable[[Tensor], Tensor]


def read_out(lights: Iterable[Light], bias: Tensor, optics: Optics, meter: Meter | None, draws: Draws) -> Tensor:
    """Detect each field (one if the sum is coherent, else one per channel) and add the frames."""
    lit = [_biased(light, bias, optics) for light in lights]
    if optics.noise.speckle:
        lit = [speckled(light, optics.noise, draws["speckle"][index]) for index, light in enumerate(lit)]
    if optics.activation == "magnitude" and len(lit) == 1 and lit[0].varying_power is None and not meter:
        signal = lit[0].field.magnitude()  # for a real field this spares a square and a root
    else:
        signal = _detected(lit, optics, meter, draws["camera"])
    if optics.activation == "relu":
        return ops.relu(signal)
    return signal + bias if optics.channel_sum == "intensity" and optics.bias == "additive" else signal


def clean_frames(lights: Iterable[Light], bias: Tensor, optics: Optics) -> list[Tensor]:
    """What a perfect detector records of each field."""
    return [_frame(_biased(light, bias, optics), optics) for light in lights]


def _frame(light: Light, optics: Optics) -> Tensor:
    return light.field.re if optics.reads_field else light.intensity()


def _biased(light: Light, bias: Tensor, optics: Optics) -> Light:
    if optics.bias == "attenuator":
        return light.scaled(bias)
    if optics.bias == "additive" and optics.channel_sum == "coherent":
        return light.shifted(bias)
    return light


def _detected(lights: list[Light], optics: Optics, meter: Meter | None, draws: Draws) -> Tensor:
    frames = [_frame(light, optics) for light in lights]
    if not meter:
        return _total(frames, optics)
    measure = camera.measure_field if optics.reads_field else camera.measure_intensity
    measured = []
    for index, (light, frame) in enumerate(zip(lights, frames, strict=True)):
        full_scale = meter(ops.stop_gradient(light.intensity() if optics.reads_field else frame))
        measured.append(measure(ops.stop_gradient(frame), full_scale, optics.noise, draws[index]))
    return straight_through(_total(measured, optics), _total(frames, optics))


def _total(frames: list[Tensor], optics: Optics) -> Tensor:
    total = reduce(add, frames)
    return root(total) if optics.activation == "magnitude" else total
