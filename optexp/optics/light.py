"""The light on the detector."""

from typing import NamedTuple

from optexp.numerics.arrays import Complex, Tensor


class Light(NamedTuple):
    """The field's mean over each camera window, and the power of what varies within the window, if anything does."""

    field: Complex
    varying_power: Tensor | None = None

    def intensity(self) -> Tensor:
        return self.field.power() if self.varying_power is None else self.field.power() + self.varying_power

    def scaled(self, factor: Tensor) -> "Light":
        return Light(self.field.scaled(factor), None if self.varying_power is None else self.varying_power * factor**2)

    def shifted(self, reference: Tensor) -> "Light":
        """With an even reference field added."""
        return self._replace(field=self.field.shifted(reference))
