"""The one interface to a bench's three devices, and its form for slmsuite's drivers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from optexp.loop.stops import Stops
from optexp.support.errors import BadInput


class Devices(ABC):
    """A bench. Frames are (row, column) arrays of unsigned integers, at each device's own resolution."""

    _stops: Stops | None = None

    @abstractmethod
    def show_input(self, frame: np.ndarray) -> None:
        """Put these grey codes on the input panel."""

    @abstractmethod
    def show_filter(self, frame: np.ndarray) -> None:
        """Put these grey codes on the filter panel, with no correction added."""

    @abstractmethod
    def grab(self, exposure_s: float) -> np.ndarray:
        """One raw camera frame."""

    def set_stops(self, stops: Stops) -> None:
        """Move motorised stops. Others are set by hand, so a run stops where the next layer needs them changed."""
        if self._stops not in (None, stops):
            raise BadInput(f"set {stops}, and go on with `optexp resume`")
        self._stops = stops

    def close(self) -> None:  # noqa: B027, a bench need not have anything to release
        """Release the devices."""


class SlmsuiteDevices(Devices):
    """Two of slmsuite's SLMs and one of its cameras."""

    def __init__(self, input_panel: Any, filter_panel: Any, camera: Any) -> None:
        self._input_panel, self._filter_panel, self._camera = input_panel, filter_panel, camera
        self._exposure_s: float | None = None

    def show_input(self, frame: np.ndarray) -> None:
        _show(self._input_panel, frame)

    def show_filter(self, frame: np.ndarray) -> None:
        _show(self._filter_panel, frame)

    def grab(self, exposure_s: float) -> np.ndarray:
        if exposure_s != self._exposure_s:
            self._camera.set_exposure(exposure_s)
            self._exposure_s = exposure_s
        return self._camera.get_image()

    def close(self) -> None:
        for device in (self._input_panel, self._filter_panel, self._camera):
            device.close()


def _show(panel: Any, frame: np.ndarray) -> None:
    """slmsuite shows integers as they are, but would crop a larger frame without a word."""
    if tuple(panel.shape) != frame.shape:
        raise BadInput(f"the panel has {panel.shape[1]}×{panel.shape[0]} pixels: set its resolution_px to that")
    panel.set_phase(frame, settle=True)
