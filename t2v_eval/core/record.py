"""The base of everything that is stored, and the hash that keys it."""

import gc
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable, validated value that is stored as JSON."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, defer_build=True, allow_inf_nan=False)

    def as_dict(self) -> dict[str, Any]:
        """Plain JSON values without defaults, so that a field added later changes no key."""
        return self.model_dump(mode="json", exclude_defaults=True)


_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=Record.as_dict, check_circular=False)
_PLAIN: dict[type, Callable[[Any], str]] = {str: json.encoder.encode_basestring_ascii, int: repr}


def digest(*parts: object) -> str:
    """A stable 128-bit hash of JSON values and records."""
    try:  # the same text in a third of the time, for the keys of which each video has several
        text = f"[{','.join([_PLAIN[type(part)](part) for part in parts])}]"
    except KeyError:
        text = _CANONICAL.encode(parts)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@contextmanager
def collector_paused() -> Iterator[None]:
    """While many records are built, the garbage collector would walk them again and again, for half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # this files them as old, without a walk
                gc.freeze()
                gc.unfreeze()
            gc.enable()
