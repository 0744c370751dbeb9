"""Checking the KEY=VALUE settings of a generator, judge or check."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from t2v_eval.core import Record
from t2v_eval.errors import InputError, unknown

Settings = TypeVar("Settings", bound=Record)


def read_settings(kind: type[Settings], given: Mapping[str, Any], flag: str, *, others: bool = False) -> Settings:
    """`flag` is how the user gave them. With `others`, keys that `kind` lacks are left for someone else."""
    for key in () if others else given.keys() - kind.model_fields.keys():
        raise unknown(f"{flag} key", key, kind.model_fields)
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]  # shown without its value, which could be a pasted key
        raise InputError(f"{flag} {fault['loc'][0]}: {fault['msg']}.") from None
