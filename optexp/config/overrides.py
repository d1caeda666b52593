"""Hydra's override grammar, turned into plain edits."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString
from hydra.errors import HydraException

from optexp.experiment.schema import as_text
from optexp.support.errors import BadInput

MAX_JOBS = 10_000
RUN_KEYS = ("name", "start")  # they are about the run, and are no settings of its network


class Edit(NamedTuple):
    """One key with one value."""

    key: str
    value: Any

    def __str__(self) -> str:
        return f"{self.key}={as_text(self.value)}"

    @property
    def root(self) -> str:
        return self._words[0]

    @property
    def leaf(self) -> str:
        return self._words[-1]

    def changes(self, *groups: str) -> bool:
        """Whether it picks or sets one of these groups under its root."""
        return len(self._words) > 1 and self._words[1] in groups

    @property
    def _words(self) -> list[str]:
        return re.split(r"[./]", self.key)


def split_launcher(overrides: Sequence[str]) -> tuple[list[str], list[str]]:
    """The overrides for the jobs, and those for Hydra's launcher."""
    for_hydra = [text for text in overrides if re.match(r"[+~]*hydra[./]", text)]
    return [text for text in overrides if text not in for_hydra], for_hydra


def expand(overrides: Sequence[str], options: Callable[[str], Iterable[str]]) -> list[list[Edit]]:
    """Every combination of the sweeps, as a list of edits for each job."""
    axes = [_alternatives(text, options) for text in overrides]
    jobs = [list(edits) for edits in itertools.islice(itertools.product(*axes), MAX_JOBS + 1)]
    if len(jobs) > MAX_JOBS:
        raise BadInput(f"the sweep has more than {MAX_JOBS:,} jobs (and Slurm's usual cap on an array is 1,001)")
    return jobs


def _alternatives(text: str, options: Callable[[str], Iterable[str]]) -> list[Edit]:
    key, _, written = text.partition("=")
    if key.lstrip("+") in RUN_KEYS and not written.startswith(("'", '"')):  # text, even if it looks like a number
        if not all(written.split(",")):
            raise BadInput(f"'{text}' lacks a value")
        return [Edit(key.lstrip("+"), value) for value in written.split(",")]
    # Hydra's grammar has no room for the accents and brackets in real paths.
    if key.endswith((".path", ".lut")) and written not in ("", "null") and not re.search("^['\"]|,", written):
        return [Edit(key.lstrip("+"), written)]
    try:
        override = OverridesParser.create().parse_overrides([text])[0]
    except HydraException:
        raise BadInput(f"cannot read the override '{text}': write key=value, and quote unusual values") from None
    if override.package is not None:
        raise BadInput(f"'{text}': name the layer itself, as in layer1=phase_sru or layer1/slm=phase")
    edits = [Edit(override.key_or_group, value) for value in _values(override, options)]
    if not edits:
        raise BadInput(f"'{text}' gives no values")
    return edits


def _values(override: Override, options: Callable[[str], Iterable[str]]) -> list[Any]:
    if override.is_delete():
        return [None]
    if not override.is_sweep_override():
        return [override.value()]
    if override.is_interval_sweep():
        raise BadInput(f"'{override.input_line}': list the values, or use range()")
    if isinstance(glob := override.value(), Glob):
        return list(glob.filter(list(options(override.key_or_group))))
    values = itertools.islice(override.sweep_iterator(), MAX_JOBS + 1)
    return [value.text if isinstance(value, QuotedString) else value for value in values]
