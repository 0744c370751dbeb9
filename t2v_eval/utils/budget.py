"""The cap on what one command spends."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from t2v_eval.errors import InputError, Stopped


class Budget:
    """One command's spending, shared by its threads."""

    def __init__(self, cap: float | None = None) -> None:
        if cap is not None and not cap >= 0:
            raise InputError(f"--max-cost must be 0 or more US dollars, not {cap}.")
        self.cap = cap
        self.spent = 0.0
        self._held: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def hold(self, most: float) -> Iterator[Callable[[float], None]]:
        """Set aside the most that a request can cost, and yield the function that books what it did cost.

        Waits while only requests in flight stand in the way, and raises `Stopped` once the cap itself does.
        """
        with self._changed:
            while self.cap is not None and self.spent + sum(self._held) + most > self.cap + 1e-9:
                if not self._held:
                    raise self.exhausted()
                self._changed.wait()
            self._held.append(most)
        try:
            yield self.book
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    @property
    def room(self) -> float:
        return math.inf if self.cap is None else self.cap - self.spent - sum(self._held)

    def exhausted(self) -> Stopped:
        return Stopped(
            f"Stopped at ${self.spent:.2f}: the next request could pass --max-cost {self.cap:g}. "
            "Run the same command again to go on."
        )

    def book(self, cost: float) -> None:
        with self._changed:
            self.spent += cost
