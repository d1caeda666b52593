"""Names that tell runs apart."""

import re
import uuid
from collections.abc import Sequence

from optexp.config.overrides import Edit
from optexp.experiment.schema import LAYER_NAMES, as_text
from optexp.support.errors import BadInput

LONGEST_NAME, LONGEST_SLUG = 120, 48


def run_names(kind: str, sweep: Sequence[Sequence[Edit]]) -> list[str]:
    """A name for each job of a sweep, which has the same keys in each: what `name=` says, and what differs."""
    differs = [len(set(map(str, alternatives))) > 1 for alternatives in zip(*sweep, strict=True)]
    names = []
    for edits in sweep:
        given = next((_checked(edit.value) for edit in reversed(edits) if edit.key == "name"), None)
        telling = [edit for edit, swept in zip(edits, differs, strict=True) if swept and edit.key != "name"]
        if given:
            names.append(f"{given}-{slug(telling, LONGEST_NAME)}" if telling else given)
        else:
            words = slug(telling, LONGEST_NAME) or slug(_without_sizes(edits), LONGEST_SLUG) or kind
            names.append(f"{words}-{uuid.uuid4().hex[:4]}")
    return names


def _without_sizes(edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.key not in ("data.train_size", "data.val_size")]


def _checked(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > LONGEST_NAME:
        raise BadInput(f"name: give a line of text, of at most {LONGEST_NAME} characters")
    if name == "last" or name.startswith("-"):
        raise BadInput(f"name={name} could not be given as RUN: choose another")
    return name


def slug(edits: Sequence[Edit], length: int) -> str:
    """Safe as a file name, and in a shell."""
    words = (f"{_short_key(edit)}-{_short_value(edit)}" for edit in edits)
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", "_".join(words))[:length].strip("-_.")


def _short_key(edit: Edit) -> str:
    return f"{edit.root}.{edit.leaf}" if edit.root in LAYER_NAMES and edit.leaf != edit.root else edit.leaf


def _short_value(edit: Edit) -> str:
    if isinstance(edit.value, float):
        return as_text(edit.value).replace("e+", "e")
    if isinstance(edit.value, list):
        return "x".join(map(str, edit.value))
    return re.split(r"[/\\]", as_text(edit.value).rstrip("/\\"))[-1]
