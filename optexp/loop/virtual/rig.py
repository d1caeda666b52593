"""The virtual rig, behind the same three calls as a real one."""

from collections.abc import Callable

import numpy as np

from optexp.loop.devices import Devices
from optexp.loop.stops import Stops
from optexp.loop.virtual.camera import Camera
from optexp.loop.virtual.faults import Faults
from optexp.loop.virtual.lenses import Lenses
from optexp.loop.virtual.panels import FilterPanel, InputPanel
from optexp.optics.settings import SLM, Rig


class VirtualRig(Devices):
    """Built to a drawing, with the faults that a seed gives, or none."""

    def __init__(self, rig: Rig, slm: SLM, faults_seed: int | None, camera_bits: int) -> None:
        self._rig, self._slm = rig, slm
        self._faults = Faults() if faults_seed is None else Faults.drawn(faults_seed)
        self._camera = Camera(rig, self._faults, camera_bits, faults_seed or 0)
        self._image_of: Callable[[np.ndarray], np.ndarray] | None = None
        self._on_camera: np.ndarray | None = None

    def set_stops(self, stops: Stops) -> None:
        self._input_panel = InputPanel(self._rig, self._faults, stops.field_stop)
        self._filter_panel = FilterPanel(self._rig, self._slm, self._faults, stops.aperture)
        self._lenses = Lenses(self._rig, self._slm, self._faults, stops, self._camera.reach)
        self._image_of = self._on_camera = None

    def show_input(self, frame: np.ndarray) -> None:
        self._input_frame, self._on_camera = frame, None

    def show_filter(self, frame: np.ndarray) -> None:
        self._filter_frame, self._image_of, self._on_camera = frame, None, None

    def grab(self, exposure_s: float) -> np.ndarray:
        if self._image_of is None:
            self._image_of = self._lenses.through(self._filter_panel.transmission(self._filter_frame))
        if self._on_camera is None:
            image = self._image_of(self._input_panel.field(self._input_frame))
            self._on_camera = self._camera.on_pixels(image, self._lenses.first_place, self._lenses.points)
        return self._camera.frame(self._on_camera, exposure_s)
