"""How the store fails, and how to wait for it. Needs no MLflow."""

import time
from collections.abc import Callable
from typing import TypeVar

from optexp.support.console import note

PATIENCE_S = 600
RETRY_S = 2

Answer = TypeVar("Answer")


class StoreError(OSError):
    """The store did not do what was asked. A lock or a lost connection may pass; a refusal will not."""

    def __init__(self, message: str, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass


def patiently(ask: Callable[[], Answer], may_wait: bool = True) -> Answer:
    """Ask again for some minutes, while the store is locked or away."""
    deadline = None
    while True:
        try:
            return ask()
        except StoreError as error:
            if not (may_wait and error.may_pass) or (deadline and time.monotonic() > deadline):
                raise
            if deadline is None:
                deadline = time.monotonic() + PATIENCE_S
                note(f"Waiting up to {PATIENCE_S // 60} minutes for the store; Ctrl-C loses nothing. {error}")
        time.sleep(RETRY_S)
