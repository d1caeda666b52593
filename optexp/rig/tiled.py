"""The export of a tiled layer: its input frames, its dark frames, and whole camera frames."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
from keras import ops

from optexp.optics.holograms.panel import nominal_transmission
from optexp.optics.holograms.whole_frames import camera_of
from optexp.optics.layouts import TiledLayout
from optexp.rig.exported_layer import ExportedLayer, as_grey
from optexp.rig.frame_files import write_frame
from optexp.rig.input_frames import input_codes, input_levels
from optexp.rig.rasters import Raster


class TiledExport(ExportedLayer):
    """Intensities are in units of the input panel's brightest, as a clear filter would image it."""

    @property
    def layout(self) -> TiledLayout:
        return cast(TiledLayout, self.stage.layout)

    def _own_entry(self, folder: Path) -> dict[str, Any]:
        layout, camera = self.layout, Raster.of_camera(self.rig)
        channels, references = np.split(layout.tile_corners, [layout.channels])
        dark_file = f"frames/{self.stage.name}/input_dark"
        dark_file += self.write_input_frame(folder / dark_file, self._dark_levels).suffix
        exposure = self.state("camera_exposure")
        own_inputs = {
            "reference_corners_px": [Raster.of_input(self.rig).corner_px(row, column) for row, column in references],
            "dark": dark_file,
        }
        return {
            "holograms": layout.holograms,
            "camera_full_scale": exposure and exposure[0] / abs(self.written.gain) ** 2,
            "input_full_scales": self.state("input_full_scales"),
            "output_scales": [scale * abs(self.written.gain) for scale in self.state("output_scales")],
            "input_frames": self.input_entry(channels) | own_inputs,
            "camera_windows": [
                {"hologram": number // layout.filters_per_frame} | camera.window_px(*layout.window(number))
                for number in range(layout.filters)
            ],
        }

    def write_alignment(self, inputs: np.ndarray, outputs: np.ndarray, folder: Path) -> list[str]:
        run, name = self.replays.flawless, self.stage.name
        inputs = inputs[:1] if self.rig.input.binary else inputs  # each bit plane has camera frames of its own
        shown, windows = run.shown_input(name, inputs), run.camera_frames(name, inputs)
        dark_windows = ops.convert_to_numpy(self.flawless_layer.dark_frame())
        white, places = float(windows.max()), [self.alignment_folder(f"image{number}") for number in range(len(inputs))]
        dark = folder / self.alignment_folder("dark")
        exposures = {dark / "camera": (self._dark_levels, dark_windows)}
        for number, place in enumerate(places):
            for plane, levels in enumerate(input_levels(self.flawless_layer, inputs[number, None])[0]):
                suffix = f"_bit{plane}" if self.rig.input.binary else ""
                self.write_input_frame(folder / place / f"input{suffix}", levels)
                exposures[folder / place / f"camera{suffix}"] = (levels, windows[number, plane])
            self._save_values(folder / place, windows[number], white, input=shown[number], output=outputs[number])
        self._save_values(dark, dark_windows[None], white)
        for hologram, intensity_of in enumerate(self._cameras()):
            for stem, (levels, in_windows) in exposures.items():
                picture = as_grey(self._with_windows(hologram, intensity_of(self._field(levels)), in_windows), white)
                camera = Raster.of_camera(self.rig)
                write_frame(Path(f"{stem}_hologram{hologram:03d}.png"), camera.frame(*camera.places(), picture))
        return places

    def _save_values(self, folder: Path, windows: np.ndarray, white: float, **others: Any) -> None:
        """The simulated layer has the frames' gain in its holograms, and the bench has it in `output_scales`."""
        folder.mkdir(parents=True, exist_ok=True)
        power_gain = abs(self.written.gain) ** 2
        upside_down = windows[:, ::-1, ::-1]
        np.savez(folder / "values.npz", camera=upside_down / power_gain, camera_white=white / power_gain, **others)

    @property
    def _dark_levels(self) -> np.ndarray:
        return input_levels(self.flawless_layer, np.zeros((1, *self.layout.image_size, self.layout.channels)))[0, 0]

    def _cameras(self) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
        """For each hologram, from the input's field to the whole camera's intensity."""
        layer = self.flawless_layer
        for hologram in ops.unstack(ops.convert_to_tensor(layer.holograms)):
            shown = nominal_transmission(hologram, layer.optics.slm).numpy()[..., 0, 0]
            yield camera_of(self.layout, shown, Raster.of_camera(self.rig).places())

    def _field(self, levels: np.ndarray) -> np.ndarray:
        leak = self.rig.input.leak
        return leak + (1 - leak) * levels / (len(input_codes(self.layout)) - 1)

    def _with_windows(self, hologram: int, intensity: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """The layer's own values take the place of the whole frame's, which are rougher."""
        all_rows, all_columns = Raster.of_camera(self.rig).places()
        for number in self.layout.filters_in(hologram):
            rows, columns = self.layout.window(number)
            intensity[np.ix_(rows - all_rows[0], columns - all_columns[0])] = windows[..., number]
        return intensity
