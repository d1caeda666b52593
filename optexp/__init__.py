"""Networks whose convolutions are done by light, in a simulated 4f correlator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optexp.layers.freezing import freeze
    from optexp.layers.hologram import fit_holograms
    from optexp.layers.optical import Conv2DOptical
    from optexp.layers.saving import load_model
    from optexp.loop.devices import Devices, SlmsuiteDevices
    from optexp.optics.settings import SLM, Hologram, Noise, Rig
    from optexp.runs.opening import open_run

__all__ = [
    "SLM",
    "Conv2DOptical",
    "Devices",
    "Hologram",
    "Noise",
    "Rig",
    "SlmsuiteDevices",
    "fit_holograms",
    "freeze",
    "load_model",
    "open_run",
]

# Lazy, so that the command line starts without Keras.
_HOMES = {
    "SLM": "optics.settings",
    "Noise": "optics.settings",
    "Rig": "optics.settings",
    "Hologram": "optics.settings",
    "fit_holograms": "layers.hologram",
    "Conv2DOptical": "layers.optical",
    "freeze": "layers.freezing",
    "load_model": "layers.saving",
    "Devices": "loop.devices",
    "SlmsuiteDevices": "loop.devices",
    "open_run": "runs.opening",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'optexp' has no attribute {name!r}")
    return getattr(import_module(f"optexp.{_HOMES[name]}"), name)
