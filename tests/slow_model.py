"""The optical model in plain double-precision NumPy. It shares no code with optexp's."""

import keras
import numpy as np
from scipy.stats import norm

from optexp import Conv2DOptical

TURN = 2 * np.pi


def random(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def run(layer, images, **options):
    return keras.ops.convert_to_numpy(layer(images, **options))


def built(images, kernel, bias=None, **options):
    filters = kernel.shape[3] // (2 if options.get("differential") else 1)
    layer = Conv2DOptical(filters, kernel.shape[:2], use_bias=bias is not None, **{"seed": 0} | options)
    layer.build(images.shape)
    if layer.optics.weight_domain == "spatial":
        layer.kernel.assign(kernel)
    if bias is not None:
        layer.bias.assign(bias)
    return layer


def assert_close(actual, expected, tolerance=1e-5):
    assert np.shape(actual) == np.shape(expected)
    assert np.abs(actual - expected).max() <= tolerance * np.abs(expected).max()


def wanted(kernel, grid):
    """(row, column, channel, filter)."""
    p, q = np.ogrid[: grid[0], : grid[1]]
    spectrum = 0
    for a, b in np.ndindex(kernel.shape[:2]):
        turns = p * (a - (kernel.shape[0] - 1) // 2) / grid[0] + q * (b - (kernel.shape[1] - 1) // 2) / grid[1]
        spectrum = spectrum + np.exp(1j * TURN * turns)[..., None, None] * kernel[a, b].astype(float)
    floor = 1e-6 * np.abs(kernel).sum(axis=(0, 1))
    re, im = (np.where(np.abs(part) <= floor, 0.0, part) for part in (spectrum.real, spectrum.imag))
    return re + 1j * im


def nearest(values, levels):
    return np.abs(values[..., None] - levels).argmin(axis=-1)


def shown(spectrum, slm):
    amplitude = {
        "complex": np.abs(spectrum) / np.abs(spectrum).max(),
        "phase": np.ones(spectrum.shape),
        "real": spectrum.real / (np.abs(spectrum.real).max() or 1),
        "amplitude": np.abs(spectrum) / np.abs(spectrum).max(),
        "binary_phase": np.where(spectrum.real >= 0, 1.0, -1.0),
        "binary_amplitude": np.where(spectrum.real >= 0, 1.0, 0.0),
    }[slm.mode]
    phase = np.angle(spectrum) % TURN * (slm.mode in ("complex", "phase"))
    if slm.bits and slm.mode != "phase":
        levels = np.linspace(-1 if slm.mode == "real" else 0, 1, 2**slm.bits)
        amplitude = levels[nearest(amplitude, levels)]
    if slm.lut:
        grey = np.arange(slm.lut.grey[-1] + 1)
        phases = np.interp(grey, slm.lut.grey, slm.lut.phase)
        amplitudes = np.interp(grey, slm.lut.grey, slm.lut.amplitude or np.ones(len(slm.lut.grey)))
        level = nearest(np.exp(1j * phase), amplitudes * np.exp(1j * phases))
        amplitude, phase = amplitudes[level], phases[level]
    elif slm.bits:
        levels = np.linspace(0, slm.phase_range_rad or TURN, 2**slm.bits, endpoint=bool(slm.phase_range_rad))
        levels = levels[levels < TURN]
        phase = levels[nearest(np.exp(1j * phase), np.exp(1j * levels))]
    elif slm.phase_range_rad:
        ends = np.array([0, slm.phase_range_rad])
        phase = np.where(phase > ends[1], ends[nearest(np.exp(1j * phase), np.exp(1j * ends))], phase)
    return on_panel(amplitude, phase, slm.crosstalk_px / slm.macro_pixel, slm.fill_factor, slm.zero_order)


def on_panel(amplitude, phase, crosstalk, fill_factor, zero_order):
    from scipy.ndimage import correlate1d

    def blurred(drive):
        drive, weights = np.fft.fftshift(drive, (0, 1)), np.diff(norm.cdf(np.arange(-20.5, 21), scale=crosstalk))
        for axis in (0, 1):
            drive = correlate1d(drive, weights, axis, mode="nearest")
        return np.fft.ifftshift(drive, (0, 1))

    if crosstalk:
        amplitude, phase = blurred(amplitude), blurred(phase)
    return fill_factor * amplitude * np.exp(1j * phase) + zero_order


def detected(fields, bias_mode, bias, activation, channel_sum, differential):
    """From each channel's field, as (image, row, column, channel, filter)."""
    if bias_mode == "attenuator":
        fields = fields * bias
    offset = bias if bias_mode == "additive" else 0
    if channel_sum == "intensity":
        total = (np.abs(fields) ** 2).sum(axis=3)
        output = (total if activation == "sru" else np.sqrt(total)) + offset
    else:
        u = fields.sum(axis=3) + offset
        output = {"real": u.real, "relu": u.real.clip(0), "sru": np.abs(u) ** 2, "magnitude": np.abs(u)}[activation]
    return np.subtract(*np.split(output, 2, axis=3)) if differential else output


def output(layer, images, transmission=None):
    """What a `valid` layer with no stride should give."""
    optics, (height, width), (rows, columns) = layer.optics, images.shape[1:3], layer.kernel_size
    grid, weights = optics.grid or (height + rows - 1, width + columns - 1), layer.kernel.numpy()
    is_spatial = optics.weight_domain == "spatial"
    spectrum = wanted(weights, grid) if is_spatial else (weights[0] + 1j * weights[1]).swapaxes(2, 3)
    calibrated = shown(spectrum, optics.slm)
    gain = np.linalg.norm(spectrum) / np.linalg.norm(calibrated) if optics.gain == "auto" else optics.gain
    response = gain * (transmission(calibrated) if transmission else calibrated)
    bias = None if layer.bias is None else layer.bias.numpy()
    if optics.bias == "dc":
        response[0, 0] *= 1 - bias
    fields = np.fft.ifft2(np.fft.fft2(images, grid, axes=(1, 2))[..., None] * response, axes=(1, 2))
    fields = fields[:, (rows - 1) // 2 :, (columns - 1) // 2 :][:, : height - rows + 1, : width - columns + 1]
    return detected(fields, optics.bias, bias, optics.activation, optics.channel_sum, optics.differential)
