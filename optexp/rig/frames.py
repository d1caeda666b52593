"""One layer's filters as the grey codes to send to the panel."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from keras import ops

from optexp.data.pictures import read_picture
from optexp.experiment.schema import Stage
from optexp.numerics.arrays import constant
from optexp.optics import slm as panel
from optexp.optics.geometry import size_text
from optexp.rig.export_options import ExportOptions
from optexp.support.errors import BadInput

DEFAULT_RESOLUTION_PX = (1920, 1080)


@dataclass(frozen=True)
class PanelLayout:
    """Where a layer's filter lies on the panel. Pairs are (x, y), as on a datasheet."""

    stage: Stage
    options: ExportOptions

    def __post_init__(self) -> None:
        corners = zip(self.corner, self.size, self.resolution, strict=True)
        if any(start < 0 or start + size > panel_size for start, size, panel_size in corners):
            raise BadInput(
                f"{self.stage.name}'s filter takes {size_text(self.size)} panel pixels, and does not fit on a "
                f"{size_text(self.resolution)} panel about pixel {self.centre}: change --resolution or --centre"
            )
        if self.options.image_format == "bmp" and self.code_type != np.uint8:
            raise BadInput(f"{self.stage.name}'s grey codes have more than the 8 bits of a BMP: use --format png")
        if self.options.wavelength_nm and not self.pitch_um:
            raise BadInput(f"{self.stage.name}'s panel has no pitch: give --pitch-um")

    @property
    def resolution(self) -> tuple[int, int]:
        return self.options.resolution or self.stage.layer.slm.resolution_px or DEFAULT_RESOLUTION_PX

    @property
    def pitch_um(self) -> float | None:
        return self.options.pitch_um or self.stage.layer.slm.pitch_um

    @property
    def centre(self) -> tuple[int, int]:
        return self.options.centre or (self.resolution[0] // 2, self.resolution[1] // 2)

    @property
    def size(self) -> tuple[int, ...]:
        return tuple(side * self.stage.layer.slm.macro_pixel for side in self.stage.geometry.grid[::-1])

    @property
    def flips(self) -> tuple[bool, bool]:
        return self.options.flip in ("horizontal", "both"), self.options.flip in ("vertical", "both")

    @property
    def corner(self) -> tuple[int, ...]:
        macro_pixel = self.stage.layer.slm.macro_pixel
        sides = zip(self.centre, self.stage.geometry.grid[::-1], self.flips, strict=True)
        return tuple(at - (side - flipped) // 2 * macro_pixel - macro_pixel // 2 for at, side, flipped in sides)

    @property
    def window(self) -> tuple[slice, ...]:
        return tuple(slice(start, start + size) for start, size in zip(self.corner, self.size, strict=True))[::-1]

    @property
    def code_type(self) -> type:
        slm = self.stage.layer.slm
        top = max(slm.lut.grey) if slm.lut else 2 ** (slm.bits or 1) - 1
        return np.uint8 if top < 256 else np.uint16

    @property
    def input_pitch_um(self) -> list[float] | None:
        """λf/(P·Δ), where Δ is a filter pixel."""
        wavelength_nm, focal_length_mm = self.options.wavelength_nm, self.options.focal_length_mm
        if not (wavelength_nm and focal_length_mm and self.pitch_um):
            return None
        return [wavelength_nm * focal_length_mm / (size * self.pitch_um) for size in self.size]

    def frames(self, target: panel.Drive) -> Iterator[tuple[int, int, str, np.ndarray]]:
        """(filter, channel, part, codes). Outside the filter, a panel rests at its darkest or its first level."""
        slm = self.stage.layer.slm
        for part, values in (("amplitude", target.amplitude), ("phase", target.phase_rad)):
            if values is None:
                continue
            resting = panel.phase_levels(slm).grey[0] if part == "phase" else int(panel.amplitude_level(0.0, slm))
            frame = np.full(self.resolution[::-1], resting, self.code_type)
            for f, planes in enumerate(np.moveaxis(ops.convert_to_numpy(values), (2, 3), (0, 1))):
                spread = self._spread(planes)
                codes = self._phase_codes(spread) if part == "phase" else panel.amplitude_level(constant(spread), slm)
                for channel, plane in enumerate(ops.convert_to_numpy(codes)):
                    frame[self.window] = plane
                    yield f, channel, part, frame

    def levels(self) -> dict[str, Any]:
        """What each grey code does to the light."""
        slm, table = self.stage.layer.slm, {}
        if slm.modulation.amplitude:
            codes = np.arange(2 ** (slm.bits or 1))
            table["amplitude"] = {"code": codes.tolist(), "amplitude": panel.amplitude_of_level(codes, slm).tolist()}
        if slm.has_phase_response:
            grey, phase_rad, amplitude, _ = panel.phase_levels(slm)
            table["phase"] = {"code": grey.tolist(), "phase_rad": phase_rad.tolist(), "amplitude": amplitude.tolist()}
        return table

    def _spread(self, planes: np.ndarray) -> np.ndarray:
        flipped = np.flip(np.fft.fftshift(planes, axes=(1, 2)), tuple(2 - n for n in (0, 1) if self.flips[n]))
        macro_pixel = self.stage.layer.slm.macro_pixel
        return flipped.repeat(macro_pixel, axis=1).repeat(macro_pixel, axis=2)

    def _phase_codes(self, phase_rad: np.ndarray) -> np.ndarray:
        slm = self.stage.layer.slm
        levels = panel.phase_levels(slm)
        level = panel.phase_level(constant(self.options.phase_sign * phase_rad), slm)
        if self.options.adds_phase:  # to the filter as it was trained, which is the quantised one
            total_rad = levels.phase_rad[level] + self._added_phase_rad
            level = panel.phase_level(constant(np.angle(np.exp(1j * total_rad))), slm)
        return levels.grey[level]

    @cached_property
    def _added_phase_rad(self) -> np.ndarray:
        y, x = np.ogrid[self.window]
        carrier_x, carrier_y = self.options.carrier or (0.0, 0.0)
        turns = carrier_x * (x - self.centre[0]) + carrier_y * (y - self.centre[1])
        if self.options.flatness and self.options.flatness_2pi:
            flatness = read_picture(self.options.flatness)
            if flatness.shape != (*self.resolution[::-1], 1):
                raise BadInput(
                    f"{self.options.flatness} should be a grey bitmap of {size_text(self.resolution)} pixels"
                )
            turns = turns + flatness[..., 0][self.window] / self.options.flatness_2pi
        return 2 * math.pi * turns
