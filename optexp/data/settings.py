"""Which images to use, and how to split and prepare them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from optexp.support.settings import Count, Pair, Positive, ProperShare, Seed, Settings, worded
from optexp.support.text import require_utf8_name


class Data(Settings):
    """Which images to use, and how to split and prepare them."""

    name: Literal["mnist", "fashion_mnist", "cifar10", "custom"] = "mnist"
    """The dataset, set by `data=`."""
    path: Path | None = None
    """Your images, or a local copy of a standard set."""
    train_size: Count | None = None
    """Train on a stratified subset of this many images."""
    val_size: Count | None = None
    """Validate on a stratified subset of this many images."""
    holdout: Annotated[Count | Literal["val"] | None, worded("a number of images from 1 up, or val")] = None
    """For tuning: validate on this many training images, or on the data's own `val` part, in place of the test part."""
    test_share: Annotated[ProperShare, Field(gt=0)] | None = None
    """The share held out of data that has no test part; a fifth if unset."""
    split_seed: Seed = 0
    """Seeds splits and subsets, so that every `seed` sees the same ones."""
    image_size: Pair | None = None
    """Resize to this height and width, in pixels."""
    full_scale: Positive | None = None
    """The stored pixel value that becomes 1; brighter pixels are clipped. If unset, the training images set it."""
    encoding: Literal["amplitude", "intensity"] = "amplitude"
    """What a pixel stands for: `intensity` takes its square root."""

    @field_validator("path")
    @classmethod
    def _make_absolute(cls, path: Path | None) -> Path | None:
        if path is None:
            return None
        absolute = path.expanduser().absolute()
        require_utf8_name(str(absolute))
        return absolute

    @model_validator(mode="after")
    def _check_path(self) -> Self:
        if self.name == "custom" and not self.path:
            raise ValueError("data=custom needs data.path: a folder of images, an .npz file or a CSV file")
        return self
