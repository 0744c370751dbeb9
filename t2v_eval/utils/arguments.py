"""Checks the arguments of a public function against its annotations."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial, wraps
from os import PathLike, fsdecode
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from t2v_eval.core import Record
from t2v_eval.errors import InputError, unknown

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_adapter = cache(TypeAdapter)


class _Type(NamedTuple):
    described: str
    convert: Callable[[Any], Any]  # raises TypeError or ValueError


def _as(annotation: Any, value: Any) -> Any:
    return _adapter(annotation).validate_python(value)


def _flag(value: Any) -> bool:
    """Text is read, since "no" from a configuration file would otherwise agree to spend or to replace."""
    return bool(_as(bool, value) if isinstance(value, str | bytes) and value else value)


def _text(value: Any) -> str:
    return fsdecode(value) if isinstance(value, PathLike) else str(_as(str, value))


_TYPES: dict[Any, _Type] = {
    bool: _Type("True or False", _flag),
    int: _Type("a whole number", partial(_as, int)),
    float: _Type("a number", partial(_as, float)),
    str: _Type("a string", _text),
    Path: _Type("a path", Path),
    Sequence[int]: _Type("a list of whole numbers, such as [0, 1]", partial(_as, tuple[int, ...])),
    Sequence[str]: _Type("a list of strings", partial(_as, tuple[str, ...])),
    Mapping[str, Any]: _Type("a dict with strings for keys", lambda value: _as(dict[str, Any], dict(value))),
    Mapping[str, str]: _Type(
        "a dict of strings", lambda value: {_text(key): _text(one) for key, one in dict(value).items()}
    ),
}


def checks_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Convert each argument to its annotated type, or raise an `InputError` that names it.

    None stands for the default. The function itself checks ranges, choices and arguments that take objects.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                mend = f" Give a list as *{name}."
                bound.arguments[name] = tuple(_converted(one, parameter, mend) for one in value)
            else:
                bound.arguments[name] = _converted(value, parameter)
        return function(*bound.args, **bound.kwargs)

    return checked


def _converted(value: Any, parameter: inspect.Parameter, mend: str = "") -> Any:
    annotation = parameter.annotation
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    if value is None and (NoneType in members or parameter.default is not parameter.empty):
        return None if NoneType in members else parameter.default
    allowed = [str if get_origin(one) is Literal else one for one in members if one is not NoneType]
    if not all(one in _TYPES for one in allowed) or (Path in allowed and isinstance(value, Path)):
        return value
    for one in allowed:
        with suppress(TypeError, ValueError):
            return _TYPES[one].convert(value)
    # The value is not shown, since it could be a pasted key.
    wanted = " or ".join(_TYPES[one].described for one in allowed)
    raise InputError(f"The argument {parameter.name} must be {wanted}.{mend}")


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
