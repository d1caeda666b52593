"""The paper's Listing 1, kept deliberately plain: one inverse FFT for each pair of channel and filter.

It shares no arithmetic with the fast correlator, so that tests and the benchmark can hold one against the other.
"""

from typing import Any

import keras
from keras import ops


class Listing1Conv2D(keras.layers.Layer):
    """A `valid` optical convolution in `complex` or `phase` mode, with automatic gain."""

    def __init__(self, filters: int, kernel_size: tuple[int, int], mode: str, activation: str, use_bias: bool) -> None:
        super().__init__()
        self.filters, self.kernel_size, self.mode = filters, kernel_size, mode
        self.activation, self.use_bias = activation, use_bias

    def build(self, input_shape: tuple[Any, ...]) -> None:
        self.kernel = self.add_weight((*self.kernel_size, input_shape[3], self.filters), "glorot_uniform")
        self.bias = self.add_weight((self.filters,), "zeros") if self.use_bias else ops.zeros(self.filters)

    def call(self, images: Any) -> Any:
        (_, height, width, _), (kernel_height, kernel_width) = images.shape, self.kernel_size
        top, left = (kernel_height - 1) // 2, (kernel_width - 1) // 2
        grid = (height + kernel_height - 1, width + kernel_width - 1)
        x_re, x_im = _spectrum(_padded(ops.transpose(images, (0, 3, 1, 2)), grid))
        kernels = ops.transpose(self.kernel, (3, 2, 0, 1))
        t_re, t_im = _spectrum(ops.roll(_padded(kernels, grid), (-top, -left), (2, 3)))
        t_im = -t_im  # a correlation, not a convolution
        if self.mode == "phase":
            t_re, t_im = _phase_only(t_re, t_im, 1e-6 * ops.sum(ops.abs(kernels), (2, 3), keepdims=True))
        outputs = []
        for f in range(self.filters):
            by_channel = ops.ifft2((x_re * t_re[f] - x_im * t_im[f], x_re * t_im[f] + x_im * t_re[f]))
            u_re, u_im = (ops.sum(part, axis=1) for part in by_channel)
            u_re = u_re + self.bias[f]
            outputs.append(u_re**2 + u_im**2 if self.activation == "sru" else u_re)
        rows, columns = height - kernel_height + 1, width - kernel_width + 1
        return ops.stack(outputs, axis=3)[:, top : top + rows, left : left + columns]


def _padded(planes: Any, grid: tuple[int, int]) -> Any:
    return ops.pad(planes, [(0, 0), (0, 0), (0, grid[0] - planes.shape[2]), (0, grid[1] - planes.shape[3])])


def _spectrum(planes: Any) -> tuple[Any, Any]:
    return ops.fft2((planes, ops.zeros_like(planes)))


def _phase_only(re: Any, im: Any, floor: Any) -> tuple[Any, Any]:
    gain = ops.sqrt(ops.mean(re**2 + im**2))
    re, im = (ops.where(ops.abs(part) <= floor, part - ops.stop_gradient(part), part) for part in (re, im))
    re = ops.where(ops.equal(re**2 + im**2, 0.0), 1.0, re)
    scale = gain / ops.sqrt(re**2 + im**2)
    return re * scale, im * scale
