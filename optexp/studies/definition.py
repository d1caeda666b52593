"""A study's YAML file."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from optexp.config.choices import choices
from optexp.support.errors import BadInput, not_among
from optexp.support.settings import Seed, Settings, Share

TEXT_TAG = "tag:yaml.org,2002:str"
LATER_COMMANDS = ("evaluate", "fine_tune", "measure", "adapt")
TEXT_KEYS = ("label", "title", "note")


def _words(overrides: Any) -> Any:
    """A line of overrides is split as a shell would, except that a Windows path keeps its backslashes."""
    if not isinstance(overrides, str):
        return overrides
    words = shlex.shlex(overrides, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("lists a seed twice")
    return seeds


Overrides = Annotated[tuple[str, ...], BeforeValidator(_words)]
Seeds = Annotated[tuple[Seed, ...], Field(min_length=1), AfterValidator(_distinct)]


class Row(Settings):
    """One line of a study's table."""

    label: str
    """The row's name, as it was typed."""
    train: Overrides = ()
    """Overrides for its training."""
    evaluate: Overrides | None = None
    """Overrides for an evaluation of the trained runs, whose accuracy the row then shows."""
    fine_tune: Overrides | None = None
    """Or for training them further, as `start=` does."""
    measure: Overrides | None = None
    """Or for a measurement of them, on the virtual rig."""
    adapt: Overrides | None = None
    """Or for adapting them to it."""
    calibrate: Overrides | None = None
    """Overrides for calibrating the virtual rig first, which makes `rig=calibrated` that row's rig."""
    seeds: Seeds | None = None
    """In place of the study's."""
    published: Share | None = None
    """An accuracy to show beside the result, from 0 to 1."""

    @model_validator(mode="after")
    def _check_commands(self) -> Self:
        if sum(getattr(self, command) is not None for command in LATER_COMMANDS) > 1:
            raise ValueError("a row takes one of evaluate, fine_tune, measure and adapt")
        if self.calibrate is not None and not self.later_command:
            raise ValueError("calibrate needs an evaluate, a measure or an adapt to use its rig")
        return self

    @property
    def later_command(self) -> str | None:
        """What is done with the trained runs, if anything."""
        return next((command for command in LATER_COMMANDS if getattr(self, command) is not None), None)


class Study(Settings):
    """Rows to train and compare."""

    title: str = ""
    """Printed above the table."""
    note: str = ""
    """Printed under the table."""
    seeds: Seeds = (0, 1, 2)
    """Each row is trained once with each."""
    train: Overrides = ()
    """Overrides for every row, before the row's own."""
    show_efficiency: bool = False
    """Whether the table shows each row's optical efficiency."""
    rows: Annotated[tuple[Row, ...], Field(min_length=1)]
    """The lines of the table."""


class _AsTyped(yaml.SafeLoader):
    """YAML that guesses no types, as it would make 90 of the label 1:30, and that drops no repeated key."""

    def resolve(self, kind: type, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        return TEXT_TAG if kind is yaml.ScalarNode and not tag.endswith((":null", ":merge")) else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        first_lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in first_lines:
                raise BadInput(f"line {line} repeats the '{name}' of line {first_lines[name]}: join them into one")
            first_lines[name] = line
            if name in TEXT_KEYS and isinstance(value, yaml.ScalarNode) and value.value:
                value.tag = TEXT_TAG  # even `null` and `~`
        return node


def find_study(name_or_path: str, config_dir: Path | None) -> Path:
    """The file of a shipped study, of one in `config_dir`, or at this path."""
    known = choices("study", config_dir)
    if name_or_path in known:
        return known[name_or_path]
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    raise not_among("study", name_or_path, known)


def read_study(path: Path) -> Study:
    """A checked study, or BadInput naming the file."""
    try:
        return Study.checked(yaml.load(path.read_bytes(), _AsTyped))
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{path}: {error}") from None
