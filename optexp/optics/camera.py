"""The detector: exposure, shot noise, read noise, clipping and the ADC. These return values, not gradients."""

import math

import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor, constant, fused, indicator, quantise, reciprocal
from optexp.numerics.draws import Draws
from optexp.optics.settings import Noise

EXPOSURE_SAMPLES = 2**15
SATURATED_SHARE = 0.001
BLURRING_READ_NOISE_E = 2.0  # from here on, single counts do not show
EXACT_COUNTS = 8  # photon counts below this come from the Poisson law itself


def full_scale(frames: list[Tensor]) -> Tensor:
    """About the 99.9th percentile of intensity, from an even sample; the sample's peak where that is 0."""
    spread = constant(np.arange(EXPOSURE_SAMPLES // len(frames)) * (math.sqrt(5) - 1) / 2 % 1)
    size = ops.cast(ops.size(frames[0]), "int32")
    places = ops.minimum(ops.cast(spread * ops.cast(size, "float32"), "int32"), size - 1)
    sample = ops.concatenate([ops.take(ops.reshape(frame, (-1,)), places) for frame in frames])
    brightest = ops.top_k(sample, round(EXPOSURE_SAMPLES * SATURATED_SHARE))[0]
    return ops.where(brightest[-1] > 0, brightest[-1], brightest[0])


def measure_intensity(intensity: Tensor, full_scale: Tensor, noise: Noise, draws: Draws) -> Tensor:
    """What a camera records, in the units of the intensity."""
    if noise.photons:
        shape, figures = ops.shape(intensity), (full_scale, constant(noise.photons), constant(noise.read_noise_e))
        if noise.read_noise_e >= BLURRING_READ_NOISE_E:
            intensity = _with_blurred_counts(intensity, *figures, draws.quick_normal(shape))
        else:
            normal = draws.quick_pair(shape)
            intensity = _with_whole_counts(intensity, *figures, normal.re, normal.im)
    if not noise.camera_bits:
        return ops.minimum(intensity, full_scale)
    return _digitised(intensity, full_scale, constant(2**noise.camera_bits - 1))


@fused
def _with_whole_counts(
    intensity: Tensor, full_scale: Tensor, photons: Tensor, read_noise_e: Tensor, shot: Tensor, read: Tensor
) -> Tensor:
    electrons = poisson(intensity * (photons * reciprocal(full_scale)), shot) + read_noise_e * read
    return ops.maximum(electrons, 0.0) * (full_scale / photons)


@fused
def _with_blurred_counts(
    intensity: Tensor, full_scale: Tensor, photons: Tensor, read_noise_e: Tensor, normal: Tensor
) -> Tensor:
    """One draw gives shot and read noise together, with their mean, variance and skew."""
    mean = intensity * (photons * reciprocal(full_scale))
    variance = mean + ops.square(read_noise_e)
    skew = mean / (6 * variance)
    electrons = mean + ops.sqrt(variance - 2 * ops.square(skew)) * normal + skew * (ops.square(normal) - 1)
    return ops.maximum(electrons, 0.0) * (full_scale / photons)


@fused
def _digitised(intensity: Tensor, full_scale: Tensor, steps: Tensor) -> Tensor:
    return ops.round(ops.minimum(intensity, full_scale) * (steps * reciprocal(full_scale))) * (full_scale / steps)


def measure_field(field: Tensor, full_scale: Tensor, noise: Noise, draws: Draws) -> Tensor:
    """An interferometric read-out: shot noise of ½ in √photon units, and an ADC with a level at 0."""
    peak = ops.sqrt(full_scale)
    share = field * reciprocal(peak)
    if noise.photons:
        share = share + draws.quick_normal(ops.shape(field)) * (0.5 / math.sqrt(noise.photons))
    share = ops.minimum(ops.maximum(share, -1.0), 1.0)
    if noise.camera_bits:
        share = quantise(share, 2.0 ** (noise.camera_bits - 1) - 1)
    return share * peak


def poisson(mean: Tensor, normal: Tensor) -> Tensor:
    """Poisson counts, by inverting the distribution at the quantile of a unit Gaussian.

    Keras has no Poisson sampler. Low counts are found from the exact probabilities, and higher ones from
    the Cornish-Fisher expansion, whose probabilities are within 2e-4 there.
    """
    square = ops.square(normal)
    spread = ops.sqrt(mean)
    bounded = ops.maximum(spread, 1.0)
    tail = ((3.0 * square + 7.0) * square - 16.0) / (810.0 * bounded) - normal * (square + 2.0) / 72.0
    expansion = ops.floor(mean + spread * normal + (square + 2.0) / 6.0 + tail / bounded)
    quantile = 0.5 + 0.5 * ops.erf(normal * math.sqrt(0.5))
    probability = ops.exp(-mean)
    cumulative = probability
    is_above = indicator(quantile > cumulative)
    count = is_above
    for k in range(1, EXACT_COUNTS):
        probability = probability * mean / k
        cumulative = cumulative + probability
        is_above = indicator(quantile > cumulative)
        count = count + is_above
    return ops.maximum(count, is_above * expansion)
