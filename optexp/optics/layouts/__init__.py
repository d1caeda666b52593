"""The ways to build a correlator, each with its sizes, its frames and its demands. Needs no Keras."""

from optexp.optics.geometry import Size
from optexp.optics.layouts.layout import Layout
from optexp.optics.layouts.separate import CombinerLayout, IntensityLayout
from optexp.optics.layouts.tiled import TiledLayout
from optexp.optics.settings import Convolution, Optics, Rig

__all__ = ["CombinerLayout", "IntensityLayout", "Layout", "TiledLayout", "layout_of"]


def layout_of(optics: Optics, convolution: Convolution, image_size: Size, channels: int, rig: Rig | None) -> Layout:
    """The one place where the settings choose a way."""
    kind: type[Layout] = IntensityLayout if optics.channel_sum == "intensity" else CombinerLayout
    if optics.is_tiled:
        kind = TiledLayout
    return kind(optics.active(channels, rig), convolution, image_size, channels, rig)
