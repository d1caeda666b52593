"""What a layer's own model says that its panel shows, whether it comes from kernels or from holograms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from keras import ops

from optexp.layers.hologram import HologramConv2D
from optexp.layers.optical import Conv2DOptical
from optexp.numerics.arrays import Tensor
from optexp.optics import slm as panel
from optexp.optics.holograms.panel import target as hologram_target
from optexp.optics.settings import SLM


@dataclass(frozen=True)
class TrainedFilter:
    """Values are (row, column, filter, channel), or (row, column, hologram, 1). Zero frequency comes first."""

    target: panel.Drive
    slm: SLM
    gain: float

    @classmethod
    def of(cls, layer: Conv2DOptical) -> Self:
        """A tiled layer's holograms are taken as they were fitted."""
        slm = layer.optics.slm
        if not isinstance(layer, HologramConv2D):
            filters = layer.fourier_filter()
            return cls(filters.target, slm, float(filters.gain))
        targets = [hologram_target(each, slm) for each in ops.unstack(ops.convert_to_tensor(layer.holograms))]
        amplitude = ops.concatenate([each.amplitude for each in targets], 2) if slm.modulation.amplitude else None
        phase_rad = ops.concatenate([each.phase_rad for each in targets], 2) if slm.modulation.phase else None
        return cls(panel.Drive(amplitude, phase_rad), slm, 1.0)

    @cached_property
    def levels(self) -> dict[str, Tensor]:
        """For each part, the level that each pixel is set to."""
        levels = {}
        if self.target.amplitude is not None:
            levels["amplitude"] = ops.cast(panel.amplitude_level(self.target.amplitude, self.slm), "int32")
        if self.target.phase_rad is not None:
            levels["phase"] = panel.phase_level(self.target.phase_rad, self.slm)
        return levels

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(next(iter(self.levels.values())).shape)

    @cached_property
    def levelled(self) -> panel.Drive:
        """What the pixels are set to."""
        return panel.levelled(self.target, self.slm)

    @cached_property
    def drive(self) -> panel.Drive:
        """What they do, with their neighbours' crosstalk."""
        return panel.blurred(self.levelled, self.slm)

    def shown(self) -> np.ndarray:
        """T."""
        return panel.transmission(self.drive, self.slm).numpy()
