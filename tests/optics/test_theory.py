"""Each effect against closed-form optics or known statistics."""

import numpy as np
import pytest
import slow_model
from hypothesis import given
from hypothesis import strategies as st
from keras import ops
from scipy import stats
from slow_model import assert_close, built, random, run

from optexp import SLM, Conv2DOptical, Noise
from optexp.numerics.arrays import Complex, constant
from optexp.numerics.draws import Draws
from optexp.optics import camera
from optexp.optics import slm as panel
from optexp.optics.bench_errors import on_device
from optexp.optics.settings import Optics

IDENTITY = np.ones((1, 1, 1, 1), "float32")
FLAT = np.ones((4, 250, 250, 1), "float32")


def exposed(images, activation="sru", **noise):
    """A clear filter and a camera whose full scale is 1."""
    layer = built(images, IDENTITY, activation=activation, noise=Noise(**noise))
    layer.camera_exposure.assign([1.0, 1.0, 0.0])
    return layer


def response(noise, grid=64, channels=1, device=0, **options):
    """The complex filter that the light meets, for a kernel that asks for T = 1."""
    images = np.zeros((1, grid, grid, channels), "float32")
    layer = built(images, np.ones((1, 1, channels, 1)), noise=noise, **{"slm": "phase"} | options)
    layer.select_device(device)
    return layer.fourier_filter().response(None, *layer.draws(training=False)).numpy()[:, :, 0]


@pytest.mark.parametrize("mean", [0.02, 0.3, 1, 3, 8, 40, 5000])
def test_shot_noise_is_poisson(mean):
    photons = 10 * mean + 50
    light = FLAT * np.sqrt(mean / photons)
    counts = run(exposed(light, photons=photons), light).ravel() * photons
    assert np.abs(counts - counts.round()).max() < 1e-2
    assert counts.mean() == pytest.approx(mean, abs=4 * np.sqrt(mean / counts.size))
    assert counts.var() == pytest.approx(mean, abs=4 * np.sqrt((mean + 2 * mean**2) / counts.size))


@pytest.mark.parametrize("mean", [0.001, 0.1, 0.5, 1, 2, 3, 4, 6, 10, 30, 300])
def test_poisson_probabilities(mean):
    normal = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    counts = ops.convert_to_numpy(camera.poisson(constant(mean), constant(normal))).astype(int)
    frequencies = np.bincount(counts) / len(counts)
    assert np.abs(frequencies - stats.poisson.pmf(np.arange(len(frequencies)), mean)).max() < 2e-4


def test_read_noise_adds_its_variance():
    light = FLAT * np.sqrt(0.5)
    electrons = run(exposed(light, photons=1000, read_noise_e=30), light) * 1000
    assert electrons.var() == pytest.approx(500 + 30**2, rel=0.02)


def test_field_read_out_has_shot_noise_of_one_half_and_no_read_noise():
    field = run(exposed(FLAT, "real", photons=400, read_noise_e=50), -0.3 * FLAT) * np.sqrt(400)
    assert (field.mean(), field.std()) == pytest.approx((-6, 0.5), rel=0.01)
    assert stats.kstest(field.ravel()[:50_000], "norm", (-6, 0.5)).pvalue > 0.001


@pytest.mark.parametrize("bits", [2, 3, 6])
def test_adc_and_input_slm_level_counts(bits):
    ramp = np.linspace(-1.5, 1.5, 10_000, dtype="float32").reshape(1, 100, 100, 1)
    assert_close(np.unique(run(exposed(ramp, camera_bits=bits), ramp)), np.linspace(0, 1, 2**bits))
    assert_close(np.unique(run(exposed(ramp, "real", camera_bits=bits), ramp)), np.linspace(-1, 1, 2**bits - 1))
    for light, count in ((ramp, 2**bits - 1), (ramp.clip(0), 2**bits)):
        layer = built(light, IDENTITY, slm=SLM(input_bits=bits))
        layer(light, training=True)
        levels = np.unique(run(layer, light))
        assert len(levels) == count
        assert 0 in levels


@pytest.mark.parametrize(("mode", "low", "high"), [("phase", 0, 2 * np.pi), ("real", -1, 1), ("amplitude", 0, 1)])
def test_slm_levels(mode, low, high):
    wanted = Complex(constant(random(40, 40, 8, 1)), constant(random(40, 40, 8, 1, seed=1))).map(ops.tanh)
    slm = SLM(mode=mode, bits=3)
    drive = panel.displayed(panel.target(wanted, 1.0, slm), slm)
    levels = np.unique(drive.phase_rad if mode == "phase" else drive.amplitude)
    assert_close(levels, np.linspace(low, high, 8, endpoint=mode != "phase"))


def test_ties_go_to_the_even_level():
    phases_rad = constant(np.array([0.25, 0.75, -0.75, -0.25]) * np.pi)
    assert list(panel.phase_level(phases_rad, SLM(mode="phase", bits=2))) == [0, 2, 2, 0]
    assert panel.amplitude_level(0.0, SLM(mode="real", bits=2)) == 2


@pytest.mark.parametrize("bits", [1, 2, 3, 4])
def test_quantised_ramp_has_sinc_squared_efficiency(bits):
    ramp = np.angle(np.exp(2j * np.pi * (np.arange(512) + 0.25) / 512)).reshape(-1, 1, 1, 1)
    slm = SLM(mode="phase", bits=bits)
    shown = panel.transmission(panel.displayed(panel.Drive(phase_rad=constant(ramp)), slm), slm).numpy()
    assert abs(np.fft.fft(shown.ravel())[1] / 512) ** 2 == pytest.approx(np.sinc(2.0**-bits) ** 2, abs=1e-4)


@pytest.mark.parametrize("source", ["phase_error_rad", "flicker_rad"])
@pytest.mark.parametrize("sigma", [0.3, 1.0])
def test_strehl_ratio(source, sigma):
    point = np.zeros((1, 200, 200, 1), "float32")
    point[0, 0, 0] = 1
    layer = built(point, IDENTITY, slm="phase", activation="sru", noise=Noise(**{source: sigma}))
    assert run(layer, point)[0, 0, 0, 0] == pytest.approx(np.exp(-(sigma**2)), abs=0.01)


@given(st.integers(3, 12), st.integers(3, 12), st.integers(0, 100))
def test_a_phase_filter_conserves_energy(height, width, seed):
    images = random(1, height, width, 1, seed=seed)
    layer = built(images, IDENTITY, slm="phase", gain=1, activation="sru", weight_domain="fourier")
    layer.kernel.assign(random(*layer.kernel.shape, seed=seed))  # a 1×1 kernel's layer crops nothing
    assert run(layer, images).sum() == pytest.approx(np.square(images).sum(), rel=1e-5)


def test_amplitude_error_is_relative_and_gaussian():
    shown = response(Noise(amplitude_error=0.1), grid=200)
    assert stats.kstest(shown.real.ravel(), "norm", (1, 0.1)).pvalue > 0.001


def test_phase_gain_error_scales_every_phase_alike():
    images, slopes = random(1, 6, 6, 1), []
    layer = built(images, random(3, 3, 1, 1), slm="phase", gain=1, noise=Noise(phase_gain_error=0.05))
    drive_rad = np.angle(layer.fourier_filter().shown.numpy()) % (2 * np.pi)
    for device in range(100):
        layer.select_device(device)
        error_rad = np.angle(
            layer.fourier_filter().response(None, *layer.draws(False)).numpy() * np.exp(-1j * drive_rad)
        )
        slopes.append(error_rad.sum() / drive_rad.sum())
        assert np.abs(error_rad - slopes[-1] * drive_rad).max() < 1e-4
    assert np.std(slopes) == pytest.approx(0.05, rel=0.25)


def test_channel_phase_is_one_gaussian_number_for_each_channel():
    phase_rad = np.angle(response(Noise(channel_phase_rad=0.3), grid=2, channels=2000))
    assert np.ptp(phase_rad, axis=(0, 1)).max() < 1e-6
    assert phase_rad[0, 0].std() == pytest.approx(0.3, rel=0.06)


def test_defocus_is_quadratic_and_of_either_sign():
    phases_rad = [np.angle(response(Noise(defocus_rad=0.8), grid=8, device=n))[..., 0] for n in range(12)]
    assert {round(float(phase[4, 0]), 4) for phase in phases_rad} == {-0.8, 0.8}
    assert np.abs(phases_rad[0][[0, 2, 0, 4], [0, 0, 4, 4]]) == pytest.approx([0, 0.2, 0.8, 1.6], abs=1e-5)


def test_shift_tilts_the_impulse_response():
    images = random(2, 7, 10, 2)
    slm, noise = SLM(mode="phase", macro_pixel=2), Noise(shift_px=1.4)
    layer = built(images, random(3, 3, 2, 2), slm=slm, activation="sru", noise=noise)
    calibrated, disturbed = layer.fourier_filter().shown, layer.fourier_filter().response(None, *layer.draws(False))
    tilt = np.fft.ifft2(disturbed.numpy()[..., 0, 0]) / np.fft.ifft2(calibrated.numpy()[..., 0, 0])
    shift = np.angle([tilt[1, 0], tilt[0, 1]]) * np.array([9, 12]) / (2 * np.pi)
    assert np.hypot(*shift) == pytest.approx(0.7, rel=1e-3)
    ramp = np.exp(2j * np.pi * np.add.outer(shift[0] * np.fft.fftfreq(9), shift[1] * np.fft.fftfreq(12)))

    def shifted(shown):
        return np.fft.fft2(np.fft.ifft2(shown, axes=(0, 1)) * ramp[..., None, None], axes=(0, 1))

    assert_close(run(layer, images), slow_model.output(layer, images, shifted), 1e-3)


@pytest.mark.parametrize("share", [0.1, 0.5, 1.0])
def test_speckle_contrast(share):
    intensity = run(built(FLAT, IDENTITY, activation="sru", noise=Noise(speckle=share)), 2 * FLAT)
    assert intensity.mean() == pytest.approx(4, rel=0.01)
    assert intensity.std() / intensity.mean() == pytest.approx(np.sqrt(share * (2 - share)), rel=0.01)


def test_speckle_grain_is_the_autocorrelation_width():
    intensity = run(built(FLAT, IDENTITY, activation="sru", noise=Noise(speckle=1, speckle_grain_px=4)), FLAT)
    assert intensity.std() / intensity.mean() == pytest.approx(1, rel=0.03)
    assert np.corrcoef(intensity[:, 2:].ravel(), intensity[:, :-2].ravel())[0, 1] == pytest.approx(0.5, abs=0.03)


def test_equations_9_and_11():
    images, kernel, gamma = random(2, 8, 8, 1), random(3, 3, 1, 2), np.array([0.25, 1], "float32")
    plain = run(built(images, kernel), images)
    assert_close(run(built(images, kernel, gamma, bias_mode="attenuator"), images), gamma * plain)
    dc_term = images.sum(axis=(1, 2), keepdims=True) * kernel.sum(axis=(0, 1, 2)) / 10**2
    assert_close(run(built(images, kernel, gamma, bias_mode="dc"), images), plain - gamma * dc_term)


def test_exposure_follows_the_percentile_in_training_only():
    images = random(8, 100, 100, 1)
    layer = built(images, IDENTITY, activation="sru", noise=Noise(camera_bits=12))
    for _ in range(3):
        layer(images, training=True)
    full_scale = layer.camera_exposure.numpy()[0]
    assert full_scale == pytest.approx(np.percentile(images**2, 99.9), rel=0.1)
    assert run(layer, 5 * images).max() == pytest.approx(full_scale)
    assert layer.camera_exposure.numpy()[0] == full_scale


DEVICE_ERRORS = Noise(phase_error_rad=0.2, amplitude_error=0.1, shift_px=0.5, channel_phase_rad=0.2, camera_bits=16)


@pytest.mark.parametrize("is_exposed", [False, True])
def test_an_image_does_not_depend_on_its_batch(is_exposed):
    images = random(4, 8, 8, 2) * np.array([1, 9, 0.1, 3], "float32").reshape(-1, 1, 1, 1)
    layer = built(images, random(3, 3, 2, 2), slm=SLM(mode="phase", input_bits=16), noise=DEVICE_ERRORS)
    if is_exposed:
        layer(images[:1], training=True)
    assert_close(run(layer, images[:1]), run(layer, images)[:1], 1e-4)


def test_draws_repeat_by_seed_and_differ_otherwise():
    images = np.repeat(random(1, 8, 8, 2), 2, axis=0)

    def layer(noise, seed=0):
        return built(images, random(3, 3, 2, 2), noise=noise, seed=seed)

    bench = layer(Noise(phase_error_rad=0.3))
    first = run(bench, images)
    assert np.array_equal(first, run(bench, images))
    assert not np.allclose(run(bench, images, training=True), run(bench, images, training=True))
    assert not np.allclose(first, run(layer(Noise(phase_error_rad=0.3), seed=1), images))
    steps = []
    for _ in range(2):  # as when a validation comes between two epochs
        bench.select_device(0)
        steps.append(run(bench, images, training=True))
    assert not np.allclose(*steps)
    bench.select_device(1)
    assert not np.allclose(first, run(bench, images))
    speckle, twin = layer(Noise(speckle=0.5)), layer(Noise(speckle=0.5))
    first = run(speckle, images)
    assert np.array_equal(first, run(twin, images))
    assert not np.allclose(first[0], first[1])
    assert not np.allclose(first, run(speckle, images))
    assert Conv2DOptical(1, 1).seed != Conv2DOptical(1, 1).seed


def test_an_aberration_has_its_rms_and_neither_tilt_nor_defocus():
    phase_rad = np.fft.fftshift(np.angle(response(Noise(aberration_rad=0.2), grid=101))[..., 0])
    y, x = np.mgrid[-1:1:101j, -1:1:101j]
    assert phase_rad.std() == pytest.approx(0.2, rel=0.02)
    for shape in (x, y, x**2 + y**2):
        assert abs(np.corrcoef(phase_rad.ravel(), shape.ravel())[0, 1]) < 0.01


@pytest.mark.parametrize("grid", [12, 200], ids=["as a matrix", "as shifted copies"])
def test_a_devices_crosstalk_is_the_nominal_blur_with_another_width(grid):
    drive, slm = np.abs(random(grid, grid + 1, 1, 1)), SLM(mode="amplitude", crosstalk_px=0.3)
    blurred = panel.blurred(panel.Drive(constant(drive)), slm, spread=constant(1.5)).amplitude
    assert_close(ops.convert_to_numpy(blurred), slow_model.on_panel(drive, 0 * drive, 0.45, 1, 0).real)


def test_the_crosstalk_error_is_relative():
    dot, optics = np.zeros((5, 5, 1, 1)), Optics(slm=SLM(crosstalk_px=0.5), noise=Noise(crosstalk_error=0.2))
    dot[0, 0] = 1
    devices = (Draws("device", ops.convert_to_tensor(number, "int64")) for number in range(100))
    peaks = np.array(
        [float(on_device(panel.Drive(constant(dot)), optics, each).amplitude[0, 0, 0, 0]) for each in devices]
    )
    sigmas_px = 0.5 / stats.norm.ppf((1 + np.sqrt(peaks)) / 2)
    assert stats.kstest(sigmas_px, "norm", (0.5, 0.1)).pvalue > 0.001


def test_the_beam_is_gaussian_and_falls_by_its_share_over_half_the_input():
    field = run(built(FLAT, IDENTITY, noise=Noise(beam_falloff=0.2)), FLAT)[0, ..., 0]
    curvature = np.polyfit(np.arange(250) / 125, np.log(field[100]), 2)[0]
    assert (np.exp(curvature), field.max()) == pytest.approx((0.8, 1), rel=1e-3)


def test_quick_draws_are_gaussian_and_independent():
    def drawn(stream, count):
        pair = Draws(stream, ops.convert_to_tensor(count, "int32")).quick_pair((500, 500)).numpy().ravel()
        return [pair.real, pair.imag]

    parts = np.array([*drawn("a", 0), *drawn("a", 1), *drawn("b", 0)])
    for part in parts:
        assert stats.kstest(part, "norm").pvalue > 1e-3
        assert np.abs(np.fft.rfft(part)).max() ** 2 < 20 * len(part)  # white
    for power in (1, 2):
        assert np.abs(np.corrcoef(parts**power) - np.eye(6)).max() < 0.008


@pytest.mark.parametrize("mean", [0.5, 4, 30])
def test_shot_and_read_noise_from_one_draw_have_the_law_of_two(mean):
    light = FLAT * np.sqrt(mean / 1000)
    electrons = run(exposed(light, photons=1000, read_noise_e=2), light).ravel() * 1000
    levels, counts = np.linspace(0.1, mean + 20, 50), np.arange(100)
    exact = stats.norm.cdf(levels[:, None], counts, 2) @ stats.poisson.pmf(counts, mean)
    assert np.abs((electrons[:, None] < levels).mean(axis=0) - exact).max() < 0.005
