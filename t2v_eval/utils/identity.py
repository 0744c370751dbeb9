"""What identifies a plug-in in a record's key: its name, its code, its arguments and a sample of its weights."""

import ast
import copy
import dis
import functools
import inspect
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from t2v_eval.core.record import digest
from t2v_eval.errors import InputError
from t2v_eval.utils.values import Opaque, describe, is_left_out, is_setting, models_in, variables_read_by

_LIBRARIES = ("t2v_eval", "abc", "builtins", "typing", "torch")


class Pluggable:
    """A base class for users' code, which notes what each object was built with."""

    _built_with: tuple[list[Any], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        made = super().__new__(cls)
        given = [_snapshot(value) for value in args], {key: _snapshot(value) for key, value in kwargs.items()}
        object.__setattr__(made, "_built_with", given)
        return made


def target_of(plugin: object) -> str:
    """The MODULE:NAME of a class or a function, or of an object's class."""
    named = _definition(plugin)
    return f"{named.__module__}:{named.__qualname__}"


def signature_of(maker: Any) -> inspect.Signature:
    """Return the signature of a function, or of a class's constructor without `self`."""
    if not inspect.isclass(maker):
        return inspect.signature(maker)
    constructor = maker.__init__
    return (
        inspect.Signature()
        if constructor is object.__init__
        else inspect.signature(functools.partial(constructor, None))
    )


def plain_arguments(plugin: Pluggable) -> dict[str, Any]:
    """Return the plug-in's constructor arguments, with defaults, that can be stored as JSON."""
    return {key: value for key, value in _arguments(plugin).items() if is_json(value)}


def fingerprint(plugin: Any) -> str:
    """Hash a plug-in's code, without comments and layout, and the objects that it was given."""
    named = _definition(plugin)
    kinds = named.__mro__ if inspect.isclass(named) else (named,)
    code = [_code_of(kind) for kind in kinds if str(kind.__module__).partition(".")[0] not in _LIBRARIES]
    return digest(code, objects_given_to(plugin))[:12]


def objects_given_to(plugin: Any) -> list[object]:
    """Describe, for hashing, the plug-in's arguments that are not JSON, or the state of a callable object.

    Raises `InputError` for an argument that cannot be described, unless the plug-in has a `revision`.
    """
    if isinstance(plugin, Pluggable):
        given = [(key, value) for key, value in _arguments(plugin).items() if not is_json(value)]
    elif isinstance(plugin, functools.partial):
        given = [*((str(number), value) for number, value in enumerate(plugin.args, 1)), *plugin.keywords.items()]
    elif inspect.isroutine(plugin) and not inspect.ismethod(plugin):
        return [] if _has_own_module(plugin) else [describe(getattr(plugin, "__code__", None), False)]
    else:
        return _state_of(getattr(plugin, "__self__", plugin))
    described = []
    for name, value in given:
        try:
            described.append(describe(value, strict=not getattr(plugin, "revision", "")))
        except Opaque as part:
            raise InputError(
                f"A run cannot tell {target_of(plugin)} from one that is built otherwise, since its argument {name} "
                f"is or holds a {part}. Make that inside the plug-in, from plain arguments. Or give the plug-in an "
                "attribute `revision`, and change it whenever that argument changes a result."
            ) from None
    return described


def is_json(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True


def _snapshot(value: Any) -> Any:
    """Copy a JSON argument, so that changing it later leaves the plug-in's identity alone. A path becomes text."""
    if is_json(value):
        return copy.deepcopy(value)
    return str(value) if isinstance(value, Path) else value


def _arguments(plugin: Pluggable) -> dict[str, Any]:
    """Return the plug-in's constructor arguments by name, with defaults, and without secrets or the device."""
    signature = signature_of(type(plugin))
    bound = signature.bind_partial(*plugin._built_with[0], **plugin._built_with[1])
    bound.apply_defaults()
    kwargs_name = next(
        (key for key, parameter in signature.parameters.items() if parameter.kind == parameter.VAR_KEYWORD), ""
    )
    given = {**bound.arguments.pop(kwargs_name, {}), **bound.arguments}
    return {key: value for key, value in given.items() if not is_left_out(key)}


def _definition(plugin: Any) -> Any:
    """Return the class or function behind a plug-in, unwrapping partials and objects."""
    while isinstance(plugin, functools.partial):
        plugin = plugin.func
    return plugin if inspect.isclass(plugin) or inspect.isroutine(plugin) else type(plugin)


def _state_of(owner: Any) -> list[object]:
    """Describe a callable object's weights, and the settings that only its constructor assigns."""
    attributes = getattr(owner, "__dict__", {})
    state = [describe(owner, False) if models_in(owner) else None]
    state += [describe(value, False) for value in attributes.values() if models_in(value)]
    methods = [method for name, method in inspect.getmembers(type(owner), inspect.isfunction) if name != "__init__"]
    assigned = {
        step.argval for method in methods for step in dis.get_instructions(method) if step.opname == "STORE_ATTR"
    }
    settings = {
        name: describe(value, False)
        for name, value in attributes.items()
        if is_setting(value) and not (models_in(value) or name in assigned or name[0] == "_" or is_left_out(name))
    }
    return [*state, settings] if settings else state


def _has_own_module(definition: Any) -> bool:
    """Return whether it is defined in an importable module, and not in a script, notebook or function."""
    return bool(definition.__module__ != "__main__" and "<" not in definition.__qualname__)


def _code_of(definition: Any) -> object:
    """Describe the code of a class or function, for hashing.

    That is its whole module, for the helpers in it. In a script, a notebook or a function, it is its own bytecode and
    the variables that it reads.
    """
    if _has_own_module(definition):
        with suppress(OSError, TypeError, KeyError, SyntaxError):
            return _module_code(definition)
    code: dict[str, object] = {}
    for name, member in (vars(definition) if inspect.isclass(definition) else {"": definition}).items():
        if name == "__firstlineno__":
            continue
        member = getattr(member, "__func__", member)
        if inspect.isfunction(member):
            code[name] = [describe(member.__code__, False), variables_read_by(member)]
        else:
            code[name] = [describe(member, False) if is_setting(member) else None, ()]
    return code


@functools.cache  # the code that runs stays the same after its file is edited
def _module_code(definition: Any) -> str:
    """Return the source of the module that holds the definition, without comments and layout."""
    return ast.unparse(ast.parse(inspect.getsource(sys.modules[definition.__module__])))
