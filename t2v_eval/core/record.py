"""The base of everything that is stored, and the hash that keys it."""

import hashlib
import json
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
    text = _CANONICAL.encode(parts)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
