"""Validates the arguments of public functions, and the settings that users give."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from os import PathLike, fsdecode
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

from pydantic import BeforeValidator, Field, InstanceOf, ValidationError, validate_call

from t2v_eval.core import Record
from t2v_eval.errors import InputError, unknown

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Settings = TypeVar("Settings", bound=Record)

# What an error calls a mistyped choice, where that is not the argument's name.
_CHOICE_LABELS = {"vote": "vote rule", "unscored": "rule for unscored videos", "by": "split"}


def checks_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a function to convert each argument to its annotated type, or raise an `InputError` that names it.

    None stands for the default. The function itself checks ranges, and arguments that take objects.
    """
    signature = inspect.signature(function)
    validator = cache(lambda: _build_validator(signature))  # built at the first call, so that importing stays quick

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            default = signature.parameters[name].default
            if value is None and default is not inspect.Parameter.empty:
                bound.arguments[name] = default
        try:
            converted = validator()(**bound.arguments)
        except ValidationError as error:
            raise _argument_error(error, signature) from None
        bound.arguments.update({name: converted[name] for name in bound.arguments})
        return function(*bound.args, **bound.kwargs)

    return checked


def read_settings(kind: type[Settings], given: Mapping[str, Any], flag: str, *, others: bool = False) -> Settings:
    """Validate `given` as a `kind`, or raise an `InputError` that names the key and `flag`, the option it came by.

    With `others`, keys that `kind` lacks are ignored, since they are meant for something else.
    """
    unknown_keys = [key for key in given if key not in kind.model_fields]
    if unknown_keys and not others:
        raise unknown(f"{flag} key", unknown_keys[0], kind.model_fields)
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        detail = error.errors()[0]  # shown without its value, which could be a pasted key
        raise InputError(f"{flag} {detail['loc'][0]}: {detail['msg']}.") from None


def _truth_unless_text(value: Any) -> Any:
    """Return the truth value, but leave text to be parsed, or "no" would agree to spend or to replace."""
    return value if isinstance(value, str | bytes) and value else bool(value)


def _path_to_text(value: Any) -> Any:
    return fsdecode(value) if isinstance(value, PathLike) else value


def _pairs_to_dict(value: Any) -> Any:
    try:
        return dict(value)
    except TypeError:
        return value  # for pydantic to refuse


class _LenientType(NamedTuple):
    """What pydantic validates in place of an annotation, and how an error describes it."""

    annotation: Any
    description: str


_Text = Annotated[str, BeforeValidator(_path_to_text)]
_FROM_PAIRS = BeforeValidator(_pairs_to_dict)
_LENIENT_TYPES: dict[Any, _LenientType] = {
    bool: _LenientType(Annotated[bool, BeforeValidator(_truth_unless_text)], "True or False"),
    int: _LenientType(int, "a whole number"),
    float: _LenientType(float, "a number"),
    str: _LenientType(_Text, "a string"),
    Path: _LenientType(InstanceOf[Path], "a path"),  # always beside `str`, which takes any other path
    Sequence[int]: _LenientType(tuple[int, ...], "a list of whole numbers, such as [0, 1]"),
    Sequence[str]: _LenientType(tuple[str, ...], "a list of strings"),
    Mapping[str, Any]: _LenientType(Annotated[dict[str, Any], _FROM_PAIRS], "a dict with strings for keys"),
    Mapping[str, str]: _LenientType(Annotated[dict[_Text, _Text], _FROM_PAIRS], "a dict of strings"),
}


def _build_validator(signature: inspect.Signature) -> Callable[..., dict[str, Any]]:
    """Return a function that takes the signature's arguments by name, and returns them converted.

    The real function is not wrapped, so that a `ValidationError` from its body is not taken for a bad argument.
    """

    def collect(**arguments: Any) -> dict[str, Any]:
        return arguments

    parameters = []
    for name, parameter in signature.parameters.items():
        annotation = _lenient_annotation(parameter.annotation)
        if parameter.kind is parameter.VAR_POSITIONAL:
            annotation = tuple[annotation, ...]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    collect.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    collect.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return validate_call(collect)


def _lenient_annotation(annotation: Any) -> Any:
    """Return the type to validate in place of `annotation`. One that allows objects becomes `Any`."""
    members = _union_members(annotation)
    lenient = [_lenient_type(member) for member in sorted(members, key=lambda member: member is not Path)]
    alternatives = tuple(member.annotation for member in lenient if member)
    if len(alternatives) < len(members):
        return Any
    result: Any = Union[alternatives]  # noqa: UP007 - built from a tuple
    if len(alternatives) > 1:
        result = Annotated[result, Field(union_mode="left_to_right")]  # a Path is first, so that it stays one
    return result | None if NoneType in get_args(annotation) else result


def _lenient_type(member: Any) -> _LenientType | None:
    if get_origin(member) is Literal:
        return _LenientType(member, "a string")
    return _LENIENT_TYPES.get(member)


def _union_members(annotation: Any) -> list[Any]:
    """Return the types that an annotation allows, other than None."""
    if get_origin(annotation) in (Union, UnionType):
        return [member for member in get_args(annotation) if member is not NoneType]
    return [annotation]


def _argument_error(error: ValidationError, signature: inspect.Signature) -> InputError:
    """Describe the first bad argument. Only a mistyped choice is shown, since any other value could be a pasted key."""
    detail = error.errors()[0]
    parameter = signature.parameters[str(detail["loc"][0])]
    name, members = parameter.name, _union_members(parameter.annotation)
    if detail["type"] == "literal_error" and isinstance(detail["input"], str):
        return unknown(_CHOICE_LABELS.get(name, name), detail["input"], get_args(members[0]))
    expected = " or ".join(lenient.description for lenient in map(_lenient_type, members) if lenient)
    hint = f" Give a list as *{name}." if parameter.kind is parameter.VAR_POSITIONAL else ""
    return InputError(f"The argument {name} must be {expected}.{hint}")
