"""A test-sized virtual rig, and devices that go wrong on it."""

import time
from pathlib import Path

import numpy as np

from optexp import SLM, Devices, Rig
from optexp.loop.settings import Connection
from optexp.loop.virtual.rig import VirtualRig

RIG = Rig(f1_mm=24, f2_mm=12, input={"resolution_px": (80, 72)}, camera={"resolution_px": (250, 230)})  # P = 116.7
PANEL = SLM(
    mode="phase", bits=8, crosstalk_px=0.25, fill_factor=0.93, zero_order=0.02, pitch_um=8, resolution_px=(160, 128)
)
ON_IT = (
    "rig=virtual rig.f1_mm=24 rig.f2_mm=12 rig.input.resolution_px=[80,72] rig.camera.resolution_px=[250,230] "
    "optical/slm=lcos_8bit optical.slm.resolution_px=[160,128]"
)
NETWORK = "data.image_size=10 data.train_size=1000 data.val_size=40 model.dense_units=32 model.pooling=none train=tuned"


def connection(driver=None, **settings):
    driver = {"_target_": "small_bench.Wrapped", **driver} if driver is not None else "virtual"
    return Connection(
        driver=driver, **{"settle_s": 0, "stale_frames": 0, "code_folder": Path(__file__).parent} | settings
    )


class Wrapped(Devices):
    """A lab's own three methods, with the virtual rig behind them."""

    def __init__(self, fault="", faults_seed=None, fails_after=None):
        self.rig, self.fault, self.frames_left, self.late = (
            VirtualRig(RIG, PANEL, faults_seed, 12),
            fault,
            fails_after,
            None,
        )

    def set_stops(self, stops):
        if self.fault == "stops by hand":
            super().set_stops(stops)
        if self.fault == "mirrored filter":
            stops = stops._replace(
                aperture=stops.aperture._replace(left=161 - stops.aperture.left - stops.aperture.width)
            )
        self.rig.set_stops(stops)

    def show_input(self, frame):
        self.rig.show_input(frame)

    def show_filter(self, frame):
        self.rig.show_filter(np.roll(frame[:, ::-1], 1, 1) if self.fault == "mirrored filter" else frame)

    def grab(self, exposure_s):
        if self.frames_left is not None:
            self.frames_left -= 1
            if self.frames_left < 0 and self.fault == "laser":
                exposure_s = 0
            elif self.frames_left < 0:
                raise RuntimeError("cable out")
        if self.fault == "hangs":
            time.sleep(5)
        frame = self.rig.grab(exposure_s)
        if self.fault == "late":
            frame, self.late = frame if self.late is None else self.late, frame
        changed = {
            "dark": np.full_like(frame, 20),
            "saturated": np.full_like(frame, 4095),
            "8 bits": np.minimum(frame, 255),
            "16 bits": frame * 16,
            "cropped": frame[1:],
            "flipped": frame[::-1],
        }
        return changed.get(self.fault, frame)
