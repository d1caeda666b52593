"""Networks whose convolutions are done by light, in a simulated 4f correlator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optexp.freezing import freeze
    from optexp.layers import Conv2DOptical
    from optexp.optics.settings import SLM, Noise
    from optexp.saving import load_model

__all__ = ["SLM", "Conv2DOptical", "Noise", "freeze", "load_model"]

# Lazy, so that the command line starts without Keras.
_HOMES = {
    "SLM": "optics.settings",
    "Noise": "optics.settings",
    "Conv2DOptical": "layers",
    "freeze": "freezing",
    "load_model": "saving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'optexp' has no attribute {name!r}")
    return getattr(import_module(f"optexp.{_HOMES[name]}"), name)
