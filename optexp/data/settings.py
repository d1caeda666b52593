"""Which images to use, and how to split and prepare them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from optexp.support.settings import Count, Pair, ProperShare, Seed, Settings


class Data(Settings):
    name: Literal["mnist", "fashion_mnist", "cifar10", "custom"] = "mnist"
    path: Path | None = None
    train_size: Count | None = None
    val_size: Count | None = None
    holdout: Count | None = None
    test_share: Annotated[ProperShare, Field(gt=0)] | None = None
    split_seed: Seed = 0
    image_size: Pair | None = None
    encoding: Literal["amplitude", "intensity"] = "amplitude"

    @field_validator("path")
    @classmethod
    def _make_absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @model_validator(mode="after")
    def _check_path(self) -> Self:
        if self.name == "custom" and not self.path:
            raise ValueError("data=custom needs data.path: a folder per class, an .npz file, or IDX files")
        return self
