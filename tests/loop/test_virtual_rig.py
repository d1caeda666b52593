import numpy as np
import pytest
from continuous_bench import ContinuousBench, intensity, relative_rms
from small_bench import PANEL, RIG

from optexp.loop.stops import Box, Stops, field_stop
from optexp.loop.virtual.faults import Faults
from optexp.loop.virtual.rig import VirtualRig
from optexp.rig.rasters import Raster


@pytest.mark.parametrize("sample_px", [1, 2])
def test_it_equals_both_lenses_on_a_fine_grid(sample_px):
    rig = RIG.replace(
        f1_mm=12,
        f2_mm=6,
        input={"resolution_px": (20, 16), "pitch_um": 13.68 / sample_px, "sample_px": sample_px, "contrast": None},
    )
    random, stops = np.random.default_rng(0), Stops(field_stop(rig, (5, 8)), Box(51, 35, 58, 58))
    shown = random.integers(256, size=(16 // sample_px, 20 // sample_px)).repeat(sample_px, 0).repeat(sample_px, 1)
    codes, devices = random.integers(256, size=(128, 160)), VirtualRig(rig, PANEL.replace(crosstalk_px=0), None, 16)
    devices.set_stops(stops)
    devices.show_input(shown)
    devices.show_filter(codes)

    def places(box, axis_px):
        return [np.arange(part.start, part.stop) - at for part, at in zip(box.pixels, axis_px[::-1], strict=True)]

    seen = Box(90, 80, 70, 70)
    reference = ContinuousBench(
        *(532e-9, 12e-3, 6e-3),
        (*places(stops.field_stop, Raster.of_input(rig).axis_px), 1e-6 * rig.input.pitch_um),
        (*places(stops.aperture, (80, 64)), 8e-6),
        (*places(seen, Raster.of_camera(rig).axis_px), 3.42e-6),
    )
    transmission = 0.93 * np.exp(2j * np.pi * codes[stops.aperture.pixels] / 256) + 0.02
    expected = intensity(reference.field(reference.spectrum(shown[stops.field_stop.pixels] / 255), transmission))
    assert relative_rms(devices.grab(0.02)[seen.pixels] / (10 * 65535), expected) < 0.02


def test_its_faults_come_from_the_seed_and_are_not_mild():
    assert Faults.drawn(3) == Faults.drawn(3) != Faults.drawn(4)
    for faults in map(Faults.drawn, range(5)):
        assert min(abs(faults.f1_factor - 1), abs(faults.f2_factor - 1)) >= 0.01
        assert -1 in faults.camera_flips
