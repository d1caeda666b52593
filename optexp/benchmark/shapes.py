"""One phase-only layer at other sizes, against the plain way to write it with `rfft2d` and `einsum`."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
import tensorflow as tf

from optexp.benchmark.timing import Turn, medians_ms, timed
from optexp.layers.optical import Conv2DOptical


class Shape(NamedTuple):
    batch: int
    height: int
    width: int
    channels: int
    filters: int
    kernel: int

    def __str__(self) -> str:
        return "{} × {}×{}, {}→{} {kernel}×{kernel}".format(*self[:5], kernel=self.kernel)


SHAPES = [
    Shape(1, 28, 28, 32, 32, 3),
    Shape(512, 28, 28, 32, 32, 3),
    Shape(32, 28, 28, 64, 64, 3),
    Shape(1, 28, 28, 256, 256, 3),
    Shape(16, 28, 28, 256, 256, 3),
    Shape(128, 32, 32, 3, 64, 7),
    Shape(16, 37, 101, 16, 32, 5),
    Shape(8, 101, 101, 3, 16, 3),
    Shape(8, 224, 224, 3, 64, 7),
    Shape(8, 320, 320, 3, 16, 3),
    Shape(1, 509, 509, 8, 8, 3),
    Shape(1, 480, 640, 3, 64, 7),
    Shape(1, 1024, 1024, 1, 8, 3),
    Shape(8, 1024, 1024, 3, 16, 3),
]


def compare(rounds: int) -> pd.DataFrame:
    lines = []
    for shape in SHAPES:
        layer = Conv2DOptical(shape.filters, shape.kernel, slm="phase", activation="sru", use_bias=False)
        images = tf.random.uniform(shape[:4])
        layer.build(images.shape)
        kernel = tf.Variable(layer.kernel.value)
        turns = {
            "ours": _turn(layer, images, layer.kernel.value),
            "plain": _turn(lambda images, kernel=kernel: plain_layer(images, kernel), images, kernel),
        }
        ours_ms, plain_ms = medians_ms(turns, rounds).values()
        lines.append([str(shape), f"{ours_ms:.1f}", f"{plain_ms:.1f}", f"{ours_ms / plain_ms:.2f}"])
    return pd.DataFrame(lines, columns=["forward and backward", "optexp (ms)", "plain (ms)", "ratio"])


def plain_layer(images: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    size, (_, height, width, _) = kernel.shape[0], images.shape
    grid = [height + size - 1, width + size - 1]
    wanted = tf.math.conj(tf.signal.rfft2d(tf.transpose(kernel, (2, 3, 0, 1)), grid))
    power = tf.math.real(wanted) ** 2 + tf.math.imag(wanted) ** 2
    shown = wanted * tf.complex(tf.sqrt(tf.reduce_mean(power) / (power + 1e-20)), 0.0)
    spectrum = tf.signal.rfft2d(tf.transpose(images, (0, 3, 1, 2)), grid)
    field = tf.signal.irfft2d(tf.einsum("bcpq,cfpq->bfpq", spectrum, shown), grid)
    return tf.transpose(field[..., : height - size + 1, : width - size + 1], (0, 2, 3, 1)) ** 2


def _turn(layer: Callable[..., tf.Tensor], images: tf.Tensor, kernel: tf.Variable) -> Turn:
    @tf.function(autograph=False)
    def gradients(images: tf.Tensor) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(images)
            loss = tf.reduce_sum(layer(images))
        return tape.gradient(loss, [kernel, images])

    return timed(lambda: gradients(images)[0].numpy())
