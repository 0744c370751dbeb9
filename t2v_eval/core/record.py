"""The base of everything that is stored, and the hash that keys it."""

import gc
import hashlib
import json
from collections.abc import Iterator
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


def digest(*parts: object) -> str:
    """A stable 128-bit hash of JSON values and records."""
    return hashlib.sha256(_CANONICAL.encode(parts).encode()).hexdigest()[:32]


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
