"""The fast engine against Conv2D, the paper's Listing 1 and the slow model. These run on any Keras back end."""

import keras
import numpy as np
import pytest
import slow_model
from hypothesis import given
from hypothesis import strategies as st
from keras import ops
from slow_model import assert_close, built, random, run

from optexp import SLM, Noise
from optexp.benchmark.listing1 import Listing1Conv2D
from optexp.numerics.arrays import Complex
from optexp.numerics.draws import Draws
from optexp.optics import lenses, propagation
from optexp.optics.geometry import Geometry
from optexp.optics.light import Light
from optexp.optics.speckle import speckled

MODES = ["complex", "phase", "real", "amplitude", "binary_phase", "binary_amplitude"]
TABLE = {"source": "t", "grey": [0, 20, 63], "phase": [0.1, 1.5, 5.6], "amplitude": [1, 0.8, 0.9]}
BOX, SOBEL = np.ones((3, 3)), np.outer([1, 2, 1], [1, 0, -1])


def value_and_gradients(function, *arguments):
    arguments = [ops.convert_to_tensor(argument) for argument in arguments]
    value = function(*arguments)
    weights = ops.convert_to_tensor(random(*value.shape, seed=9))
    gradients = keras.ops.grad(lambda *a: ops.sum(function(*a) * weights), tuple(range(len(arguments))))(*arguments)
    return [ops.convert_to_numpy(tensor) for tensor in (value, *gradients)]


def as_function(layer):
    state = [variable.value for variable in layer.non_trainable_variables]
    return lambda images, kernel: layer.stateless_call([kernel], state, images)[0]


def engine(images, kernel, strides, padding, hermitian):
    geometry = Geometry.of(images.shape[1:3], kernel.shape[:2], strides, padding, None)
    blocks = propagation.real_blocks(propagation.wanted_filter(kernel, geometry, hermitian), geometry, hermitian)
    field = propagation.coherent_light(ops.transpose(images, (1, 2, 3, 0)), blocks, geometry).field
    return ops.transpose(field.re, (3, 0, 1, 2))


@pytest.fixture(params=["matrices", "folded", "fft"])
def either_transform(request, monkeypatch):
    monkeypatch.setattr(lenses, "FOLDING_IMAGES_PER_COLUMN", 0 if request.param == "folded" else 10**6)
    monkeypatch.setattr(lenses, "LARGEST_MATRIX_GRID_PX", 0 if request.param == "fft" else 10**6)


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@pytest.mark.usefixtures("either_transform")
@given(pairs(5, 12), pairs(1, 5), pairs(1, 3), st.sampled_from(["valid", "same"]), st.integers(1, 3), st.booleans())
def test_engine_equals_conv2d_in_values_and_gradients(size, kernel_size, strides, padding, channels, hermitian):
    images, kernel = random(2, *size, channels), random(*kernel_size, channels, 2, seed=1)
    ours = value_and_gradients(lambda x, w: engine(x, w, strides, padding, hermitian), images, kernel)
    theirs = value_and_gradients(lambda x, w: ops.conv(x, w, strides, padding), images, kernel)
    for actual, expected in zip(ours, theirs, strict=True):
        assert_close(actual, expected)


@pytest.mark.parametrize("mode", ["complex", "phase"])
@pytest.mark.parametrize("kernel", [random(3, 4, 2, 3), BOX[..., None, None], SOBEL[..., None, None]])
def test_layer_equals_listing_1(mode, kernel):
    images, kernel = random(2, 10, 10, kernel.shape[2]), kernel.astype("float32")
    layer = built(images, kernel, slm=mode, activation="sru")
    listing = Listing1Conv2D(kernel.shape[3], kernel.shape[:2], mode, "sru", use_bias=False)
    listing.build(images.shape)
    ours, theirs = (value_and_gradients(as_function(each), images, kernel) for each in (layer, listing))
    assert_close(ours[0], slow_model.output(layer, images))
    assert_close(ours[0], theirs[0])
    assert_close(ours[1], theirs[1])
    if kernel.shape[3] > 1:  # at a spectrum's exact zeros, the kernel's gradient is a convention
        assert_close(ours[2], theirs[2], 1e-4)


PANELS = [
    *(SLM(mode=mode) for mode in MODES),
    *(SLM(mode=mode, crosstalk_px=0.8, macro_pixel=2, fill_factor=0.9, zero_order=0.1) for mode in MODES),
    *(SLM(mode=mode, bits=bits) for mode in MODES[:4] for bits in (1, 3)),
    *(SLM(mode="phase", bits=bits, phase_range_rad=stroke) for bits in (None, 3) for stroke in (4.0, 7.5)),
    SLM(mode="phase", bits=4, crosstalk_px=0.3),
    SLM(mode="phase", lut=TABLE, lut_phase_unit="rad"),
    SLM(mode="phase", lut=TABLE, lut_phase_unit="rad", crosstalk_px=0.4),
]


@pytest.mark.parametrize("slm", PANELS, ids=lambda slm: str(slm.changed()))
@pytest.mark.parametrize("options", [{}, {"gain": 1.5, "grid": (12, 11)}, {"weight_domain": "fourier"}], ids=str)
def test_every_panel_equals_the_slow_model(slm, options):
    keras.utils.set_random_seed(0)
    images = random(2, 7, 9, 2)
    layer = built(images, random(3, 2, 2, 3, seed=1), random(3), slm=slm, activation="sru", **options)
    if "weight_domain" in options:
        layer.kernel.assign(random(*layer.kernel.shape))
    assert_close(run(layer, images), slow_model.output(layer, images), 2e-5)


@pytest.mark.usefixtures("either_transform")
@pytest.mark.parametrize("bias_mode", ["additive", "attenuator", "dc"])
@pytest.mark.parametrize("slm", [SLM(), SLM(mode="phase", phase_range_rad=5)], ids=["ideal", "asymmetric"])
@pytest.mark.parametrize(
    ("activation", "channel_sum", "differential"),
    [
        *((activation, "coherent", activation == "sru") for activation in ("real", "relu", "sru", "magnitude")),
        ("sru", "intensity", False),
        ("magnitude", "intensity", True),
    ],
)
def test_every_read_out_equals_the_slow_model(bias_mode, slm, activation, channel_sum, differential):
    images = random(2, 8, 7, 3)
    options = {"activation": activation, "channel_sum": channel_sum, "differential": differential}
    layer = built(images, random(3, 3, 3, 4, seed=1), [0.1, 0.4, 0.7, 1], slm=slm, bias_mode=bias_mode, **options)
    assert_close(run(layer, images), slow_model.output(layer, images))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("image_scale", "kernel_scale"), [(0, 1), (1, 0), (0, 0)])
@pytest.mark.parametrize("noise", [Noise(), Noise(speckle=0.1, photons=50, camera_bits=4, phase_error_rad=0.1)])
def test_darkness_gives_finite_values_and_gradients(mode, image_scale, kernel_scale, noise):
    images, kernel = image_scale * random(2, 6, 6, 2), kernel_scale * random(3, 3, 2, 2)
    layer = built(images, kernel, slm=SLM(mode=mode, input_bits=4), noise=noise, activation="magnitude")
    value, *gradients = value_and_gradients(as_function(layer), images, kernel)
    assert not value.any()
    assert all(np.isfinite(gradient).all() for gradient in gradients)


@pytest.mark.parametrize("slm", PANELS, ids=lambda slm: str(slm.changed()))
def test_gradients_pass_through_hard_steps(slm):
    images, kernel = random(2, 6, 6, 2), random(3, 3, 2, 2)
    layer = built(images, kernel, slm=slm, gain=1)
    assert np.abs(value_and_gradients(as_function(layer), images, kernel)[2]).max() > 1e-3


def test_an_ideal_layers_gain_needs_no_whole_filter():
    kernel = random(3, 2, 20, 30)
    correlator = built(random(1, 9, 8, 20), kernel, slm=SLM(fill_factor=0.9)).correlator()
    assert correlator.gain() == pytest.approx(np.abs(slow_model.wanted(kernel, (11, 9))).max() / 0.9, rel=1e-5)


@pytest.mark.parametrize(
    "options", [{"pixels": "square"}, {"pixels": "square", "strides": 2, "padding": "same"}], ids=str
)
def test_an_image_gives_the_same_in_a_batch_large_enough_to_fold(options):
    images = random(6 * lenses.FOLDING_IMAGES_PER_COLUMN, 7, 6, 1)
    layer = built(
        images, random(3, 2, 1, 3, seed=1), slm=SLM(mode="phase", phase_range_rad=5), activation="sru", **options
    )
    assert_close(run(layer, images)[:2], run(layer, images[:2]))


@pytest.mark.parametrize("images", [3, 1024], ids=["step by step", "in one pass"])
def test_speckles_gradient_is_that_of_its_values(images):
    draws = Draws("test", ops.convert_to_tensor(1))

    def intensity(re, im, varying):
        light = Light(Complex(re, im), ops.square(varying))
        return speckled(light, Noise(speckle=0.4), draws).intensity()

    parts = [random(4, 4, 4, images, seed=seed) for seed in range(3)]
    value, *gradients = value_and_gradients(intensity, *parts)
    for varied, gradient in enumerate(gradients):
        step = 0.01 * parts[varied]
        more, less = (
            ops.convert_to_numpy(
                intensity(*(ops.convert_to_tensor(part + sign * step * (n == varied)) for n, part in enumerate(parts)))
            )
            for sign in (1, -1)
        )
        weights = random(*value.shape, seed=9)
        assert_close((gradient * step).sum(axis=(0, 1)), ((more - less) / 2 * weights).sum(axis=(0, 1)), 1e-3)
