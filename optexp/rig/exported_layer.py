"""One optical layer's part of the manifest, and its alignment images. Both are stored formats."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from optexp.experiment.schema import Stage
from optexp.optics.settings import Rig
from optexp.rig.added_phase import AddedPhase
from optexp.rig.codes import code_tables
from optexp.rig.demands import Demands
from optexp.rig.depths import frame_bits, input_depth
from optexp.rig.frame_files import write_frame
from optexp.rig.frames import WrittenFilter
from optexp.rig.input_frames import input_codes, input_frame
from optexp.rig.rasters import Raster
from optexp.rig.replays import Replays

ALIGNMENT_IMAGES = 3


@dataclass(frozen=True)
class ExportedLayer(ABC):
    """What all layouts share."""

    added: AddedPhase
    demands: Demands
    written: WrittenFilter
    replays: Replays

    @property
    def stage(self) -> Stage:
        return self.added.window.stage

    @property
    def rig(self) -> Rig:
        assert self.stage.layout.rig
        return self.stage.layout.rig

    def entry(self, folder: Path) -> dict[str, Any]:
        """For the manifest. Writes any file that only this entry names."""
        stage, window, layout = self.stage, self.added.window, self.stage.layout
        is_signed = self.replays.on_device.input_is_signed[stage.name]
        tables = code_tables(window.slm, window.options.phase_sign)
        return {
            **stage.layer.model_dump(mode="json", exclude={"bias", "gain", "grid", "weight_domain", "trainable"}),
            "channels": stage.channels,
            "grid": layout.filter_grid,
            "period_px": layout.period_px,
            "bias_mode": stage.layer.bias,
            "bias": self.state("bias"),
            "input_bits": layout.optics.slm.input_bits,
            "input_leak": self.rig.input.leak if layout.rig else 0.0,
            "input_is_signed": is_signed,
            "camera_share": layout.camera_share,
            "camera_shift": self.added.camera_shift,
            "panel": {
                "resolution_px": window.resolution_px,
                "centre_px": window.centre_px,
                "axis_px": window.axis_px,
                "corner_px": window.corner_px,
                "size_px": window.size_px,
                "cell_px": self.added.cell_px,
                "frame_bits": frame_bits(window.slm),
                "flatness": self._write_flatness(folder),
            },
            **self.demands._asdict(),
            "frames_per_image": layout.frames_per_image,
            "levels": {part: table.as_lists() for part, table in tables.items()},
            "frames": self.written.files,
            "extra_hardware": layout.extra_hardware(is_signed),
            **self._own_entry(folder),
        }

    @abstractmethod
    def _own_entry(self, folder: Path) -> dict[str, Any]: ...

    @abstractmethod
    def write_alignment(self, inputs: np.ndarray, outputs: np.ndarray, folder: Path) -> list[str]:
        """Write what a flawless bench shows and sees for these images. Gives each image's folder."""

    def state(self, weight_name: str) -> Any:
        """One of the scored layer's weights, as lists, or None."""
        weights = self.replays.on_device.model.get_layer(self.stage.name).weights
        return next((np.asarray(weight).tolist() for weight in weights if weight.name == weight_name), None)

    def alignment_folder(self, name: str) -> str:
        """Relative to the export."""
        return f"alignment/{self.stage.name}/{name}"

    @property
    def flawless_layer(self) -> Any:
        """The layer as a flawless bench runs it."""
        return self.replays.flawless.model.get_layer(self.stage.name)

    def input_entry(self, corners: np.ndarray) -> dict[str, Any]:
        """How to make the rig's input frames, for channels whose first samples lie at these (row, column) places."""
        raster, (rows, columns) = Raster.of_input(self.rig), self.stage.layout.stop_places
        return {
            "codes": input_codes(self.stage.layout).tolist(),
            "corners_px": [raster.corner_px(row, column) for row, column in corners],
            "stop_corner_px": raster.corner_px(rows[0], columns[0]),
            "stop_size_px": [len(columns) * raster.sample_px, len(rows) * raster.sample_px],
        }

    def write_input_frame(self, stem: Path, levels: np.ndarray) -> Path:
        """At the input panel's resolution, from the level of each sample within the field stop."""
        frame, bits = input_frame(self.stage.layout, levels), input_depth(self.rig)
        as_bmp = self.added.window.options.image_format == "bmp" and bits <= 8
        path = stem.with_suffix(".bmp" if as_bmp else ".png")
        write_frame(path, frame, bits)
        return path

    def _write_flatness(self, folder: Path) -> str | None:
        if self.added.flatness_rad is None:
            return None
        file = f"frames/{self.stage.name}/flatness_rad.npy"
        np.save(folder / file, self.added.flatness_rad.astype(np.float32))
        return file


def as_grey(values: np.ndarray, white: float) -> np.ndarray:
    """For viewing. Signed light has its zero at mid-grey."""
    shares = values / (white or 1.0)
    return np.round(255 * np.clip(shares / 2 + 0.5 if shares.min() < 0 else shares, 0, 1)).astype(np.uint8)
