"""The light's way through a tiled layer.

No whole frame is transformed for an image. The lags that each pair of tile and filter can reach are cut out of the
hologram's impulse response, and run on the ordinary correlator as one wide kernel each. That is exact.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from keras import ops

from optexp.numerics.arrays import Complex, Tensor, constant, quantise, straight_through
from optexp.numerics.draws import Draws
from optexp.optics import calibrated, lenses, propagation
from optexp.optics.bench_errors import filter_shift
from optexp.optics.geometry import LAG_MARGIN
from optexp.optics.holograms.panel import device_transmission
from optexp.optics.holograms.response import impulse_response, lag_axes
from optexp.optics.holograms.wanted import tile_illumination
from optexp.optics.input_panel import beam_profile
from optexp.optics.layouts import TiledLayout
from optexp.optics.light import Light


@dataclass(frozen=True)
class TiledCorrelator:
    """A tiled layout with its holograms, as (hologram, part, row, column), and each channel's full scale."""

    layout: TiledLayout
    holograms: Tensor
    input_full_scales: Tensor

    def shown_channels(self, images: Tensor) -> list[Tensor]:
        """Each input frame's channels, as shares of full scale: one frame, or bit planes."""
        bits = self.layout.optics.slm.input_bits or 1
        top = 2**bits - 1
        shares = images / self.input_full_scales[:, None]
        shown = quantise(ops.clip(shares, 0.0, 1.0), top)
        if not self.layout.rig.input.binary:
            return [straight_through(shown, shares)]
        levels = ops.round(shown * top)
        return [straight_through(ops.mod(ops.floor(levels / 2**bit), 2), shares) for bit in range(bits)]

    def tiles(self, channels: Tensor) -> Tensor:
        """The field that leaves the input panel, as (row, column, tile, batch): with references, gaps and the leak."""
        layout, leak = self.layout, self.layout.rig.input.leak
        gaps = [(0, pitch - size) for pitch, size in zip(layout.tiling.pitch, layout.image_size, strict=True)]
        with_references = ops.pad(channels, [(0, 0), (0, 0), (0, layout.reference_tiles), (0, 0)], constant_values=1.0)
        return leak + (1 - leak) * ops.pad(with_references, [*gaps, (0, 0), (0, 0)])

    def blocks(self, device: Draws, step: Draws) -> list[Tensor]:
        """The wide kernels as this device shows them, in the form that `light` takes."""
        geometry = self.layout.tile_geometry
        cut_outs = [self._wide_kernels(number, device, step) for number in range(self.layout.holograms)]
        response = Complex(
            ops.concatenate([each.re for each in cut_outs], 2), ops.concatenate([each.im for each in cut_outs], 2)
        )
        for number, (axis, lags) in enumerate(zip(geometry, self._tile_lags(), strict=True)):
            response = response.transformed(
                number, Complex.constant(lenses.phasors(-np.arange(axis.grid), lags, axis.grid))
            )
        if (misplaced_rad := self._tile_errors_rad(device)) is not None:
            response = response.times(Complex.phasor(misplaced_rad))
        if self.layout.calibration:  # a tile is small beside the panel's flatness, so it has one phase
            response = response.times(Complex.phasor(constant(np.angle(tile_illumination(self.layout)))))
        return propagation.real_blocks(response, geometry, hermitian=False)

    def light(self, tiles: Tensor, blocks: Sequence[Tensor], device: Draws) -> Light:
        """In each filter's window, as (row, column, filter, batch)."""
        layout = self.layout
        if layout.optics.noise.beam_falloff:
            tiles = tiles * self._on_tiles(beam_profile(layout.input_samples, layout.optics.noise.beam_falloff, device))
        if layout.calibration:
            tiles = tiles * self._on_tiles(constant(np.abs(calibrated.illumination(layout, *layout.stop_places))))
        return propagation.coherent_light(tiles, blocks, layout.tile_geometry, layout.intensity_window)

    def efficiency(self, images: Tensor, device: Draws, step: Draws) -> float:
        """The share of the channels' power on the pixels that are read in one frame. The references are not counted."""
        channels = self.shown_channels(images)[-1]
        signal = self.tiles(channels) - self.tiles(ops.zeros_like(channels))
        detected = float(ops.sum(self.light(signal, self.blocks(device, step), device).intensity()))
        offered = float(ops.sum(ops.square(signal))) * self.layout.holograms
        return self.layout.camera_share**2 * detected / offered if offered else 0.0

    def response(self, number: int, device: Draws, step: Draws) -> Complex:
        """One hologram's impulse response, in the order of `lag_axes`."""
        optics, axes = self.layout.optics, lag_axes(self.layout)
        shown = device_transmission(self.holograms[number], optics, device, step[number])
        response = impulse_response(calibrated.as_the_light_meets(shown, self.layout), axes)
        if not optics.noise.shift_px:
            return response
        down_px, across_px = filter_shift(optics.slm, optics.noise, device)
        down, across = (constant(2 * math.pi * axis.lags / self.layout.rig_period_px) for axis in axes)
        return response.times(Complex.phasor(down_px * down[:, None] + across_px * across))

    def _tile_lags(self) -> list[np.ndarray]:
        return [axis.lags[0] - LAG_MARGIN + np.arange(axis.grid) for axis in self.layout.tile_geometry]

    def _wide_kernels(self, number: int, device: Draws, step: Draws) -> Complex:
        """(row lag, column lag, filter, tile)."""
        (down, across), (row_lags, column_lags) = lag_axes(self.layout), self._tile_lags()
        centres = self.layout.kernel_lags[: len(self.layout.filters_in(number))]
        rows = down.index(row_lags[:, None, None, None] + centres[..., 0]) * len(across.lags)
        columns = across.index(column_lags[:, None, None] + centres[..., 1])
        places = ops.convert_to_tensor(rows, "int32") + ops.convert_to_tensor(columns, "int32")
        return self.response(number, device, step).map(lambda part: ops.take(ops.reshape(part, (-1,)), places, axis=0))

    def _tile_errors_rad(self, device: Draws) -> Tensor | None:
        """Each tile's own phase and displacement, as a phase on its spectrum. The camera follows the tiles' middle."""
        layout, noise = self.layout, self.layout.optics.noise
        if not (noise.channel_phase_rad or noise.scale_error or noise.rotation_rad):
            return None
        rows, columns = (constant(places) for places in (layout.tile_corners - layout.tile_corners.mean(axis=0)).T)
        scale, turn_rad = (
            device["scale"].normal(sigma=noise.scale_error),
            device["turn"].normal(sigma=noise.rotation_rad),
        )
        down, across = (constant(2 * math.pi * np.fft.fftfreq(axis.grid)) for axis in layout.tile_geometry)
        return (
            device["channel phase"].normal((layout.tiles,), noise.channel_phase_rad)
            + down[:, None, None, None] * (scale * rows + turn_rad * columns)
            + across[:, None, None] * (scale * columns - turn_rad * rows)
        )

    def _on_tiles(self, profile: Tensor) -> Tensor:
        """From the field stop's (row, column) to (row, column, tile, 1)."""
        layout, (height, width) = self.layout, self.layout.tiling.pitch
        corners = layout.corners_in_stop.tolist()
        on_tiles = [profile[row : row + height, column : column + width] for row, column in corners]
        return ops.stack(on_tiles, axis=2)[..., None]
