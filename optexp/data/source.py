"""What a reader finds on disk: labelled images in parts, whose pixels are fetched once a subset has been chosen."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from optexp.data.dataset import Split
from optexp.support.text import listed, spaced_words

Role = Literal["train", "val", "test"]
ROLE_WORDS: dict[Role, str] = {"train": "train(?:ing)?", "val": "val(?:id(?:ation)?)?", "test": "test(?:ing)?|t10k"}


@dataclass(frozen=True)
class Part:
    """Some of a source's images."""

    fetch: Callable[[np.ndarray], np.ndarray]  # from rows to (image, row, column, channel), at the run's size
    rows: np.ndarray
    labels: np.ndarray
    ids: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> Self:
        """The images at these indices, or under this mask."""
        return replace(self, rows=self.rows[chosen], labels=self.labels[chosen], ids=self.ids[chosen])

    def is_among(self, ids: Sequence[int] | np.ndarray) -> np.ndarray:
        """For each image, whether it has one of these ids."""
        return np.isin(self.ids, np.asarray(ids, np.uint64))

    def fetched(self) -> Split:
        """The pixels and the labels."""
        return Split(self.fetch(self.rows), self.labels)


@dataclass
class Source:
    """A dataset as it is stored. There is always a `train` part."""

    parts: dict[Role, Part]
    class_names: tuple[str, ...]
    notes: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)  # refusals, from which runs older than 0.3.0 are spared
    on_accepted: Callable[[], None] = lambda: None

    def pass_over(self, names: Iterable[object], why: str) -> None:
        """Say what was left unread, if anything was."""
        if shown := listed(names):
            self.notes.append(f"passed over {shown}: {why}")


def role_of(name: str) -> Role | None:
    """The part that a name speaks of, as `seg_train`, `X_test`, `trainset` and `ValImages` do."""
    words = spaced_words(name)
    patterns = {role: rf"(?<![a-z])[xy]?({word})(sets?|data|[xy])?(?![a-z])" for role, word in ROLE_WORDS.items()}
    roles = [role for role, pattern in patterns.items() if re.search(pattern, words)]
    return roles[0] if len(roles) == 1 else None


def is_only_a_role(name: str) -> bool:
    """Whether a name is `train`, `test` or the like, and nothing more."""
    return any(re.fullmatch(word, name.lower()) for word in ROLE_WORDS.values())


def composed(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters."""
    return unicodedata.normalize("NFC", name)


def numbered_classes(labels: dict[Role, np.ndarray]) -> tuple[tuple[str, ...], dict[Role, np.ndarray]]:
    """The sorted class names, and each part's labels as places among them."""
    classes = np.unique(np.concatenate(list(labels.values())))
    return tuple(map(str, classes)), {role: np.searchsorted(classes, part) for role, part in labels.items()}
