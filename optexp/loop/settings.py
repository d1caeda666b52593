"""How to reach a rig's devices. This is no part of a run's config, so a stored run never names code to load."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from optexp.optics.settings import SLM, Bits, Rig
from optexp.support.errors import BadInput, named
from optexp.support.settings import Integer, NonNegative, Positive, Seed, Settings, worded


class Drawing(Settings):
    """A bench as it was meant to be."""

    rig: Rig
    """Its lenses, input panel and camera."""
    slm: SLM
    """Its filter panel."""


class Connection(Settings):
    """For `measure`, `calibrate` and `adapt`."""

    driver: Annotated[Literal["virtual"] | dict[str, Any], worded("virtual, or a `_target_` with its arguments")] = (
        "virtual"
    )
    """`virtual`, or a class of `optexp.Devices` as Hydra's `_target_`, with its arguments."""
    settle_s: NonNegative = 0.1
    """The wait after a panel has changed, in s."""
    stale_frames: Annotated[Integer, Field(ge=0)] = 1
    """Camera frames to throw away after a panel or the exposure has changed."""
    timeout_s: Positive = 30.0
    """The longest that a device may take to answer, in s."""
    camera_bits: Bits = 12
    """The depth of the camera's frames."""
    shortest_exposure_s: Positive = 1e-5
    """The camera's, in s."""
    longest_exposure_s: Positive = 1.0
    """Likewise."""
    filter_is_mirrored: bool = False
    """Whether the light meets the filter panel left for right, against the input panel."""
    faults_seed: Seed | None = None
    """Draws the virtual rig's hidden faults; without it, that rig is flawless. Written as `rig.faults_seed`."""
    drawing: Drawing | None = None
    """The `rig` and `slm` that the virtual rig is built to, if not the run's. `calibrate` fills it in."""
    code_folder: Path | None = None
    """Where the driver's module may lie: by default, in `--config-dir`."""

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if not self.is_virtual and (self.faults_seed is not None or self.drawing):
            raise ValueError("only the virtual rig has a faults_seed or a drawing: drop it")
        if isinstance(self.driver, dict) and "_target_" not in self.driver:
            raise ValueError("the driver needs a `_target_` that names its class")
        if self.shortest_exposure_s > self.longest_exposure_s:
            raise ValueError("shortest_exposure_s is longer than longest_exposure_s")
        return self

    @property
    def is_virtual(self) -> bool:
        return self.driver == "virtual"


def connection_of(devices: dict[str, Any] | None, config_dir: Path | None) -> Connection:
    """From what the rig's file and the overrides say."""
    if not devices:
        raise BadInput("no devices are named: give rig=virtual, or a rig of your own that has `devices`")
    with named("rig.devices"):
        connection = Connection.checked(devices)
    folder = connection.code_folder or config_dir
    return connection if connection.is_virtual or not folder else connection.replace(code_folder=folder.resolve())
