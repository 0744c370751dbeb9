"""Makes SIGTERM, with which schedulers stop a job, act as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Terminated(KeyboardInterrupt):
    """SIGTERM has arrived."""


@contextmanager
def interrupted_by_sigterm() -> Iterator[None]:
    """Raise `Terminated` at the first SIGTERM. A program that handles the signal itself is left to do so."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Handle SIGTERM: raise `Terminated`, and ignore any further ones."""
    # A launcher passes on the signal that the whole job has already had, and means no more by it.
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    raise Terminated
