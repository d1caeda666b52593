"""An export's rig in continuous optics: from an input frame and a filter frame to the pixels that the camera reads."""

import numpy as np
from continuous_bench import ContinuousBench
from rig.exports import MANUAL


class ContinuousRig:
    """It knows the exported files, in physical units, and the manual's model of a panel pixel."""

    def __init__(self, folder, manifest, layer, points):
        self.folder, self.manifest, self.layer, rig = folder, manifest, layer, manifest["rig"]
        inputs, panel, camera = layer["input_frames"], layer["panel"], rig["camera"]
        sides = zip(inputs["stop_corner_px"], inputs["stop_size_px"], strict=True)
        self.stop_px = [corner + np.arange(size) for corner, size in sides][::-1]
        input_places = [pixels - axis for pixels, axis in zip(self.stop_px, rig["input"]["axis_px"][::-1], strict=True)]
        cell = panel["cell_px"]
        sides = zip(panel["corner_px"], panel["size_px"], panel["axis_px"], strict=True)
        cells = [(corner - axis + np.arange(0, size, cell) + (cell - 1) / 2) / cell for corner, size, axis in sides]
        self.read_px = [
            np.unique([np.add.outer(window[key], range(camera["read_px"])) for window in layer["camera_windows"]])
            for key in ("rows_px", "columns_px")
        ]
        sides = zip(self.read_px, camera["axis_px"][::-1], layer["camera_shift"], strict=True)
        camera_places = [pixels - axis + shift * camera["sample_px"] for pixels, axis, shift in sides]
        self.bench = ContinuousBench(
            rig["wavelength_nm"] * 1e-9,
            rig["f1_mm"] * 1e-3,
            rig["f2_mm"] * 1e-3,
            (*input_places, rig["input"]["pitch_um"] * 1e-6),
            (*cells[::-1], cell * layer["slm"]["pitch_um"] * 1e-6),
            (*camera_places, camera["pitch_um"] * 1e-6),
            points,
        )

    def field(self, input_frame, filter_frames):
        """In units of the input panel's brightest field."""
        leak, shares = self.layer["input_leak"], input_frame / self.layer["input_frames"]["codes"][-1]
        spectrum = self.bench.spectrum(leak + (1 - leak) * shares[np.ix_(*self.stop_px)])
        return self.bench.field(spectrum, MANUAL.transmission(self.folder, self.manifest, self.layer, filter_frames))

    def camera_frame(self, intensity):
        """At the camera's own resolution, with only the rows and columns that are read."""
        frame = np.zeros(self.manifest["rig"]["camera"]["resolution_px"][::-1])
        frame[np.ix_(*self.read_px)] = intensity
        return frame
