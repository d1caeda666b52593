"""Child processes that end with the command that started them."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


def children() -> set[psutil.Process]:
    """This process's descendants."""
    return set(psutil.Process().children(recursive=True))


def end_children(sparing: set[psutil.Process]) -> None:
    """Kill this process's descendants."""
    ended = []
    for process in children() - sparing:
        with suppress(psutil.Error):
            if "resource_tracker" not in " ".join(process.cmdline()):  # it cleans up, and ends with us
                process.kill()
                ended.append(process)
    psutil.wait_procs(ended, timeout=0.2)


def is_gone(pid: int) -> bool:
    """Whether a process has ended, even if nothing has collected its exit status."""
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def ignoring(*names: str) -> Iterator[None]:
    """Ignore those of the named signals that this system has. On POSIX, so does each process started meanwhile."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in signal.Signals if number.name in names}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
