"""Writes docs/settings.md from the docstring under each setting. `make settings` runs it."""

from pathlib import Path

from optexp.data.settings import Data
from optexp.experiment.schema import Config, as_text
from optexp.experiment.settings import Head, Layer, Train
from optexp.loop.settings import Connection
from optexp.optics.settings import SLM, Calibration, Hologram, Noise, Rig
from optexp.optics.settings.rig import Camera, InputPanel

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
INTRODUCTION = """# Settings

The defaults hold where no picked file says otherwise. A pair is `[height,width]`, unless it says otherwise, or one
number for both. [The optical model](optical-model.md) defines the effects. `help()` on a settings class gives the same
text, from which `make settings` writes this page."""
GROUPS = {
    "": Config,
    "layerN": Layer,
    "layerN.slm": SLM,
    "layerN.noise": Noise,
    "layerN.hologram": Hologram,
    "rig": Rig,
    "rig.input": InputPanel,
    "rig.camera": Camera,
    "rig.calibration": Calibration,
    "rig.devices": Connection,
    "data": Data,
    "model": Head,
    "train": Train,
}


def own_settings(kind):
    """Not the groups under it."""
    (own_name,) = (name for name in GROUPS if GROUPS[name] is kind)
    groups = {name.rpartition(".")[2] for name in GROUPS if name.rpartition(".")[0] == own_name}
    return [name for name in kind.model_fields if name not in groups and not name[-1].isdigit()]


def table(kind):
    meanings, fields = kind.meanings(), kind.model_fields
    rows = [f"| `{name}` | `{as_text(fields[name].default)}` | {meanings[name]} |" for name in own_settings(kind)]
    return "\n".join(["| key | default | meaning |", "|---|---|---|", *rows])


def text():
    sections = [f"## `{name}`\n\n{table(kind)}" if name else table(kind) for name, kind in GROUPS.items()]
    return "\n\n".join([INTRODUCTION, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
