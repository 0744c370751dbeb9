"""Claims on work items, by which workers that share only a folder avoid doing the same one.

A claim is a file lock, which the system drops when its holder dies. Beside it, a journal of one line per start and
end shows later workers whether the item has failed or has been killing those who tried it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout


class Claim:
    def __init__(self, journal: Path, attempt: str) -> None:
        self._journal = journal
        self._attempt = attempt
        try:
            lines = journal.read_text().splitlines()
        except FileNotFoundError:
            lines = []
        self.failed = f"{attempt} failed" in lines
        self.crashes = lines.count(f"{attempt} started") - lines.count(f"{attempt} left")
        self.finished = False

    def note(self, what: Literal["started", "left", "failed"]) -> None:
        with self._journal.open("a") as journal:
            journal.write(f"{self._attempt} {what}\n")


@contextmanager
def claiming(folder: Path, key: str, attempt: str) -> Iterator[Claim | None]:
    """Yield the claim on `key`, or None if a live worker holds it. `attempt` names one command and its workers."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / key)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield None
        return
    try:
        claim = Claim(journal_of(folder, key), attempt)
        yield claim
        if claim.finished:
            # Unlinking a lock is safe only now: whoever takes the old or a new one finds the work done.
            for file in (journal_of(folder, key), folder / key):
                with suppress(OSError):
                    file.unlink()
    finally:
        lock.release()


def journal_of(folder: Path, key: str) -> Path:
    return folder / f"{key}.journal"
