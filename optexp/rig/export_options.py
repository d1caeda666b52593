"""How the frames are to meet a particular bench. Checked before anything is loaded."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from optexp.optics.settings import Bits
from optexp.support.errors import BadInput
from optexp.support.settings import Pair, Positive, Settings

CyclesPerPixel = Annotated[float, Field(ge=-0.5, le=0.5)]
FrameFormat = Literal["png", "bmp", "csv"]


class ExportOptions(Settings):
    """The options of `optexp export`, whose help explains each. Pairs are (x, y), as on a datasheet."""

    image_format: FrameFormat = "png"
    resolution: Pair | None = None
    centre: tuple[int, int] | None = None
    bits: Bits | None = None
    frame_bits: Bits | None = None
    flip: Literal["none", "horizontal", "vertical", "both"] = "none"
    phase_sign: Literal[1, -1] = 1
    carrier: tuple[CyclesPerPixel, CyclesPerPixel] | None = None
    flatness: Path | None = None
    flatness_2pi: Positive | None = None
    wavelength_nm: Positive | None = None
    focal_length_mm: Positive | None = None
    input_panel_mm: tuple[Positive, Positive] | None = None
    pitch_um: Positive | None = None
    frame_rate_hz: Positive | None = None

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if (self.flatness is None) != (self.flatness_2pi is None):
            raise ValueError("--flatness and --flatness-2pi (the map's grey level for 2π) go together")
        return self


def require_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder in which an export would replace something unasked."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file: --out needs a folder")
    if folder.exists() and any(folder.iterdir()) and not overwrite:
        raise BadInput(f"{folder} is not empty: choose another folder, or add --overwrite")
