"""Caches a finished sweep's leaderboard, so that the same command again need not read every record.

The leaderboard is kept with a hash of all that it follows from, and holds only while that is the same.
"""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from t2v_eval.core import Record, digest
from t2v_eval.runs.folder import Run
from t2v_eval.runs.store import read_record, write_record

_FILE = "finished.json"
_PACKAGE = Path(__file__).parents[1]  # another release may count differently
_PASSED_OVER = {"locks", "__pycache__"}


class _Finished(Record):
    state: str
    leaderboard: str


def state_of(runs: Sequence[Run], asked: object) -> str:
    """A hash of what is asked, and of the name, size and time of every file in these runs and in this package."""
    hashed = hashlib.sha256(digest(asked, [(run.path.name, run.manifest) for run in runs]).encode())
    for run in runs:
        hashed.update(run.suite_text().encode())
    for folder in (_PACKAGE, *(run.path for run in runs)):
        for line in _listing(folder):
            hashed.update(os.fsencode(line))
    return hashed.hexdigest()


def kept_leaderboard(out: Path, state: Callable[[], str]) -> str | None:
    kept = read_record(out / _FILE, _Finished)
    return kept.leaderboard if kept and kept.state == state() else None


def keep_leaderboard(out: Path, state: str, leaderboard: str) -> None:
    write_record(out / _FILE, _Finished(state=state, leaderboard=leaderboard))


def _listing(folder: str | Path) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except FileNotFoundError:
        return
    for entry in entries:
        if entry.name in _PASSED_OVER:
            continue
        try:
            if entry.is_dir():
                yield from _listing(entry.path)
            else:
                stat = entry.stat()
                yield f"{entry.name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}\n"
        except FileNotFoundError:
            continue  # a draft that another command has just renamed
