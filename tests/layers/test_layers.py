"""Conv2DOptical's contract with Keras, and whole models."""

import subprocess
import sys

import keras
import numpy as np
import pytest
from slow_model import assert_close, built, random, run

from optexp import SLM, Conv2DOptical, Noise, freeze, load_model

IMAGES = random(4, 9, 8, 2)


@pytest.mark.parametrize("options", [{}, {"padding": "SAME", "strides": 2, "activation": "relu"}, {"use_bias": False}])
def test_drops_in_for_conv2d(options):
    ours, theirs = (kind(3, (3, 2), **options) for kind in (Conv2DOptical, keras.layers.Conv2D))
    assert ours(keras.Input(IMAGES.shape[1:])).shape == theirs(keras.Input(IMAGES.shape[1:])).shape
    assert [weight.name for weight in ours.weights] == [weight.name for weight in theirs.weights]
    for layer in (ours, theirs):
        layer.set_weights([random(*weight.shape) for weight in layer.weights])
    assert_close(run(ours, IMAGES), run(theirs, IMAGES))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dilation_rate": 2}, "dilation_rate"),
        ({"groups": 2}, "groups"),
        ({"data_format": "channels_first"}, "channels_last"),
        ({"activation": "tanh"}, "'sru'"),
        ({"slm": "phaze"}, "'phase'"),
        ({"use_bias": False, "bias_mode": "dc"}, "contradicts"),
        ({"channel_sum": "intensity"}, "sru or magnitude"),
        ({"gain": -1}, "auto or a positive"),
        ({"grid": 5}, "too small"),
    ],
)
def test_refuses_what_it_cannot_do(options, cause):
    with pytest.raises(ValueError, match=cause):
        Conv2DOptical(2, 3, **options)(IMAGES)


def test_refuses_a_layer_that_cannot_fit_in_memory():
    with pytest.raises(ValueError, match=r"GB.*lower filters"):
        Conv2DOptical(256, 3, slm="phase")(keras.Input((4096, 4096, 256)))


@pytest.mark.parametrize("bias_mode", ["attenuator", "dc"])
def test_fit_learns_and_keeps_attenuators_in_range(bias_mode):
    keras.utils.set_random_seed(0)
    noise = Noise(photons=1e4, phase_error_rad=0.01, speckle=0.001)
    layer = Conv2DOptical(
        4, 3, slm="phase", activation="sru", bias_mode=bias_mode, noise=noise, kernel_regularizer="l2"
    )
    model = keras.Sequential([keras.Input(IMAGES.shape[1:]), layer])
    model.compile(keras.optimizers.Adam(0.1), "mse")
    losses = model.fit(IMAGES, np.full((4, 7, 6, 4), 0.1), batch_size=3, epochs=15, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    assert 0 <= layer.bias.numpy().min() <= layer.bias.numpy().max() <= 1
    assert layer.camera_exposure.numpy()[0] > 0


def bench_model(lut):
    slm = SLM(mode="phase", lut=lut, lut_phase_unit="rad", input_bits=6)
    model = keras.Sequential(
        [
            keras.Input(IMAGES.shape[1:]),
            Conv2DOptical(3, 3, slm=slm, activation="sru", noise=Noise(phase_error_rad=0.1, photons=500)),
            Conv2DOptical(2, 2, slm="phase", activation="sru", channel_sum="intensity", bias_mode="dc"),
            Conv2DOptical(2, 2, weight_domain="fourier", differential=True, kernel_constraint="non_neg"),
            Conv2DOptical(2, 1, noise=Noise(flicker_rad=0.1)),
            Conv2DOptical(2, 1),
            keras.layers.Dense(2),
        ]
    )
    model(IMAGES, training=True)
    for layer in model.layers[:-1]:
        layer.select_device(0)
    return model


@pytest.fixture
def lut(tmp_path):
    (tmp_path / "lut.csv").write_text("0,0\n255,5\n")
    return tmp_path / "lut.csv"


def test_a_saved_model_gives_the_same_outputs_in_a_fresh_process(tmp_path, lut):
    model = bench_model(lut)
    model.save(tmp_path / "model.keras")
    lut.unlink()
    np.save(tmp_path / "x.npy", IMAGES)
    script = (
        "import sys, keras, numpy as np; from optexp import load_model;"
        "np.save('y.npy', keras.ops.convert_to_numpy(load_model('model.keras')(np.load('x.npy'))));"
        "assert not {'hydra', 'mlflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_close(np.load(tmp_path / "y.npy"), run(model, IMAGES), 1e-6)


def test_freeze_keeps_the_outputs_and_stops_reading_the_kernel(tmp_path, lut):
    model = bench_model(lut)
    frozen = freeze(model)
    for layer in frozen.layers[:3]:
        layer.kernel.assign(np.zeros(layer.kernel.shape))
    frozen.save(tmp_path / "frozen.keras")
    expected = run(model, IMAGES)
    assert_close(run(frozen, IMAGES), expected, 1e-6)
    assert_close(run(load_model(tmp_path / "frozen.keras"), IMAGES), expected, 1e-6)
    assert model.trainable_weights
    assert not frozen.trainable_weights


@pytest.mark.parametrize("noise", [Noise(), Noise(speckle=0.1)])
def test_a_frozen_model_gives_the_same_outputs_at_any_batch_size(tmp_path, noise):
    layers = [
        Conv2DOptical(3, 3, slm=SLM(mode="phase", input_bits=6), activation="sru"),
        keras.layers.AveragePooling2D(2, 1),
        Conv2DOptical(2, 2, slm="phase", noise=noise),
        keras.layers.BatchNormalization(),
        keras.layers.Dropout(0.5),
    ]
    model = keras.Sequential([keras.Input(IMAGES.shape[1:]), *layers])
    freeze(model).save(tmp_path / "frozen.keras")
    frozen = load_model(tmp_path / "frozen.keras")
    assert [layer.name for layer in frozen.layers] == [layer.name for layer in layers]
    for count in (1, 64, 75):
        images = random(count, *IMAGES.shape[1:])
        assert_close(run(frozen, images), run(model, images))
    whole_numbers = (9 * images).astype(int)
    assert_close(run(frozen, whole_numbers), run(model, whole_numbers))
    assert_close(*(each.predict(images, batch_size=70, verbose=0) for each in (frozen, model)))


def test_the_layer_never_holds_a_stale_filter():
    layer = built(IMAGES, random(3, 3, 2, 2), slm="phase")
    model = keras.Sequential([layer])
    before = model.predict(IMAGES, verbose=0)
    layer.kernel.assign(-layer.kernel)
    assert_close(model.predict(IMAGES, verbose=0), -before)


@keras.saving.register_keras_serializable("tests")
class Residual(keras.layers.Layer):
    def build(self, input_shape):
        self.inner = Conv2DOptical(2, 3, padding="same", slm="phase", noise=Noise(phase_error_rad=0.3))
        self.inner.build(input_shape)

    def call(self, inputs):
        return inputs + self.inner(inputs)


def test_freeze_reaches_every_branch_of_a_functional_model_and_keeps_the_device(tmp_path):
    inputs = keras.Input(IMAGES.shape[1:])
    branch, custom = Conv2DOptical(2, 3, padding="same", slm="phase", noise=Noise(shift_px=0.5)), Residual()
    model = keras.Model(inputs, keras.layers.Concatenate()([branch(inputs), custom(inputs)]))
    on_device_0 = run(model, IMAGES)
    for layer in (branch, custom.inner):
        layer.select_device(3)
    frozen = freeze(model)
    frozen.set_weights([np.zeros(weight.shape) for weight in frozen.weights])  # the held filters need no kernel
    frozen.save(tmp_path / "frozen.keras")
    assert not np.allclose(run(model, IMAGES), on_device_0, atol=0.01)
    for each in (frozen, load_model(tmp_path / "frozen.keras")):
        assert_close(run(each, IMAGES), run(model, IMAGES))


def test_an_open_image_size_serves_predict_and_fit_at_many_sizes():
    layer = Conv2DOptical(3, 3, slm="phase", activation="sru")
    model = keras.Sequential([keras.Input((None, None, 2)), layer, keras.layers.GlobalAveragePooling2D()])
    model.compile("sgd", "mse")
    for side in (9, 7, 5):
        images, before = IMAGES[:, :side, : side - 1], layer.kernel.numpy()
        assert_close(model.predict(images, verbose=0), run(model, images))
        model.fit(images, np.ones((4, 3)), verbose=0)
        assert not np.allclose(layer.kernel.numpy(), before)


def test_complex_input_and_a_panel_that_makes_light_are_refused():
    with pytest.raises(ValueError, match="real field amplitudes"):
        Conv2DOptical(2, 3, slm="phase")(IMAGES * 1j)
    with pytest.raises(ValueError, match="make light"):
        Conv2DOptical(2, 3, slm=SLM(fill_factor=0.95, zero_order=0.1))
