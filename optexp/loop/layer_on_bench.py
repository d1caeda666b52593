"""One optical layer on the bench: its frames go to the panels, and its windows come back from the camera."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from keras import ops

from optexp.experiment.schema import Stage
from optexp.layers.optical import Conv2DOptical
from optexp.loop import spots
from optexp.loop.bench import SATURATED, Bench
from optexp.loop.patterns import Patterns
from optexp.loop.stops import stops_of
from optexp.loop.windows import Places, drawn_window, found_window, with_calibrated_scale
from optexp.numerics.arrays import constant
from optexp.optics.camera import SATURATED_SHARE
from optexp.optics.layouts import Layout, TiledLayout
from optexp.rig.added_phase import AddedPhase
from optexp.rig.export_options import ExportOptions
from optexp.rig.filter_window import FilterWindow
from optexp.rig.frames import FilterFrames
from optexp.rig.input_frames import input_frame, input_levels
from optexp.support.errors import DeviceError
from optexp.support.files import whole_file

PROBES = 8  # training images that set the exposure and find the windows
DARK_EXPOSURES = 16
IMAGES_AT_ONCE = 64
MOST_SATURATED = 0.5  # of the samples that are read in a frame
LEAST_LIGHT = 0.05  # of the dark frame's


class Showing(NamedTuple):
    """One filter frame, with the input frames that meet it and the filters that it holds."""

    number: int
    input_frames: slice
    filters: slice


@dataclass(frozen=True)
class Reading:
    """How a camera frame becomes the layer's intensities."""

    windows: list[Places]
    intensity_per_dn: float


class LayerOnBench:
    """`layer` is free of noise, and so gives what to expect."""

    def __init__(self, bench: Bench, stage: Stage, layer: Conv2DOptical) -> None:
        self._bench, self._layer, self._layout = bench, layer, stage.layout
        self._filter_frames = FilterFrames(layer, AddedPhase(FilterWindow(stage, ExportOptions())))
        self._patterns = Patterns(bench.rig, stage.layer.slm, stage.layout.input_samples, stops_of(stage).aperture)
        self._phase_is_reversed = False

    def intensities(self, inputs: np.ndarray, file: Path, on_progress: Callable[[int, int], None]) -> np.ndarray:
        """As `camera_frames` gives them, after the dark frame's. The first inputs must be training images.

        They go into `file` as they come, and those that it already holds are not measured again.
        """
        expected = ops.convert_to_numpy(self._layer.camera_frames(constant(inputs[:PROBES])))
        measured = _stored(file, (1 + len(inputs), *expected.shape[1:]))
        showings = sorted(_showings(self._layout), key=lambda each: -_part(expected, each).max())
        lacking = [np.isnan(_part(measured[1:], each)).any(axis=(1, 2, 3, 4)).nonzero()[0] for each in showings]
        total, reading = len(showings) * len(inputs), None
        done = total - sum(map(len, lacking))
        if done < total:
            self._look_round()
        for showing, images in zip(showings, lacking, strict=True):
            if not len(images):
                continue
            if self._layout.optics.is_tiled:
                reading = self._set_up(showing, inputs[:PROBES], expected)
            else:  # its filters share a window, and the exposure that suits the brightest
                reading = reading or self._set_up(showings[0], inputs[:PROBES], expected)
            self._show_filter(showing)
            drift = self._dark_drift(reading, inputs, _part(measured, showing)[0])
            for image, frames in zip(images, self._frames(showing, inputs, images), strict=True):
                seen = np.array([self._read(frame, reading) for frame in frames])
                self._require_steady_light(seen, _part(measured, showing)[0], reading)
                _part(measured, showing)[1 + image] = np.square(np.maximum(np.sqrt(seen) - drift, 0))
                done += 1
                on_progress(done, total)
        return measured

    def _dark_drift(self, reading: Reading, inputs: np.ndarray, stored: np.ndarray) -> np.ndarray | float:
        """Store the dark frame. After a stop, give how far its field has moved, so that one serves all the images."""
        if not self._layout.optics.reads_field:
            stored[:] = 0
            return 0.0
        self._bench.show_input(input_frame(self._layout, input_levels(self._layer, np.zeros_like(inputs[:1]))[0, 0]))
        dark = self._read(np.mean([self._bench.grab() for _ in range(DARK_EXPOSURES)], axis=0), reading)
        if np.isnan(stored).any():
            stored[:] = dark
        return np.sqrt(dark) - np.sqrt(stored[0])

    def _require_steady_light(self, seen: np.ndarray, dark: np.ndarray, reading: Reading) -> None:
        """The references' light is in every frame, so it shows when the laser has gone."""
        if np.mean(seen > SATURATED * self._bench.range_dn * reading.intensity_per_dn) > MOST_SATURATED:
            raise DeviceError("the camera has become saturated: steady the laser, and go on with `optexp resume`")
        if seen.mean() < LEAST_LIGHT * dark.mean():
            raise DeviceError("the camera has gone dark: check the laser, and go on with `optexp resume`")

    def _look_round(self) -> None:
        bench, slm = self._bench, self._layout.optics.slm
        self._camera = with_calibrated_scale(spots.first_look(bench, self._patterns)[1], self._layout)
        if slm.has_phase_response:
            self._phase_is_reversed = spots.find_deflection(bench, self._patterns, self._camera).real < 0
        if self._phase_is_reversed and slm.lut:
            raise DeviceError("the panel's phase runs against its slm.lut: negate the table's phases, or calibrate")

    def _show_filter(self, showing: Showing) -> None:
        frame = self._filter_frames.frame(showing.number)
        if self._phase_is_reversed:
            frame = frame.dtype.type(self._patterns.table.code[-1]) - frame
        self._bench.show_filter(frame)

    def _set_up(self, showing: Showing, probes: np.ndarray, expected: np.ndarray) -> Reading:
        """Show the filter, expose the camera for its windows, find them, and match their brightness to the model's."""
        self._show_filter(showing)
        filters, expected = range(self._layout.filters)[showing.filters], np.concatenate(_part(expected, showing))

        def look() -> list[np.ndarray]:
            return [frame for frames in self._frames(showing, probes, np.arange(len(probes))) for frame in frames]

        def peak_dn(frames: list[np.ndarray], windows: list[Places]) -> float:
            return float(np.quantile([self._read(frame, Reading(windows, 1)) for frame in frames], 1 - SATURATED_SHARE))

        drawn = [drawn_window(self._layout, number) for number in filters]
        frames = self._bench.expose(look, lambda seen: peak_dn(seen, drawn))
        windows = [
            found_window(self._layout, number, self._camera, frames, wanted)
            for number, wanted in zip(filters, np.moveaxis(expected, 3, 0), strict=True)
        ]
        frames = self._bench.expose(look, lambda seen: peak_dn(seen, windows))
        total_dn = sum(self._read(frame, Reading(windows, 1)).sum() for frame in frames)
        return Reading(windows, float(expected.sum() / total_dn))

    def _frames(self, showing: Showing, inputs: np.ndarray, images: np.ndarray) -> Iterator[list[np.ndarray]]:
        """The camera's frames for each of these images: one for each input frame."""
        for start in range(0, len(images), IMAGES_AT_ONCE):
            for levels in input_levels(self._layer, inputs[images[start : start + IMAGES_AT_ONCE]]):
                yield [self._grab(each) for each in levels[showing.input_frames]]

    def _grab(self, levels: np.ndarray) -> np.ndarray:
        self._bench.show_input(input_frame(self._layout, levels))
        return self._bench.grab()

    def _read(self, frame: np.ndarray, reading: Reading) -> np.ndarray:
        """As (row, column, filter)."""
        rows, columns = (np.stack(places, axis=-1) for places in zip(*reading.windows, strict=True))
        return np.maximum(self._camera.read(frame, rows, columns), 0) * reading.intensity_per_dn


def _showings(layout: Layout) -> list[Showing]:
    if isinstance(layout, TiledLayout):
        step = layout.filters_per_frame
        return [
            Showing(number, slice(None), slice(number * step, (number + 1) * step))
            for number in range(layout.holograms)
        ]
    pairs = enumerate(np.ndindex(layout.filters, layout.channels))
    return [Showing(number, slice(channel, channel + 1), slice(each, each + 1)) for number, (each, channel) in pairs]


def _part(intensities: np.ndarray, showing: Showing) -> np.ndarray:
    return intensities[:, showing.input_frames, :, :, showing.filters]


def _stored(file: Path, shape: tuple[int, ...]) -> np.ndarray:
    """Mapped into memory, so that each value is kept however the job ends. NaN is what has not been measured."""
    if not file.exists():
        with whole_file(file) as scratch:
            np.lib.format.open_memmap(scratch, "w+", np.float32, shape).fill(np.nan)
    return np.lib.format.open_memmap(file, "r+")
