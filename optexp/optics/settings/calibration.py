"""How one bench differs from its drawing."""

from typing import Annotated

from pydantic import AfterValidator, Field

from optexp.support.settings import Count, Number, Positive, Settings


def _square(weights: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if not weights or any(len(row) != len(weights) for row in weights):
        raise ValueError("needs as many weights in each row as it has rows")
    return weights


Surface = Annotated[tuple[tuple[Number, ...], ...], AfterValidator(_square)]
MapRow = tuple[Number, Number, Number]
FLAT = ((0.0,),)


class Calibration(Settings):
    """What `optexp calibrate` has measured. Unlike noise, it is known, so the filters are made to suit it."""

    scale: Positive = 1.0
    """The true `P` over the one that the rig's figures give."""
    rotation_rad: Annotated[Number, Field(ge=-0.1, le=0.1)] = 0.0
    """How far the filter panel is turned against the input panel, from its x axis towards its y axis."""
    axis_px: tuple[Number, Number] = (0.0, 0.0)
    """`[x,y]` from the filter panel's centre pixel to the optical axis, in pixels."""
    aberration_rad: Surface = FLAT
    """The phase that the light gains over the filter's aperture, as weights of Legendre polynomials of unit rms."""
    input_reach: Count = 1
    """How far from the axis the next two surfaces were measured, in samples."""
    beam: Surface = FLAT
    """The logarithm of the beam's field on the input panel, as such weights."""
    input_phase_rad: Surface = FLAT
    """The input panel's flatness, as such weights."""
    camera_map: tuple[MapRow, MapRow] | None = None
    """From a sample's `[column,row,1]`, counted from the axis, to the camera's pixel `[x,y]`."""
