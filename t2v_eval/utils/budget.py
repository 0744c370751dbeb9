"""The limit on what one command spends."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from t2v_eval.errors import InputError, Stopped

UNASKED_DOLLARS = 20.0


class Budget:
    """One command's spending, shared by its threads.

    `cap` is the user's own limit. `unasked` is what may be spent until they agree to more.
    """

    def __init__(self, cap: float | None = None, unasked: float = math.inf) -> None:
        if cap is not None and not cap >= 0:
            raise InputError(f"--max-cost must be 0 or more US dollars, not {cap}.")
        self.cap, self.unasked = cap, unasked
        self.spent = 0.0
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @classmethod
    def of_command(cls, max_cost: float | None, yes: bool, shards: int = 1) -> "Budget":
        """Build the budget for --max-cost and --yes. Shards split the amount that may be spent unasked."""
        if yes or max_cost is not None:
            return cls(max_cost)
        return cls(unasked=UNASKED_DOLLARS / shards)

    @property
    def is_agreed(self) -> bool:
        """Whether the user need not be asked before a large spend."""
        return self.unasked == math.inf

    def agree(self) -> None:
        """Lift the limit on what may be spent unasked."""
        self.unasked = math.inf

    @contextmanager
    def hold(self, most: float, likely: float | None = None) -> Iterator[Callable[[float], None]]:
        """Set money aside for a request, and yield the function that books what it did cost.

        Under a cap that is the most that it can cost, and otherwise its likely cost. Waits while only requests in
        flight stand in the way, and raises `Stopped` once the limit itself does.
        """
        amount = most if self.cap is not None or likely is None else likely
        with self._changed:
            while amount > self.room + 1e-9:
                if not self._reserved:
                    raise self.exhausted()
                self._changed.wait()
            self._reserved.append(amount)
        try:
            yield self.book
        finally:
            with self._changed:
                self._reserved.remove(amount)
                self._changed.notify_all()

    @property
    def room(self) -> float:
        """The dollars left under the limit, after what is spent and what is reserved for requests in flight."""
        limit = self.unasked if self.cap is None else self.cap
        return limit - self.spent - sum(self._reserved)

    def exhausted(self) -> Stopped:
        """Return the error that says that the limit is reached, and how to go on."""
        if self.cap is None:
            return Stopped(
                f"Stopped at ${self.spent:.2f}: this costs more than was estimated, and the next request could pass "
                f"${self.unasked:g}. Finished work is kept. To go on, add --yes or --max-cost."
            )
        return Stopped(
            f"Stopped at ${self.spent:.2f}: the next request could pass --max-cost {self.cap:g}. "
            "Run the same command again to go on."
        )

    def book(self, cost: float) -> None:
        """Add a request's cost to what is spent."""
        with self._changed:
            self.spent += cost
