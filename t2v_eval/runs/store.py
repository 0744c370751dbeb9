"""Reads and writes records as JSON files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from t2v_eval.core import Record
from t2v_eval.utils import log
from t2v_eval.utils.files import write_text

Stored = TypeVar("Stored", bound=Record)


def read_record(path: Path, kind: type[Stored]) -> Stored | None:
    """Read a record from a JSON file. Return None if the file is absent or damaged."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        log.warning("%s is damaged, so its work counts as not done.", path)
        return None


def read_records(folder: Path, kind: type[Stored]) -> list[Stored]:
    """Read the records in a folder, in the order in which they were written."""
    files = sorted(folder.glob("[!.]*.json"), key=lambda file: (file.stat().st_mtime_ns, file.name))
    return [record for file in files if (record := read_record(file, kind))]


def write_record(path: Path, record: Record) -> None:
    write_text(path, record.model_dump_json(exclude_none=True) + "\n")


class Store(Generic[Stored]):
    """Records of one kind by key, a file each, spread over subfolders so that none grows large."""

    def __init__(self, folder: Path, kind: type[Stored]) -> None:
        self.folder = folder
        self._kind = kind
        self._unsaved: dict[str, Stored | None] | None = None

    def dry_run(self) -> None:
        """Keep further changes in memory, for a dry run."""
        self._unsaved = self._unsaved or {}

    def _file(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def get(self, key: str) -> Stored | None:
        """Return the record with this key, or None if there is none."""
        if self._unsaved and key in self._unsaved:
            return self._unsaved[key]
        return read_record(self._file(key), self._kind)

    def put(self, key: str, record: Stored | None) -> None:
        """Store a record, or with None remove it."""
        if self._unsaved is not None:
            self._unsaved[key] = record
        elif record is None:
            self._file(key).unlink(missing_ok=True)
        else:
            write_record(self._file(key), record)

    def count(self) -> int:
        return sum(1 for _ in self._entries())

    def all_keys(self) -> Iterator[str]:
        return (entry.name.removesuffix(".json") for entry in self._entries())

    def write_times(self) -> Iterator[float]:
        """Yield the time at which each record was last written."""
        return (entry.stat().st_mtime for entry in self._entries())

    def _entries(self) -> Iterator[os.DirEntry[str]]:
        """Yield the directory entry of each record's file, skipping unfinished drafts."""
        for subfolder in self.folder.glob("??"):
            with os.scandir(subfolder) as entries:
                yield from (entry for entry in entries if not entry.name.startswith("."))
