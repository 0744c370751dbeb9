"""The peak memory of a piece of work."""

import sys
import threading
from typing import Any

import psutil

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
