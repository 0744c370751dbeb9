"""The keys of --set for hosted models."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from t2v_eval.core import Record
from t2v_eval.errors import InputError, unknown
from t2v_eval.generators.hosted.models import HostedModel
from t2v_eval.utils.arguments import read_settings


class OutputSettings(Record):
    """Settings that change the video."""

    seconds: int | None = Field(None, ge=1)
    resolution: str | None = None
    ratio: str | None = None
    quality: str | None = None
    shots: bool = True
    seeded: bool = False  # whether the request carries the seed
    limit: int | None = Field(None, ge=1)
    extra: dict[str, Any] = {}  # further fields of the request


class ServiceSettings(Record):
    """Settings that change only speed and accounting."""

    concurrency: int | None = Field(None, ge=1, le=200)
    price: float | None = Field(None, ge=0)  # dollars per clip or image
    poll_seconds: float = Field(10, gt=0, le=600)
    wait_minutes: float = Field(60, gt=0)
    timeout: float = Field(300, gt=0, le=3600)
    attempts: int = Field(8, ge=1, le=100)


def read(model: HostedModel, given: Mapping[str, Any]) -> tuple[OutputSettings, ServiceSettings]:
    """Validate the user's --set values for a model, and split them into output and service settings."""
    for key in given:
        if re.search(r"(^|_)(key|secret|token)$", key.lower()):
            raise InputError(f"--set {key} would be stored in the run. Put the key in {model.vendor.keys[0]}.")
    output_keys = {"shots", "limit", *model.defaults}
    if model.open:
        output_keys |= {"seconds", "resolution", "ratio", "seeded"}
    known_keys = output_keys | ServiceSettings.model_fields.keys()
    extra = {key: value for key, value in given.items() if key not in known_keys}
    for key in extra:
        if not model.open or key in {"prompt", "promptText", "model", "seed"}:
            raise unknown("--set key", key, known_keys)
    chosen = model.defaults | {key: value for key, value in given.items() if key in output_keys}
    output = read_settings(
        OutputSettings, {"seeded": model.seeded, "limit": model.limit, **chosen, "extra": extra}, "--set"
    )
    for key, options in model.options.items():
        allowed = list(range(options["from"], options["to"] + 1)) if isinstance(options, dict) else options
        if getattr(output, key) not in allowed:
            raise InputError(f"--set {key}={chosen[key]}: {model.id} takes {', '.join(map(str, allowed))}.")
    return output, read_settings(ServiceSettings, given, "--set", others=True)
