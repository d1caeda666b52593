"""Test patterns for the two panels, within a pair of stops. Pairs are (x, y)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from optexp.loop.stops import Box, Stops, field_stop
from optexp.optics.geometry import Size, places_from_axis
from optexp.optics.lut import TURN_RAD
from optexp.optics.settings import SLM, Rig
from optexp.rig.codes import CodeTable, code_tables
from optexp.rig.depths import frame_bits, input_depth
from optexp.rig.frame_files import code_type
from optexp.rig.rasters import Raster

PHASE_BINS = 4096


@dataclass(frozen=True)
class Patterns:
    """`samples` are the rows and columns that the field stop passes."""

    rig: Rig
    slm: SLM
    samples: Size
    aperture: Box

    @property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Those rows and columns, from the axis."""
        return places_from_axis(self.samples)

    @property
    def stops(self) -> Stops:
        return Stops(field_stop(self.rig, self.samples), self.aperture)

    @property
    def stop_mm(self) -> float:
        """The field stop's height."""
        return self.samples[0] * self.rig.input.sample_um / 1e3

    @property
    def period_px(self) -> float:
        """P in panel pixels, as the rig's figures give it."""
        assert self.slm.pitch_um
        return self.rig.period_px(self.slm.pitch_um)

    def as_shown(self, shares: np.ndarray) -> np.ndarray:
        """The nearest shares of full scale that the input panel has."""
        steps = 1 if self.rig.input.binary else 2**self.rig.input.bits - 1
        return np.round(shares * steps) / steps

    def input_frame(self, shares: np.ndarray | float) -> np.ndarray:
        depth = input_depth(self.rig)
        codes = np.round(self.as_shown(np.broadcast_to(shares, self.samples)) * (2**depth - 1))
        return Raster.of_input(self.rig).frame(*self.places, codes.astype(code_type(depth)))

    def spot(self, sigma: float, place: np.ndarray | tuple[float, float] = (0, 0)) -> np.ndarray:
        """An input frame with a Gaussian spot, in samples."""
        rows, columns = self.places
        return self.input_frame(
            np.exp(-np.add.outer((rows - place[1]) ** 2, (columns - place[0]) ** 2) / (2 * sigma**2))
        )

    @cached_property
    def table(self) -> CodeTable:
        (table,) = code_tables(self.slm, phase_sign=1).values()
        return table

    def filter_frame(self, codes: np.ndarray | int) -> np.ndarray:
        assert self.slm.resolution_px
        frame = np.full(self.slm.resolution_px[::-1], self.table.code[0], code_type(frame_bits(self.slm)))
        frame[self.aperture.pixels] = codes
        return frame

    def clear_filter(self) -> np.ndarray:
        return self.filter_frame(self.table.code[self.table.amplitude.argmax()])

    def deflector(self, shift: np.ndarray, focus: float = 0.0) -> np.ndarray:
        """A filter frame that moves the image by `shift` samples, and by `focus` more for each pixel off the centre."""
        assert self.slm.resolution_px and self.table.phase_rad is not None
        centre_px = np.array(self.slm.resolution_px) // 2
        down, across = (
            np.arange(part.start, part.stop) - at
            for part, at in zip(self.aperture.pixels, centre_px[::-1], strict=True)
        )
        turns = (
            np.add.outer(down * (shift[1] + focus * down / 2), across * (shift[0] + focus * across / 2))
            / self.period_px
        )
        bins_rad = np.arange(PHASE_BINS)[:, None] * TURN_RAD / PHASE_BINS
        nearest_codes = self.table.code[np.cos(bins_rad - self.table.phase_rad).argmax(axis=1)]
        return self.filter_frame(nearest_codes[np.round(turns * PHASE_BINS).astype(int) % PHASE_BINS])
