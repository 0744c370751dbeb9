"""How many requests may be in flight."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class ConcurrencyLimiter:
    """Lets one request through until a reply shows that the key works, what a request costs and how long it takes.

    It then opens as far as a server that works through a queue could answer in time, grows with each prompt
    reply, and halves when the server is overloaded.
    """

    def __init__(self, most: int, timeout: float) -> None:
        self._most, self._prompt = most, timeout / 2
        self._size, self._busy = 1, 0
        self._opened = False
        self._narrowed_at = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def place(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._busy < self._size)
            self._busy += 1
        try:
            yield
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify(self._size - self._busy)

    def answered(self, sent_at: float) -> None:
        seconds = max(time.monotonic() - sent_at, 1e-6)
        with self._changed:
            if seconds < self._prompt:
                self._size = min(self._most, self._size + 1 if self._opened else int(self._prompt / seconds))
            self._opened = True

    def overloaded(self, sent_at: float) -> None:
        with self._changed:
            if sent_at >= self._narrowed_at:  # requests that were already on their way report the same overload
                self._size = max(1, self._size // 2)
                self._narrowed_at = time.monotonic()
