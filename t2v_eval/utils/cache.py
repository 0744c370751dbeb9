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

Kept = TypeVar("Kept", bound=Record)
Held = dict[Path, Record]

_HELD: ContextVar[Held | None] = ContextVar("held", default=None)


@contextmanager
def in_memory(held: Held) -> Iterator[None]:
    """What this thread keeps meanwhile goes into `held`, and not to disk."""
    token = _HELD.set(held)
    try:
        yield
    finally:
        _HELD.reset(token)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("T2V_EVAL_CACHE") or user_cache_path("t2v-eval")).expanduser()


def cached(kind: type[Kept], *key: object) -> Kept | None:
    if isinstance(held := (_HELD.get() or {}).get(_file(kind, key)), kind):
        return held
    try:
        return kind.model_validate_json(_file(kind, key).read_bytes())
    except (OSError, ValueError):
        return None


def keep(record: Record, *key: object) -> None:
    """Store a record for `cached`. A home folder that a compute node cannot write to must not end the work."""
    if (held := _HELD.get()) is not None:
        held[_file(type(record), key)] = record
        return
    try:
        write_text(_file(type(record), key), record.model_dump_json())
    except OSError as error:
        log.warning("Cannot write to %s: %s. Set T2V_EVAL_CACHE to another folder.", cache_folder(), error.strerror)


def _file(kind: type[Record], key: object) -> Path:
    return cache_folder() / kind.__name__.lower() / f"{digest(key)}.json"
