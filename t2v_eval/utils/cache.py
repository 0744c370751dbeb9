"""The user's cache, for what is worth keeping between runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from t2v_eval.core.record import Record, digest
from t2v_eval.utils import log
from t2v_eval.utils.files import write_text

Cached = TypeVar("Cached", bound=Record)
RecordsByFile = dict[Path, Record]

_IN_MEMORY: ContextVar[RecordsByFile | None] = ContextVar("in_memory", default=None)


@contextmanager
def in_memory(records: RecordsByFile) -> Iterator[None]:
    """Within this block, make this thread's `keep` write into `records` and not to disk."""
    token = _IN_MEMORY.set(records)
    try:
        yield
    finally:
        _IN_MEMORY.reset(token)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("T2V_EVAL_CACHE") or user_cache_path("t2v-eval")).expanduser()


def cached(kind: type[Cached], *key: object) -> Cached | None:
    """Return the cached record of this kind and key, or None if it is absent or damaged."""
    if isinstance(record := (_IN_MEMORY.get() or {}).get(_cache_file(kind, key)), kind):
        return record
    try:
        return kind.model_validate_json(_cache_file(kind, key).read_bytes())
    except (OSError, ValueError):
        return None


def keep(record: Record, *key: object) -> None:
    """Store a record for `cached`. A failure only warns, since compute nodes may have a read-only home folder."""
    if (records := _IN_MEMORY.get()) is not None:
        records[_cache_file(type(record), key)] = record
        return
    try:
        write_text(_cache_file(type(record), key), record.model_dump_json())
    except OSError as error:
        log.warning("Cannot write to %s: %s. Set T2V_EVAL_CACHE to another folder.", cache_folder(), error.strerror)


def _cache_file(kind: type[Record], key: object) -> Path:
    return cache_folder() / kind.__name__.lower() / f"{digest(key)}.json"
