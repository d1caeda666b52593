"""How bad input is worded."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class BadInput(ValueError):
    """The user asked for something that cannot be done. The message names the cause and the fix."""


class DeviceError(OSError):
    """One of a bench's devices has failed, or gives frames that cannot be used."""


def not_among(kind: str, name: str, choices: Iterable[str]) -> BadInput:
    """For a name that is none of the choices, with the closest one."""
    choices = list(choices)
    closest = get_close_matches(name, choices, n=1)
    hint = f" Did you mean {closest[0]}?" if closest else ""
    return BadInput(f"unknown {kind} '{name}'.{hint} Choices: {', '.join(choices)}")


@contextmanager
def named(culprit: str) -> Iterator[None]:
    """Start the message of any BadInput with what it is about."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{culprit}: {error}") from None
