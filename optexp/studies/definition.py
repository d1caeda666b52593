"""A study's YAML file."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from optexp.config.choices import choices
from optexp.support.errors import BadInput, not_among
from optexp.support.settings import Seed, Settings, Share


def _words(overrides: Any) -> Any:
    return shlex.split(overrides) if isinstance(overrides, str) else overrides


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("lists a seed twice")
    return seeds


Overrides = Annotated[tuple[str, ...], BeforeValidator(_words)]
Seeds = Annotated[tuple[Seed, ...], Field(min_length=1), AfterValidator(_distinct)]


class Row(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: str
    train: Overrides = ()
    evaluate: Overrides | None = None
    seeds: Seeds | None = None
    published: Share | None = None


class Study(Settings):
    title: str = ""
    note: str = ""
    seeds: Seeds = (0, 1, 2)
    train: Overrides = ()  # for every row, before the row's own
    show_efficiency: bool = False
    rows: Annotated[tuple[Row, ...], Field(min_length=1)]


def find_study(name_or_path: str, config_dir: Path | None) -> Path:
    known = choices("study", config_dir)
    if name_or_path in known:
        return known[name_or_path]
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    raise not_among("study", name_or_path, known)


def read_study(path: Path) -> Study:
    try:
        return Study.checked(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{path}: {error}") from None
