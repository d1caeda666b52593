"""One layer's filters as the grey codes to send to the panel, and what those codes then do to the light."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from keras import ops

from optexp.layers.optical import Conv2DOptical
from optexp.numerics.arrays import Tensor, constant
from optexp.optics import slm as panel
from optexp.optics.bench_errors import disturbed_transmission, on_device
from optexp.optics.settings import Noise
from optexp.rig.added_phase import AddedPhase
from optexp.rig.codes import CodeTable, code_tables
from optexp.rig.depths import frame_bits
from optexp.rig.frame_files import code_type, write_frame
from optexp.rig.rewrapping import rewrapped_levels
from optexp.rig.trained_filter import TrainedFilter
from optexp.support.console import progress_bars

PIXELS_AT_ONCE = 2**21
ERRORS_OF_THE_CODES = ("crosstalk_error", "phase_gain_error")  # they depend on where the phase wraps

# For each part of the filter, the level of each (row, column, frame). Zero frequency comes first.
Levels = dict[str, np.ndarray]


@dataclass(frozen=True)
class WrittenFilter:
    """A layer's frames. Where they are not what the layer itself models, the responses are gain·T of their codes."""

    files: list[dict[str, Any]]
    gain: complex
    response: np.ndarray | None = None
    response_on_device: np.ndarray | None = None


class FilterFrames:
    """The frames of a layer whose panel has levels."""

    def __init__(self, layer: Conv2DOptical, added: AddedPhase) -> None:
        self.layer, self.added, self.window = layer, added, added.window
        self.slm, self.filter = self.window.slm, TrainedFilter.of(layer)
        self.tables: dict[str, CodeTable] = code_tables(self.slm, self.window.options.phase_sign)
        self.shape = self.filter.shape

    def write(self, folder: Path) -> WrittenFilter:
        """Write them under `frames/`."""
        files, decoded = [], []
        noise = Noise(**{name: getattr(self.layer.active_optics.noise, name) for name in ERRORS_OF_THE_CODES})
        is_as_modelled = not (self._moves_wraps or any(table.is_rounded for table in self.tables.values()))
        with progress_bars() as bars:
            task = bars.add_task(self.layer.name, total=self.shape[2] * self.shape[3] * len(self.tables))
            for frames in self._batches():
                levels = self._levels(frames)
                for entry in self._write_batch(folder, frames, levels):
                    files.append(entry)
                    bars.advance(task)
                if not is_as_modelled:
                    decoded.append([self._transmission(levels, each) for each in dict.fromkeys([Noise(), noise])])
        gain = self.filter.gain
        if is_as_modelled:
            return WrittenFilter(files, gain)
        shown = np.concatenate(decoded, axis=3).reshape(-1, *self.shape)
        trained = self.filter.shown()
        # The laser makes up for light that the codes lose, and the reference beam follows their piston.
        overlap = complex(np.vdot(trained, shown[0]))
        matched_gain = gain * float(np.vdot(trained, trained).real) / overlap if overlap else gain
        return WrittenFilter(files, matched_gain, matched_gain * shown[0], matched_gain * shown[-1])

    @property
    def _moves_wraps(self) -> bool:
        return self.slm.has_phase_response and (self.window.options.phase_sign < 0 or not self.added.is_empty)

    def _batches(self) -> list[range]:
        count = self.shape[2] * self.shape[3]
        size = max(PIXELS_AT_ONCE // (self.window.size_px[0] * self.window.size_px[1]), 1)
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def _in_cells(self, values: Tensor, frames: range) -> np.ndarray:
        """Some frames of (row, column, filter, channel) values, with a value for each cell."""
        chosen = ops.reshape(values, (*self.shape[:2], -1))[:, :, frames.start : frames.stop]
        centred = np.fft.fftshift(ops.convert_to_numpy(chosen), (0, 1))
        return np.fft.ifftshift(_enlarged(centred, self.slm.macro_pixel // self.added.cell_px), (0, 1))

    def _levels(self, frames: range) -> Levels:
        levels = {part: self._in_cells(values, frames) for part, values in self.filter.levels.items()}
        levels_rad = self.tables["phase"].phase_rad if self._moves_wraps else None
        if levels_rad is not None:
            start_rad, wanted_rad = (
                self._in_cells(drive.phase_rad, frames) + self._added_rad
                for drive in (self.filter.levelled, self.filter.drive)
            )
            sigma_px = self.slm.crosstalk_px / self.added.cell_px
            levels["phase"] = rewrapped_levels(start_rad, wanted_rad, levels_rad, sigma_px)
        return levels

    @cached_property
    def _added_rad(self) -> np.ndarray:
        """With the piston that lays the trained stroke over that of a panel whose phase runs the other way."""
        trained_rad = panel.phase_levels(self.slm).phase_rad
        piston_rad = (self.window.options.phase_sign * trained_rad).min() - trained_rad.min()
        cell_px = self.added.cell_px
        added_rad = np.angle(np.exp(1j * self.added.total_rad()[::cell_px, ::cell_px]))
        return np.fft.ifftshift(piston_rad + added_rad)[:, :, None].astype(np.float32)

    def frame(self, number: int) -> np.ndarray:
        """One whole frame of a panel that modulates a single part."""
        ((part, levels),) = self._levels(range(number, number + 1)).items()
        return self._on_panel(part, levels[:, :, 0])

    def _on_panel(self, part: str, levels: np.ndarray) -> np.ndarray:
        """Outside the filter, a panel rests at its darkest or its first level."""
        table = self.tables[part]
        resting = table.code[np.abs(table.amplitude).argmin() if part == "amplitude" else 0]
        frame = np.full(self.window.resolution_px[::-1], resting, code_type(frame_bits(self.slm)))
        self.window.within(frame)[:] = _enlarged(np.fft.fftshift(table.code[levels]), self.added.cell_px)
        return frame

    def _write_batch(self, folder: Path, frames: range, levels: Levels) -> Iterator[dict[str, Any]]:
        for part in self.tables:
            for number, plane in zip(frames, np.moveaxis(levels[part], 2, 0), strict=True):
                numbers = self._numbers(number)
                stem = "_".join(f"{name}{value:03d}" for name, value in numbers.items())
                file = f"frames/{self.layer.name}/{stem}_{part}.{self.window.options.image_format}"
                write_frame(folder / file, self._on_panel(part, plane), frame_bits(self.slm))
                yield {"file": file, **numbers, "part": part}

    def _numbers(self, frame: int) -> dict[str, int]:
        if self.layer.optics.is_tiled:
            return {"hologram": frame}
        filter_number, channel = divmod(frame, self.shape[3])
        return {"filter": filter_number, "channel": channel}

    def _transmission(self, levels: Levels, noise: Noise) -> np.ndarray:
        """T of the codes, on filter pixels, as (row, column, frame)."""
        amplitude, phase_rad = 1.0, None
        for part, table in self.tables.items():
            amplitude = amplitude * table.amplitude[levels[part]][..., None]
            if table.phase_rad is not None:
                phase_rad = constant(table.phase_rad[levels[part]][..., None])
        in_cells = self.slm.replace(macro_pixel=self.added.cell_px)
        device = self.layer.selected_device()
        optics = self.layer.optics.replace(slm=in_cells, noise=noise)
        drive = on_device(panel.Drive(constant(amplitude), phase_rad), optics, device)
        shown = disturbed_transmission(drive, in_cells, noise, device, device).numpy()[..., 0]
        if self.added.is_empty:
            return shown
        shown = np.moveaxis(np.fft.fftshift(shown, (0, 1)), 2, 0)
        if self.added.flatness_rad is not None:
            shown = shown * np.exp(-1j * self.added.flatness_rad).astype(np.complex64)
        down, across = self._to_filter_pixels
        return np.fft.ifftshift(np.moveaxis(down @ shown @ across.T, 0, 2), (0, 1))

    @cached_property
    def _to_filter_pixels(self) -> list[np.ndarray]:
        return [self.added.to_filter_pixels(axis).astype(np.complex64) for axis in (0, 1)]


def _enlarged(values: np.ndarray, side: int) -> np.ndarray:
    return values.repeat(side, axis=0).repeat(side, axis=1)
