"""What identifies a plug-in in a record's key: its name, its code, its arguments and a sample of its weights."""

import ast
import copy
import dis
import functools
import hashlib
import inspect
import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, Self

from t2v_eval.core.record import Record, digest

SECRET = re.compile(r"(.*_)?(api_?key|key|token|secret|password)", re.IGNORECASE)
_LIBRARIES = ("t2v_eval", "abc", "builtins", "typing", "torch")
_SAMPLED = 256  # numbers of each tensor


class Pluggable:
    """A base class for users' code, which notes what each object was built with."""

    _built_with: tuple[list[Any], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        made = super().__new__(cls)
        given = [_as_given(one) for one in args], {key: _as_given(one) for key, one in kwargs.items()}
        object.__setattr__(made, "_built_with", given)
        return made


def target_of(plugin: object) -> str:
    """The MODULE:NAME of a class or a function, or of an object's class."""
    named = _definition(plugin)
    return f"{named.__module__}:{named.__qualname__}"


def signature_of(maker: Any) -> inspect.Signature:
    if not inspect.isclass(maker):
        return inspect.signature(maker)
    own = maker.__init__
    return inspect.Signature() if own is object.__init__ else inspect.signature(functools.partial(own, None))


def plain_arguments(plugin: Pluggable) -> dict[str, Any]:
    """Those of its constructor's arguments and defaults that a record can hold."""
    return {key: value for key, value in _arguments(plugin).items() if is_json(value)}


def fingerprint(plugin: Any) -> str:
    """A hash of its code, less comments and layout, and of the models and functions that it was given."""
    named = _definition(plugin)
    kinds = named.__mro__ if inspect.isclass(named) else (named,)
    code = [_code_of(one) for one in kinds if str(one.__module__).partition(".")[0] not in _LIBRARIES]
    if isinstance(plugin, Pluggable):
        held = [value for value in _arguments(plugin).values() if not is_json(value)]
    elif isinstance(plugin, functools.partial):
        held = [*plugin.args, *plugin.keywords.values()]
    else:
        owner = getattr(plugin, "__self__", plugin)
        held = [owner, *(one for one in getattr(owner, "__dict__", {}).values() if _models_in(one))]
    return digest(code, list(map(_value, held)))[:12]


def weights_digest(model: Any) -> str:
    """A hash of evenly spaced numbers from each tensor of a torch module, or of a pipeline's modules."""
    hashed = hashlib.sha256()
    for name, tensor in (pair for module in _models_in(model) for pair in module.state_dict().items()):
        hashed.update(name.encode())
        with suppress(RuntimeError, AttributeError):  # an offloaded or packed tensor has no numbers to read
            flat = tensor.reshape(-1)
            hashed.update(flat[:: max(1, len(flat) // _SAMPLED) | 1].float().cpu().numpy().tobytes())
    return f"sampled-{hashed.hexdigest()[:16]}"


def is_json(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True


def _as_given(value: Any) -> Any:
    """A list or dict may be added to later, which must not change the identity."""
    return copy.deepcopy(value) if is_json(value) else str(value) if isinstance(value, Path) else value


def _arguments(plugin: Pluggable) -> dict[str, Any]:
    signature = signature_of(type(plugin))
    bound = signature.bind_partial(*plugin._built_with[0], **plugin._built_with[1])
    bound.apply_defaults()
    rest = next((key for key, one in signature.parameters.items() if one.kind == one.VAR_KEYWORD), "")
    given = {**bound.arguments.pop(rest, {}), **bound.arguments}
    return {key: value for key, value in given.items() if key != "device" and not SECRET.fullmatch(key)}


def _definition(plugin: Any) -> Any:
    while isinstance(plugin, functools.partial):
        plugin = plugin.func
    return plugin if inspect.isclass(plugin) or inspect.isroutine(plugin) else type(plugin)


def _models_in(value: Any) -> list[Any]:
    if not (torch := sys.modules.get("torch")) or inspect.isclass(value):
        return []
    parts = getattr(value, "components", None)
    return [
        one for one in (parts.values() if isinstance(parts, Mapping) else [value]) if isinstance(one, torch.nn.Module)
    ]


def _code_of(definition: Any) -> object:
    """Its whole module, for the helpers in it. In a script, a notebook or a function: itself, and what it names."""
    if definition.__module__ != "__main__" and "<" not in definition.__qualname__:
        with suppress(OSError, TypeError, KeyError, SyntaxError):
            return _module_code(definition)
    members = vars(definition) if inspect.isclass(definition) else {"": definition}
    own = {name: getattr(one, "__func__", one) for name, one in members.items() if name != "__firstlineno__"}
    return {name: [_value(one), _named_by(one) if inspect.isfunction(one) else ()] for name, one in own.items()}


@functools.cache  # the code that runs stays the same after its file is edited
def _module_code(definition: Any) -> str:
    return ast.unparse(ast.parse(inspect.getsource(sys.modules[definition.__module__])))


def _named_by(function: Any) -> dict[str, object]:
    """The outer variables that it reads. One that it sets is a counter or a cache."""
    found = inspect.getclosurevars(function)
    stored = {step.argval for step in dis.get_instructions(function) if step.opname.startswith("STORE_")}
    named = {**found.globals, **found.nonlocals}
    return {key: _value(one) for key, one in named.items() if key not in stored and not SECRET.fullmatch(key)}


def _value(value: Any) -> object:
    if inspect.isfunction(value):
        return _value(value.__code__)
    if isinstance(value, CodeType):
        return value.co_code.hex(), value.co_names, list(map(_value, value.co_consts))
    if isinstance(value, tuple):
        return list(map(_value, value))
    if isinstance(value, Record):
        return value.as_dict()
    if _models_in(value):
        return weights_digest(value)
    return repr(value) if isinstance(value, str | int | float | Path) else None
