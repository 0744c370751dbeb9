"""The base of everything that is stored, and the hash that keys it."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable, validated value that is stored as JSON."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, defer_build=True, allow_inf_nan=False)

    def as_dict(self) -> dict[str, Any]:
        """Return the fields as JSON values, without defaults, so that a field added later changes no key."""
        return self.model_dump(mode="json", exclude_defaults=True)


def digest(*parts: object) -> str:
    """Return a stable 128-bit hash of JSON values and records."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=Record.as_dict)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
