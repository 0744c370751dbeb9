"""What a self-test found."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

import psutil

from t2v_eval.errors import InputError, Unavailable

Status = Literal["ok", "warning", "failed", "skipped"]


class StepResult(NamedTuple):
    name: str
    status: Status
    detail: str


class SelfTestRow(NamedTuple):
    subject: str
    name: str
    status: Status
    detail: str


@dataclass(frozen=True)
class SelfTest:
    """As text, it is fit for a bug report."""

    machine: tuple[str, ...]
    rows: tuple[SelfTestRow, ...]

    @property
    def failures(self) -> list[SelfTestRow]:
        return [row for row in self.rows if row.status == "failed"]

    @property
    def passed(self) -> bool:
        """Whether something was tested, and nothing failed."""
        return not self.failures and any(row.status != "skipped" for row in self.rows)

    def __str__(self) -> str:
        lines = ["Machine", *(f"  {line}" for line in self.machine)]
        for subject, rows in groupby(self.rows, lambda row: row.subject):
            lines += [subject, *(f"  {row.status:<9}{row.name:<10}{' '.join(row.detail.split())}" for row in rows)]
        skipped = sum(row.status == "skipped" for row in self.rows)
        passed = f"Passed, but {skipped} not tested." if skipped else "Passed."
        ending = passed if self.passed else f"Failed: {len(self.failures)}." if self.failures else "Nothing was tested."
        return "\n".join([*lines, ending])


class Mistyped(InputError):
    """A name or a setting is wrong, which says nothing of this machine."""


@contextmanager
def reading_options() -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except InputError as error:
        raise Mistyped(str(error)) from None


def unpaid(cost: float | None) -> StepResult:
    price = "may cost money" if cost is None else f"costs about ${max(cost, 0.01):.2f}"
    return StepResult("money", "skipped", f"The test {price}. Agree to it with --yes or --max-cost.")


_SAMPLE_SECONDS = 0.05


class MemoryMeter:
    """Samples main memory while it is entered, and reads torch's own peak on each GPU."""

    def __enter__(self) -> "MemoryMeter":
        self._main, self._done = 0, threading.Event()
        for card in _cards():
            sys.modules["torch"].cuda.reset_peak_memory_stats(card)
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._done.set()

    def __str__(self) -> str:
        self._sample()
        peaks = {card: sys.modules["torch"].cuda.max_memory_reserved(card) for card in _cards()}
        on_cards = (f"{peak / 1e9:.1f} GB on GPU {card}" for card, peak in peaks.items() if peak)
        return "peak " + ", ".join([*on_cards, f"{self._main / 1e9:.1f} GB of main memory"])

    def _watch(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        self._main = max(self._main, psutil.Process().memory_info().rss)


def gpu_name() -> str | None:
    """The card on which this process has put the most, if any."""
    cuda = sys.modules["torch"].cuda if _cards() else None
    busiest = max(_cards(), key=cuda.max_memory_reserved) if cuda else None
    return str(cuda.get_device_name(busiest)) if cuda and cuda.max_memory_reserved(busiest) else None


def _cards() -> range:
    torch = sys.modules.get("torch")
    return range(torch.cuda.device_count() if torch and torch.cuda.is_initialized() else 0)
