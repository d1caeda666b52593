"""A layer's filters, computed once and held."""

from typing import Any

import keras
import numpy as np
from keras import ops

from optexp.numerics.arrays import Tensor


class HoldsFilters(keras.layers.Layer):
    """Held filters are not weights, so a layer can take them after it is built, wherever it is nested.

    They are saved after the weights, with the number of the device that they belong to.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.held_blocks: tuple[Tensor, ...] = ()
        # Used as counters: they are state on every back end, yet not saved with the weights.
        self.training_steps = keras.random.SeedGenerator(0)
        self.device_and_passes = keras.random.SeedGenerator(0)

    def hold(self, blocks: list[Tensor]) -> None:
        """Use these filters from now on, whatever the weights."""
        self.held_blocks = tuple(map(ops.stop_gradient, blocks))

    def save_own_variables(self, store: Any) -> None:
        super().save_own_variables(store)
        for index, block in enumerate(self.held_blocks, start=len(self.weights)):
            store[str(index)] = ops.convert_to_numpy(block)
        if self.held_blocks:
            store["device"] = ops.convert_to_numpy(self.device_and_passes.state)[0]

    def load_own_variables(self, store: Any) -> None:
        stored = {key: np.asarray(store[key]) for key in store.keys()}  # noqa: SIM118, a store cannot be iterated
        self.device_and_passes.state.assign(np.array([stored.pop("device", 0), 0]))
        blocks = [stored.pop(str(index)) for index in range(len(self.weights), len(stored))]
        super().load_own_variables(stored)
        if blocks:
            self.hold([ops.convert_to_tensor(block) for block in blocks])
