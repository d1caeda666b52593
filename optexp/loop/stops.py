"""The field stop and the aperture, in the panels' pixels."""

from typing import NamedTuple

from optexp.experiment.schema import Stage
from optexp.optics.geometry import Size
from optexp.optics.settings import Rig
from optexp.rig.export_options import ExportOptions
from optexp.rig.filter_window import FilterWindow
from optexp.rig.rasters import Raster


class Box(NamedTuple):
    """A rectangle of a panel's pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def pixels(self) -> tuple[slice, slice]:
        """Its rows and columns in a whole frame."""
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def __str__(self) -> str:
        return f"{self.width}×{self.height} pixels from ({self.left}, {self.top})"


class Stops(NamedTuple):
    """What may pass light: on the input panel, and on the filter panel."""

    field_stop: Box
    aperture: Box

    def __str__(self) -> str:
        return f"the input's field stop round {self.field_stop}, and the filter's aperture round {self.aperture}"


def field_stop(rig: Rig, samples: Size) -> Box:
    """Round this many rows and columns, with the axis in their middle."""
    raster, (rows, columns) = Raster.of_input(rig), samples
    left, top = raster.corner_px(-(rows // 2), -(columns // 2))
    return Box(left, top, columns * raster.sample_px, rows * raster.sample_px)


def stops_of(stage: Stage) -> Stops:
    """Those that a layer needs."""
    assert stage.layout.rig
    window = FilterWindow(stage, ExportOptions())
    return Stops(field_stop(stage.layout.rig, stage.layout.input_samples), Box(*window.corner_px, *window.size_px))
