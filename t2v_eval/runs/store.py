"""Many small records in a folder, spread over subfolders so that none grows large."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from t2v_eval.core import Record
from t2v_eval.utils import log
from t2v_eval.utils.files import write_text

_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)
Stored = TypeVar("Stored", bound=Record)


def read_record(path: str | Path, kind: type[Stored]) -> Stored | None:
    """The record, or None if it is absent or damaged."""
    try:
        return kind.model_validate_json(_read_bytes(path))
    except FileNotFoundError:
        return None
    except ValidationError:
        log.warning("%s is damaged, so its work counts as not done.", path)
        return None


def read_records(folder: Path, kind: type[Stored]) -> list[Stored]:
    """The records in a folder, in the order in which they were written."""
    files = sorted(folder.glob("[!.]*.json"), key=lambda file: (file.stat().st_mtime_ns, file.name))
    return [record for file in files if (record := read_record(file, kind))]


def _read_bytes(path: str | Path) -> bytes:
    """Read a file, in half the time that `open` takes, which matters over 100,000 records."""
    file, content = os.open(path, _READ), b""
    try:
        while block := os.read(file, 1 << 16):
            content += block
    finally:
        os.close(file)
    return content


def write_record(path: Path, record: Record) -> None:
    write_text(path, record.model_dump_json(exclude_none=True) + "\n")


class Store(Generic[Stored]):
    def __init__(self, folder: Path, kind: type[Stored]) -> None:
        self.folder = folder
        self._kind, self._root = kind, str(folder)
        self._unsaved: dict[str, Stored | None] | None = None

    def dry_run(self) -> None:
        """Keep further changes in memory, for a dry run."""
        self._unsaved = self._unsaved or {}

    def _file(self, key: str) -> str:
        return f"{self._root}/{key[:2]}/{key}.json"

    def get(self, key: str) -> Stored | None:
        if self._unsaved and key in self._unsaved:
            return self._unsaved[key]
        return read_record(self._file(key), self._kind)

    def put(self, key: str, record: Stored | None) -> None:
        """Store a record, or with None remove it."""
        if self._unsaved is not None:
            self._unsaved[key] = record
        elif record is None:
            Path(self._file(key)).unlink(missing_ok=True)
        else:
            write_record(Path(self._file(key)), record)

    def count(self) -> int:
        return sum(1 for _ in self._entries())

    def all_keys(self) -> Iterator[str]:
        return (entry.name.removesuffix(".json") for entry in self._entries())

    def write_times(self) -> Iterator[float]:
        return (entry.stat().st_mtime for entry in self._entries())

    def _entries(self) -> Iterator[os.DirEntry[str]]:
        for subfolder in self.folder.glob("??"):
            with os.scandir(subfolder) as entries:
                yield from (entry for entry in entries if not entry.name.startswith("."))
