"""slmsuite's simulated panel and camera. They are a 2f system, so the input panel sets the light on them."""

import numpy as np
from slmsuite.hardware.cameras.simulated import SimulatedCamera
from slmsuite.hardware.slms.simulated import SimulatedSLM
from small_bench import RIG

from optexp import SlmsuiteDevices

SIDE_PX, PERIOD_PX = 234, 1e3 * RIG.period_mm / 8  # twice the period, for two camera pixels to a sample


class SimulatedBench(SlmsuiteDevices):
    def set_stops(self, stops):
        self.stops = stops

    def show_input(self, frame):
        super().show_input(frame)
        shares = self._input_panel.display[self.stops.field_stop.pixels] / 255
        field = RIG.input.leak + (1 - RIG.input.leak) * shares
        frequencies = (np.arange(SIDE_PX) - SIDE_PX // 2) / PERIOD_PX
        down, across = (
            np.exp(-2j * np.pi * np.outer(frequencies, np.arange(side) - side // 2)) * np.sinc(frequencies)[:, None]
            for side in field.shape
        )
        spectrum = np.zeros((SIDE_PX, SIDE_PX), complex)
        spectrum[self.stops.aperture.pixels] = (down @ field @ across.T)[self.stops.aperture.pixels]
        self._filter_panel.source.update(amplitude_sim=np.abs(spectrum), phase_sim=np.angle(spectrum))


def simulated():
    filter_panel = SimulatedSLM((SIDE_PX, SIDE_PX))
    camera = SimulatedCamera(filter_panel, bitdepth=12, gain=100)
    return SimulatedBench(SimulatedSLM(RIG.input.resolution_px), filter_panel, camera)
