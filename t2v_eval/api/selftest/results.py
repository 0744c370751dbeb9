"""A self-test's results, and the memory meter and errors that its trials share."""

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
_SAMPLE_SECONDS = 0.05


class StepResult(NamedTuple):
    """The result of one step in the trial of a model or a judge."""

    name: str
    status: Status
    detail: str


class SelfTestRow(NamedTuple):
    """A step's result, with the model or judge that was tested as its `subject`."""

    subject: str
    name: str
    status: Status
    detail: str


@dataclass(frozen=True)
class SelfTest:
    """What `selftest` found. As text, it is fit for a bug report."""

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
        if self.passed:
            ending = f"Passed, but {skipped} not tested." if skipped else "Passed."
        elif self.failures:
            ending = f"Failed: {len(self.failures)}."
        else:
            ending = "Nothing was tested."
        return "\n".join([*lines, ending])


class Mistyped(InputError):
    """A name or a setting is wrong, which says nothing of this machine."""


@contextmanager
def raising_mistyped() -> Iterator[None]:
    """Turn an `InputError` in the block into `Mistyped`, unless it says that something is unavailable here."""
    try:
        yield
    except Unavailable:
        raise
    except InputError as error:
        raise Mistyped(str(error)) from None


def skipped_for_cost(cost: float | None) -> StepResult:
    """Return the step for a test that was skipped because the user has not agreed to pay for it."""
    price = "may cost money" if cost is None else f"costs about ${max(cost, 0.01):.2f}"
    return StepResult("money", "skipped", f"The test {price}. Agree to it with --yes or --max-cost.")


class MemoryMeter:
    """Samples main memory while it is entered, and reads torch's own peak on each GPU."""

    def __enter__(self) -> "MemoryMeter":
        self._peak_rss, self._done = 0, threading.Event()
        for device in _cuda_devices():
            sys.modules["torch"].cuda.reset_peak_memory_stats(device)
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._done.set()

    def __str__(self) -> str:
        self._sample()
        peaks = {device: sys.modules["torch"].cuda.max_memory_reserved(device) for device in _cuda_devices()}
        gpu_peaks = (f"{peak / 1e9:.1f} GB on GPU {device}" for device, peak in peaks.items() if peak)
        return "peak " + ", ".join([*gpu_peaks, f"{self._peak_rss / 1e9:.1f} GB of main memory"])

    def _watch(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        self._peak_rss = max(self._peak_rss, psutil.Process().memory_info().rss)


def gpu_name() -> str | None:
    """Return the name of the GPU on which this process has reserved the most memory, or None if it has used none."""
    if not _cuda_devices():
        return None
    cuda = sys.modules["torch"].cuda
    busiest = max(_cuda_devices(), key=cuda.max_memory_reserved)
    return str(cuda.get_device_name(busiest)) if cuda.max_memory_reserved(busiest) else None


def _cuda_devices() -> range:
    """Return the indices of the CUDA devices, or none if this process has not started CUDA. Never imports torch."""
    torch = sys.modules.get("torch")
    return range(torch.cuda.device_count() if torch and torch.cuda.is_initialized() else 0)
