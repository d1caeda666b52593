"""How the frames are to meet a particular bench. Checked before anything is loaded."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from optexp.optics.settings import Bits
from optexp.support.errors import BadInput
from optexp.support.settings import Pair, Positive, Settings

CyclesPerPixel = Annotated[float, Field(ge=-0.5, le=0.5)]


class ExportOptions(Settings):
    image_format: Literal["png", "bmp"] = "png"
    resolution: Pair | None = None
    centre: tuple[int, int] | None = None
    bits: Bits | None = None
    flip: Literal["none", "horizontal", "vertical", "both"] = "none"
    phase_sign: Literal[1, -1] = 1
    carrier: tuple[CyclesPerPixel, CyclesPerPixel] | None = None
    flatness: Path | None = None
    flatness_2pi: Positive | None = None
    wavelength_nm: Positive | None = None
    focal_length_mm: Positive | None = None
    pitch_um: Positive | None = None
    frame_rate_hz: Positive | None = None

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if (self.flatness is None) != (self.flatness_2pi is None):
            raise ValueError("--flatness and --flatness-2pi (the bitmap's grey level for 2π) go together")
        if (self.wavelength_nm is None) != (self.focal_length_mm is None):
            raise ValueError("--wavelength-nm and --focal-length-mm go together")
        return self

    @property
    def adds_phase(self) -> bool:
        return bool(self.carrier or self.flatness)


def require_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file: --out needs a folder")
    if folder.exists() and any(folder.iterdir()) and not overwrite:
        raise BadInput(f"{folder} is not empty: choose another folder, or add --overwrite")
