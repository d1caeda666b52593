"""The export of a layer with a frame for each filter and channel."""

import cmath
from pathlib import Path
from typing import Any

import numpy as np

from optexp.rig.exported_layer import ExportedLayer, as_grey
from optexp.rig.frame_files import write_frame
from optexp.rig.input_frames import input_levels
from optexp.rig.rasters import Raster


class SeparateExport(ExportedLayer):
    """The channels all take the same place on the input panel, and the filters the same window on the camera."""

    def _own_entry(self, folder: Path) -> dict[str, Any]:
        geometry = self.stage.geometry
        entry = {
            "gain": abs(self.written.gain),
            "gain_phase_rad": cmath.phase(self.written.gain),
            "camera_full_scale": (self.state("camera_exposure") or [None])[0],
            "input_full_scale": (self.state("input_exposure") or [None])[0],
            "camera_rows": [-row % geometry.rows.grid for row in geometry.rows.samples],
            "camera_columns": [-column % geometry.columns.grid for column in geometry.columns.samples],
        }
        if not self.stage.layout.rig:
            return entry
        rows, columns = self.stage.layout.stop_places
        window = Raster.of_camera(self.rig).window_px(*self.stage.layout.window(0))
        return entry | {
            "input_frames": self.input_entry(np.array([[rows[0], columns[0]]] * self.stage.channels)),
            "camera_windows": [window] * self.stage.layout.filters,
        }

    def write_alignment(self, inputs: np.ndarray, outputs: np.ndarray, folder: Path) -> list[str]:
        run, name = self.replays.flawless, self.stage.name
        shown, cameras = run.shown_input(name, inputs), run.camera_frames(name, inputs)
        places = [self.alignment_folder(f"image{number}") for number in range(len(inputs))]
        for number, place in enumerate(places):
            self._write_inputs(inputs[number], shown[number], folder / place)
            white = float(np.abs(cameras[number, 0]).max())
            for index, window in enumerate(np.moveaxis(as_grey(cameras[number, 0], white), 2, 0)):
                write_frame(folder / place / f"camera_filter{index:03d}.png", self._camera_frame(window))
            upside_down = cameras[number, :, ::-1, ::-1]
            values = {"input": shown[number], "camera": upside_down, "output": outputs[number], "camera_white": white}
            np.savez(folder / place / "values.npz", **values)
        return places

    def _camera_frame(self, window: np.ndarray) -> np.ndarray:
        if not self.stage.layout.rig:
            return window[::-1, ::-1]
        return Raster.of_camera(self.rig).frame(*self.stage.layout.window(0), window)

    def _write_inputs(self, inputs: np.ndarray, shown: np.ndarray, folder: Path) -> None:
        if not self.stage.layout.rig:
            for channel, plane in enumerate(np.moveaxis(as_grey(shown, float(np.abs(shown).max())), 2, 0)):
                write_frame(folder / f"input_channel{channel:03d}.png", plane)
            return
        for channel, levels in enumerate(input_levels(self.flawless_layer, inputs[None])[0]):
            self.write_input_frame(folder / f"input_channel{channel:03d}", levels)
