"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import logging
import threading
import time
from datetime import timedelta
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from t2v_eval.utils import log

LOG_EVERY_SECONDS = 20


class ProgressMeter:
    """Shows how many of `total` items are done, and the time left. Use it as a context manager."""

    def __init__(self, label: str, total: int) -> None:
        console = Console(stderr=True)
        self._label, self._total, self._done = label, total, 0
        self._started = self._logged = time.monotonic()
        self._lock = threading.Lock()
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[done]}/{task.total}"),
            TimeElapsedColumn(),
            TextColumn("left"),
            TimeRemainingColumn(),
            console=console,
            redirect_stdout=False,
            speed_estimate_period=3600,  # one video can take many minutes
            disable=not (console.is_terminal and log.isEnabledFor(logging.INFO)),
        )
        self._task = self._bar.add_task(label, total=total, done=0)

    def __enter__(self) -> "ProgressMeter":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def partly(self, share: float) -> None:
        """Show that the current item is done to this share, from 0 to 1."""
        self._bar.update(self._task, completed=self._done + min(share, 0.99))

    def advance(self, steps: int = 1) -> None:
        """Count `steps` more items as done. Without a bar, log a line now and then, and at the end."""
        with self._lock:
            if steps <= 0 or self._done == self._total:
                return
            self._done = min(self._done + steps, self._total)
            self._bar.update(self._task, completed=self._done, done=self._done)
            now = time.monotonic()
            if self._bar.disable and (self._done == self._total or now - self._logged > LOG_EVERY_SECONDS):
                self._logged = now
                left = (now - self._started) / self._done * (self._total - self._done)
                log.info("%s: %d/%d, %s left", self._label, self._done, self._total, timedelta(seconds=round(left)))
