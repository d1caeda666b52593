"""Devices that go wrong give a clear message, or the right result."""

import numpy as np
import pytest
from small_bench import PANEL, RIG, connection

from optexp.loop import spots
from optexp.loop.bench import connected
from optexp.loop.calibrating import calibration_patterns
from optexp.loop.settings import Connection
from optexp.support.errors import BadInput, DeviceError

PATTERNS = calibration_patterns(RIG, PANEL)


def looked_at(fault, **settings):
    with connected(connection({"fault": fault}, **settings), RIG, PANEL) as bench:
        camera = spots.first_look(bench, PATTERNS)[1]
        return camera.matrix, spots.find_deflection(bench, PATTERNS, camera)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("dark", "the camera is dark"),
        ("saturated", "the camera is saturated"),
        ("8 bits", "does not brighten.*camera_bits"),
        ("16 bits", "beyond rig.devices.camera_bits=12"),
        ("cropped", "frames of 250×229 pixels"),
        ("late", "stale_frames"),
        ("mirrored filter", "filter_is_mirrored"),
    ],
)
def test_a_fault_is_named(fault, message):
    with pytest.raises(DeviceError, match=message):
        looked_at(fault)


def test_a_device_that_hangs_is_not_waited_for():
    with connected(connection({"fault": "hangs"}), RIG, PANEL) as bench:
        bench._connection = connection({}, timeout_s=0.05)
        with pytest.raises(DeviceError, match="the camera gave no answer"):
            bench.grab()


@pytest.mark.parametrize(
    ("fault", "settings", "expected"),
    [
        ("flipped", {}, [[2, 0, 124], [0, -2, 115]]),
        ("late", {"stale_frames": 1}, [[2, 0, 124], [0, 2, 114]]),
        ("mirrored filter", {"filter_is_mirrored": True}, [[2, 0, 124], [0, 2, 114]]),
    ],
)
def test_the_geometry_is_found_all_the_same(fault, settings, expected):
    camera_map, deflection = looked_at(fault, **settings)
    assert np.abs(camera_map - expected).max() < 0.05
    assert deflection == pytest.approx(1, abs=0.01)


def test_a_changed_panel_is_given_time_to_settle(monkeypatch):
    waits_s = []
    with connected(connection({}, settle_s=1000), RIG, PANEL) as bench:
        monkeypatch.setattr("optexp.loop.bench.time.sleep", waits_s.append)
        bench.set_stops(PATTERNS.stops)
        bench.show_filter(PATTERNS.clear_filter())
        bench.show_input(PATTERNS.input_frame(1.0))
        bench.grab(), bench.grab()
    assert [wait_s for wait_s in waits_s if wait_s > 1] == [pytest.approx(1000, abs=100)]


def test_a_driver_must_be_devices():
    with (
        pytest.raises(BadInput, match=r"subclass of optexp\.Devices"),
        connected(Connection(driver={"_target_": "builtins.dict"}), RIG, PANEL),
    ):
        pass
