"""Square pixels against continuous optics."""

import numpy as np
import pytest
from continuous_bench import ContinuousBench, intensity, relative_rms
from scipy.ndimage import gaussian_filter
from slow_model import built, random, run

from optexp import SLM
from optexp.optics.settings import Rig

WAVELENGTH_M, FILTER_PITCH_M = 532e-9, 8e-6
IMAGES = np.abs(gaussian_filter(random(2, 14, 11, 2), (0, 0.7, 0.7, 0)))


def continuous_fields(layer, images, share, period=None):
    """(image, row, point, column, point, filter), from the transmission that the layer says its panel has."""
    geometry, filters = layer.layout().geometry, layer.fourier_filter()
    shown = float(filters.gain) * np.fft.fftshift(filters.shown.numpy(), (0, 1))
    sample_m = WAVELENGTH_M * 0.2 / ((period or geometry.rows.grid) * FILTER_PITCH_M)
    bench = ContinuousBench(
        WAVELENGTH_M,
        0.2,
        0.1,
        (*(np.arange(side) for side in images.shape[1:3]), sample_m),
        (*(np.arange(side) - side // 2 for side in geometry.grid), FILTER_PITCH_M),
        (*(-np.array(axis.samples) for axis in geometry), sample_m / 2, share * sample_m / 2),
        points=(8, 8, 6),
    )
    fields = []
    for image in images:
        spectra = [bench.spectrum(channel) for channel in np.moveaxis(image, 2, 0)]
        fields.append([sum(map(bench.field, spectra, np.moveaxis(each, 2, 0))) for each in np.moveaxis(shown, 2, 0)])
    return np.moveaxis(fields, 1, -1)


@pytest.mark.parametrize("mode", ["phase", "complex", "binary_amplitude"])
@pytest.mark.parametrize("options", [{"grid": 16}, {"grid": 17, "padding": "same", "strides": 2}], ids=str)
def test_square_pixels_equal_continuous_optics(mode, options):
    kernel = random(3, 3, 2, 2, seed=1)
    linear, camera = (
        built(IMAGES, kernel, slm=mode, activation=activation, pixels="square", **options)
        for activation in ("real", "sru")
    )
    fields = continuous_fields(linear, IMAGES, share=1)
    assert relative_rms(run(linear, IMAGES), fields.real.mean(axis=(2, 4))) < 0.01
    expected = np.stack([intensity(field) for field in fields])
    assert relative_rms(run(camera, IMAGES), expected) < 0.035
    assert relative_rms(run(camera, IMAGES, training=True), expected) < 0.05
    points = built(IMAGES, kernel, slm=mode, activation="sru", **options)
    assert relative_rms(run(points, IMAGES), expected) > 0.2


def test_a_rig_sets_the_grid_its_true_period_and_the_cameras_window():
    rig = Rig(input={"contrast": None, "bits": 16})
    slm = SLM(mode="phase", pitch_um=8, macro_pixel=59)  # P is 972.2 / 59 = 16.48
    layer = built(IMAGES, random(3, 3, 2, 2, seed=1), slm=slm, activation="sru", rig=rig)
    assert layer.layout().filter_grid == (16, 16)

    def error(share, period):
        expected = np.stack([intensity(field) for field in continuous_fields(layer, IMAGES, share, period)])
        return relative_rms(run(layer, IMAGES), expected)

    assert error(0.5, 532e-9 * 0.2 / (13.68e-6 * 8e-6 * 59)) < 0.01
    assert min(error(1, 16.48), error(0.5, 16)) > 0.03
