"""Refuse what cannot fit in memory, before anything is allocated."""

import psutil

from optexp.support.errors import BadInput

FLOAT_BYTES = 4
COPIES = 3  # at the least: the array, the stage after it, and one gradient


def require_memory(floats: int, what: str, remedy: str) -> None:
    """Refuse an array of this many floats, with its copies, if it is more than the machine has."""
    needed_gb, installed_gb = floats * FLOAT_BYTES * COPIES / 1e9, psutil.virtual_memory().total / 1e9
    if needed_gb > installed_gb:
        raise BadInput(
            f"{what} would need {needed_gb:,.0f} GB or more, and this machine has {installed_gb:.0f} GB: {remedy}"
        )
