"""A bench's devices in use: settled, fresh, well exposed, and never waited on for ever."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import numpy as np

from optexp.config.drivers import made_from
from optexp.loop.devices import Devices
from optexp.loop.settings import Connection, Drawing
from optexp.loop.stops import Stops
from optexp.optics.geometry import size_text
from optexp.optics.settings import SLM, Rig
from optexp.support.errors import BadInput, DeviceError

FIRST_EXPOSURE_S = 1e-3
WELL_EXPOSED, AIM = (0.6, 0.9), 0.75  # the peak's share of the camera's range
TOO_DARK, SATURATED = 0.05, 0.98
MOST_TRIES = 20

Seen = TypeVar("Seen")


@contextmanager
def connected(connection: Connection, rig: Rig, slm: SLM) -> Iterator["Bench"]:
    """The bench, which is released afterwards. All calls come from one thread, as many vendors' libraries demand."""
    with ThreadPool(1) as thread:  # a daemon, so a device that hangs cannot hold up the end
        bench = Bench(connection, rig, slm, thread)
        try:
            yield bench
        finally:
            with suppress(DeviceError):
                bench.close()


def _opened(connection: Connection, rig: Rig, slm: SLM) -> Devices:
    if isinstance(connection.driver, dict):
        devices = made_from(connection.driver, connection.code_folder)
        if not isinstance(devices, Devices):
            raise BadInput(f"rig.devices.driver: {connection.driver['_target_']} must be a subclass of optexp.Devices")
        return devices
    from optexp.loop.virtual.rig import VirtualRig

    drawing = connection.drawing or Drawing(rig=rig, slm=slm)
    return VirtualRig(drawing.rig, drawing.slm, connection.faults_seed, connection.camera_bits)


class Bench:
    """Camera levels are in its own counts (DN)."""

    def __init__(self, connection: Connection, rig: Rig, slm: SLM, thread: ThreadPool) -> None:
        self.rig, self.slm, self._connection, self._thread = rig, slm, connection, thread
        self.top_dn, self.dark_dn, self.frames_grabbed = 2**connection.camera_bits - 1, 0.0, 0
        self.exposure_s = FIRST_EXPOSURE_S
        self._changed_at_s: float | None = time.monotonic()
        self._devices = self._ask("opening the devices", _opened, connection, rig, slm)

    def set_stops(self, stops: Stops) -> None:
        if self._connection.filter_is_mirrored:
            assert self.slm.resolution_px
            left, _, width, _ = stops.aperture
            mirrored = stops.aperture._replace(left=self.slm.resolution_px[0] // 2 * 2 + 1 - left - width)
            stops = stops._replace(aperture=mirrored)
        self._change("setting the stops", self._devices.set_stops, stops)

    def show_input(self, frame: np.ndarray) -> None:
        self._change("the input panel", self._devices.show_input, frame)

    def show_filter(self, frame: np.ndarray) -> None:
        if self._connection.filter_is_mirrored:  # about the centre pixel
            frame = np.roll(frame[:, ::-1], 1 - frame.shape[1] % 2, axis=1)
        self._change("the filter panel", self._devices.show_filter, frame)

    def grab(self) -> np.ndarray:
        """A frame of what is now shown, less the dark level."""
        if self._changed_at_s is not None:
            time.sleep(max(self._changed_at_s + self._connection.settle_s - time.monotonic(), 0))
            for _ in range(self._connection.stale_frames):
                self._raw_frame()
            self._changed_at_s = None
        return self._raw_frame().astype(np.float32) - np.float32(self.dark_dn)

    def take_dark_level(self) -> float:
        """With the input panel dark, at the shortest exposure. Gives the variance there, in DN²."""
        exposure_s, self.dark_dn = self.exposure_s, 0.0
        self._set_exposure(0)
        first, second = self.grab(), self.grab()
        self._set_exposure(exposure_s)
        # The field stop's image may hold a little leaked light, so the darker half of the rows counts.
        rows = np.argsort((first + second).mean(axis=1))[: len(first) // 2]
        self.dark_dn = float(np.mean(first[rows] + second[rows]) / 2)
        if self.dark_dn > self.top_dn / 2:
            raise DeviceError(
                f"the camera is saturated: it reads {self.dark_dn:.0f} of {self.top_dn} with the input panel dark. "
                "Shield it from stray light, or dim the laser"
            )
        return float(np.var(first[rows] - second[rows]) / 2)

    @property
    def range_dn(self) -> float:
        """From the dark level to saturation."""
        return self.top_dn - self.dark_dn

    def expose(self, look: Callable[[], Seen], peak_dn: Callable[[Seen], float]) -> Seen:
        """What `look` grabs, at the exposure that brings its peak to about three quarters of the range."""
        share = 0.0
        for _ in range(MOST_TRIES):
            exposure_s, seen = self.exposure_s, look()
            last_share, share = share, peak_dn(seen) / self.range_dn
            if WELL_EXPOSED[0] <= share <= WELL_EXPOSED[1]:
                return seen
            self._set_exposure(exposure_s * (0.2 if share > SATURATED else AIM / max(share, 0.01)))
            if self.exposure_s == exposure_s:
                self._require_usable(share, last_share)
                return seen
        raise DeviceError("the exposure does not settle: steady the laser, or raise rig.devices.stale_frames")

    def close(self) -> None:
        self._ask("closing the devices", self._devices.close)

    def _require_usable(self, share: float, last_share: float) -> None:
        """At the shortest or the longest exposure."""
        reading = f"its peak is {share * self.range_dn + self.dark_dn:.0f} of {self.top_dn} at {self.exposure_s:g} s"
        if share > SATURATED:
            raise DeviceError(f"the camera is saturated: {reading}, the shortest exposure. Dim the laser")
        if share < TOO_DARK:
            raise DeviceError(
                f"the camera is dark: {reading}, the longest exposure. Check the laser and the beam's path"
            )
        if np.isclose(share, last_share, rtol=0.01):
            raise DeviceError(
                f"the camera does not brighten with its exposure: {reading}. Check rig.devices.camera_bits, "
                "and that its own automatic exposure is off"
            )

    def _set_exposure(self, exposure_s: float) -> None:
        limits = self._connection
        self.exposure_s = min(max(exposure_s, limits.shortest_exposure_s), limits.longest_exposure_s)
        self._changed_at_s = time.monotonic()

    def _raw_frame(self) -> np.ndarray:
        frame = np.asarray(self._ask("the camera", self._devices.grab, self.exposure_s))
        self.frames_grabbed += 1
        if frame.shape[::-1] != self.rig.camera.resolution_px:
            raise DeviceError(
                f"the camera gives frames of {size_text(frame.shape[::-1]) or 'no'} pixels, "
                f"but rig.camera.resolution_px is {size_text(self.rig.camera.resolution_px)}"
            )
        if not frame.max() <= self.top_dn:
            raise DeviceError(
                f"the camera gives {frame.max()}, beyond rig.devices.camera_bits={self._connection.camera_bits}"
            )
        return frame

    def _change(self, what: str, call: Callable[[Any], None], value: Any) -> None:
        self._ask(what, call, value)
        self._changed_at_s = time.monotonic()

    def _ask(self, what: str, call: Callable[..., Any], *arguments: Any) -> Any:
        timeout_s = self._connection.timeout_s + self.exposure_s
        try:
            return self._thread.apply_async(call, arguments).get(timeout_s)
        except multiprocessing.TimeoutError:
            raise DeviceError(f"{what} gave no answer in {timeout_s:.3g} s (rig.devices.timeout_s)") from None
        except BadInput:
            raise
        except Exception as error:
            raise DeviceError(f"{what} failed: {type(error).__name__}: {' '.join(str(error).split())}") from error
