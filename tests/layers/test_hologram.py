"""Tiled layers, on a test-sized rig."""

import keras
import numpy as np
import pytest
from continuous_bench import relative_rms
from hypothesis import given
from hypothesis import strategies as st
from networks import compose, train, trained
from scipy.ndimage import gaussian_filter
from slow_model import assert_close, random, run

from optexp import SLM, Conv2DOptical, Noise, Rig, fit_holograms, freeze, load_model
from optexp.experiment.evaluation import device_accuracies, on_hardware, with_holograms
from optexp.layers.hologram import HologramConv2D
from optexp.optics.layouts import layout_of
from optexp.optics.settings import Convolution, Optics

LCOS = SLM(mode="phase", bits=8, crosstalk_px=0.25, fill_factor=0.93, zero_order=0.02, pitch_um=8)
SMALL_RIG = Rig(f1_mm=30, f2_mm=15)  # P = 145.8


def images(height=8, width=8, channels=2):
    return gaussian_filter(random(32, height, width, channels), (0, 0.7, 0.7, 0)).clip(0)


def twin_and_fitted(inputs, filters=4, kernel_size=3, **options):
    keras.utils.set_random_seed(0)
    options = {"slm": LCOS, "rig": SMALL_RIG, "hologram": {"steps": 120}, "bias_initializer": "random_normal"} | options
    twin = keras.Sequential(
        [keras.Input(inputs.shape[1:]), Conv2DOptical(filters, kernel_size, layout="tiled", **options)]
    )
    return twin, fit_holograms(twin, inputs)


def on_noisy_bench(fitted, **noise):
    source = fitted.layers[0]
    layer = HologramConv2D.from_config(source.get_config() | {"noise": noise})
    layer.build(fitted.input_shape)
    layer.set_weights(source.get_weights())
    return layer


@pytest.fixture(scope="module")
def pair():
    return twin_and_fitted(images())


@pytest.mark.parametrize(
    ("shape", "filters", "options"),
    [
        ((9, 7, 3), 5, {"kernel_size": (3, 2), "padding": "same"}),
        ((8, 11, 5), 9, {"kernel_size": (2, 5), "strides": 2}),
        ((7, 7, 1), 3, {"strides": (1, 3), "padding": "same", "slm": SLM(mode="real", pitch_um=8)}),
    ],
)
def test_a_tiled_layer_equals_conv2d_with_bias(shape, filters, options):
    inputs = images(*shape)
    twin, fitted = twin_and_fitted(inputs, filters, **options)
    layer = twin.layers[0]
    digital = keras.layers.Conv2D(filters, layer.kernel_size, layer.strides, layer.padding)
    digital.build(inputs.shape)
    digital.set_weights(layer.get_weights())
    assert_close(run(twin, inputs), run(digital, inputs))
    assert relative_rms(run(fitted, inputs), run(digital, inputs)) < 0.05


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({"activation": "sru", "slm": SLM(mode="complex", pitch_um=8), "pixels": "point"}, 0.05),
        ({"activation": "magnitude", "differential": True, "filters": 2}, 0.25),
        ({"slm": SLM(mode="binary_amplitude", pitch_um=8), "filters": 2}, 0.13),
        ({"rig": SMALL_RIG.replace(input={"binary": True, "bits": 6}), "activation": "relu"}, 0.08),
    ],
    ids=["sru", "differential", "micromirrors", "bit planes"],
)
def test_other_panels_and_read_outs(options, tolerance):
    twin, fitted = twin_and_fitted(images(), **options)
    assert relative_rms(run(fitted, images()), run(twin, images())) < tolerance


@given(
    st.tuples(st.integers(5, 14), st.integers(5, 14)),
    st.tuples(st.integers(1, 5), st.integers(1, 5)),
    st.integers(1, 3),
    st.sampled_from(["valid", "same"]),
    st.integers(1, 12),
    st.sampled_from(["phase", "amplitude"]),
)
def test_no_window_sees_lag_zero_or_another_pairs_kernel(size, kernel_size, strides, padding, channels, mode):
    shape = Convolution(filters=9, kernel_size=kernel_size, strides=strides, padding=padding)
    optics = Optics(layout="tiled", slm=SLM(mode=mode, pitch_um=8))
    layout = layout_of(optics, shape, size, channels, Rig(f1_mm=60, f2_mm=30))
    own = layout.kernel_lags.reshape(-1, 2)
    centres = np.concatenate([own, -own]) if mode == "amplitude" else own
    meets, sees_zero = True, True
    for number, axis in enumerate(layout.geometry):
        taps = (centres[:, number] - own[:, None, number])[..., None] + axis.centre - np.arange(axis.kernel)
        meets &= ((taps >= axis.lags[0]) & (taps <= axis.lags[-1])).any(axis=2)
        sees_zero &= (own[:, number] + axis.lags[0] <= 0) & (own[:, number] + axis.lags[-1] >= 0)
        assert np.abs(own[:, number, None] + axis.lags).max() < layout.rig_period_px / 2
    assert np.array_equal(meets, np.eye(*meets.shape, dtype=bool))
    assert not sees_zero.any()
    assert layout.fill <= optics.hologram.fill


def test_scatter_belongs_to_the_device_and_has_the_size_that_theory_gives(pair):
    """Each lag gets s·|T|²/P² of power, less the envelopes, and the reference picks out half of it."""
    layer, clean = on_noisy_bench(pair[1], speckle=0.01), run(pair[1], images())
    errors = []
    for device in range(6):
        layer.select_device(device)
        errors.append(run(layer, images()) - np.sqrt(0.99) * clean)
    assert_close(errors[-1], run(layer, images()) - np.sqrt(0.99) * clean, 1e-3)
    shown = np.pad(images() / layer.input_full_scales.numpy(), [(0, 0), (0, 24), (0, 24), (0, 0)])
    envelope = np.sinc(np.fft.fftfreq(32)) * np.sinc(np.fft.fftfreq(32) / 2)
    spectra = np.fft.fft2(shown, axes=(1, 2), norm="ortho") * np.outer(envelope, envelope)[..., None]
    input_power = np.square(np.abs(spectra)).sum(axis=(1, 2, 3)).mean()
    expected = np.sqrt(0.01 * 0.93**2 * input_power / 2) / 145.8
    assert np.sqrt(np.mean(np.square(errors / layer.output_scales.numpy()))) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    "source", ["scale_error", "rotation_rad", "aberration_rad", "beam_falloff", "channel_phase_rad", "shift_px"]
)
def test_twice_an_error_does_twice_the_harm_or_more(pair, source):
    level, clean = {"scale_error": 0.01, "rotation_rad": 0.01, "shift_px": 0.5}.get(source, 0.1), run(pair[1], images())
    mild, severe = (
        relative_rms(run(on_noisy_bench(pair[1], **{source: each}), images()), clean) for each in (level, 2 * level)
    )
    assert 1e-3 < mild < severe / 1.8


def test_a_fitted_model_is_saved_whole_and_freezes(pair, tmp_path):
    expected = run(pair[1], images())
    for name, model in {"fitted": pair[1], "frozen": freeze(pair[1])}.items():
        model.save(tmp_path / f"{name}.keras")
        assert_close(run(load_model(tmp_path / f"{name}.keras"), images()), expected, 1e-4)


def test_a_layer_that_another_model_uses_too_is_fitted(pair):
    sharing = keras.Sequential([keras.Input(images().shape[1:]), keras.layers.Identity(), pair[0].layers[0]])
    assert_close(run(fit_holograms(sharing, images()), images()), run(pair[1], images()), 1e-3)


def test_signed_inputs_are_refused():
    with pytest.raises(ValueError, match="signed"):
        twin_and_fitted(images() - 0.1, noise=Noise())


def test_a_network_trains_as_its_twin_keeps_its_holograms_under_noise_and_tunes_them():
    shapes = "layer2=none layer1.filters=6 data.image_size=14 data.train_size=2000 data.val_size=300 train=tuned"
    twin, config, dataset = trained(f"optical=one_panel rig.f1_mm=30 rig.f2_mm=15 optical.hologram.steps=60 {shapes}")
    fitted = with_holograms(twin, config, dataset)
    digital = device_accuracies(twin, config, dataset)[0]
    assert digital > 0.8
    noisy_config = compose("optical/noise=lab devices=2 train.learning_rate=0.001", config)
    noisy = on_hardware(fitted, config, noisy_config, dataset)
    assert with_holograms(noisy, noisy_config, dataset) is noisy
    assert device_accuracies(noisy, noisy_config, dataset) == pytest.approx([digital] * 2, abs=0.04)
    other_panel = compose("optical.slm.crosstalk_px=0.3", config)
    assert on_hardware(fitted, config, other_panel, dataset).layers[0].awaits_holograms
    tuning = compose("data.train_size=128 train.start_rms=null", noisy_config)
    train(
        noisy,
        tuning,
        type(dataset)(dataset.train.take(slice(128)), dataset.validation, dataset.preprocessing),
        lambda *_: None,
    )
    assert 0 < np.abs(noisy.layers[0].holograms - fitted.layers[0].holograms).max() < 0.01
    assert np.array_equal(noisy.layers[0].kernel, fitted.layers[0].kernel)


def test_a_given_light_share_is_kept_and_too_much_fits_worse(pair):
    twin, greedy = twin_and_fitted(images(), hologram={"steps": 60, "light_share": 0.3})
    shares = [float(model.layers[0].light_shares[0]) for model in (pair[1], greedy)]
    assert shares[0] < 0.15 < shares[1] <= 0.3
    assert relative_rms(run(greedy, images()), run(twin, images())) > 0.05
