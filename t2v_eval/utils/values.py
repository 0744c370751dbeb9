"""Describes Python values as JSON that is the same in every process, so that a plug-in's key can hold them."""

import dataclasses
import dis
import enum
import hashlib
import inspect
import re
import sys
from argparse import Namespace
from collections.abc import Mapping, Set
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from pickle import PickleError
from types import CodeType, SimpleNamespace
from typing import Any

from t2v_eval.core.record import Record, digest

SECRET = re.compile(r"(.*_)?(api_?key|key|token|secret|password)", re.IGNORECASE)
_SAMPLED = 256  # numbers of each tensor
_MUTATORS = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear"}


class Opaque(Exception):
    """The value, such as a connection or a lock, holds nothing by which to tell it from another."""


def is_left_out(name: object) -> bool:
    """Whether an argument of this name belongs to the machine or the account, and changes no result."""
    return isinstance(name, str) and (name == "device" or bool(SECRET.fullmatch(name)))


def describe(value: Any, strict: bool, ancestors: tuple[int, ...] = ()) -> object:
    """Return all that `value` holds, as JSON values for hashing.

    A part that cannot be described raises `Opaque` if `strict`, and is otherwise None. `ancestors` are the ids of the
    values that contain this one.
    """
    if id(value) in ancestors:  # it refers to itself
        return None
    ancestors = (*ancestors, id(value))
    if value is None or value is Ellipsis or inspect.ismodule(value):
        return None
    if isinstance(value, enum.Enum):
        return [value.name, describe(value.value, strict, ancestors)]
    if isinstance(value, str | int | float | Path | bytes | complex):
        return repr(value)
    if isinstance(value, Record):
        return value.as_dict()
    if isinstance(value, CodeType):
        return value.co_code.hex(), value.co_names, describe(value.co_consts, False)
    if inspect.isfunction(value):
        return _describe_function(value, ancestors)
    if inspect.isclass(value):
        return f"{value.__module__}.{value.__qualname__}"
    if models_in(value):
        return weights_digest(value)
    if isinstance(value, tuple | list):
        return [describe(member, strict, ancestors) for member in value]
    if isinstance(value, Set):
        return sorted(digest(describe(member, strict, ancestors)) for member in value)
    if (fields := _fields_of(value)) is not None:
        kept = {key: member for key, member in fields.items() if not is_left_out(key)}
        return {
            digest(describe(key, strict, ancestors)): describe(member, strict, ancestors)
            for key, member in kept.items()
        }
    try:
        return _describe_object(value, ancestors)
    except Opaque:
        if strict:
            raise
        return None


def variables_read_by(function: Any, ancestors: tuple[int, ...] = ()) -> dict[str, object]:
    """Describe the global and closure variables that a function reads, by name.

    One that it changes is a counter, a log or a cache, and is given as None.
    """
    try:
        closure = inspect.getclosurevars(function)
    except ValueError:  # one of them has not been set yet
        return {}
    steps = list(dis.get_instructions(function))
    assigned = {step.argval for step in steps if step.opname.startswith("STORE_")}
    changed = {
        step.argval
        for step, after in pairwise(steps)
        if after.opname in ("STORE_ATTR", "COPY") or (after.opname.startswith("LOAD_") and _is_mutator(after.argval))
    }
    sets_items = any(step.opname == "STORE_SUBSCR" for step in steps)
    variables = {}
    for name, value in {**closure.globals, **closure.nonlocals}.items():
        if name in assigned or SECRET.fullmatch(name):
            continue
        is_fixed_setting = is_setting(value) and not (name in changed and _fields_of(value) is not None)
        is_fixed_container = isinstance(value, list | dict | set) and not (name in changed or sets_items)
        if is_fixed_setting or is_fixed_container:
            variables[name] = describe(value, False, ancestors)
        else:
            variables[name] = None
    return variables


def is_setting(value: Any) -> bool:
    """Whether it is of a kind that sets what code does, unlike a logger, a client or a list that is added to."""
    kinds = (str, int, float, Path, tuple, enum.Enum, Record, Namespace, SimpleNamespace)
    if isinstance(value, kinds) or inspect.isfunction(value) or models_in(value):
        return True
    is_numpy = type(value).__module__ == "numpy" and hasattr(value, "tobytes")
    return is_numpy or (dataclasses.is_dataclass(value) and not inspect.isclass(value))


def weights_digest(model: Any) -> str:
    """A hash of evenly spaced numbers from each tensor of a torch module, or of a pipeline's modules."""
    hashed = hashlib.sha256()
    for name, tensor in (pair for module in models_in(model) for pair in module.state_dict().items()):
        hashed.update(name.encode())
        with suppress(RuntimeError, AttributeError):  # an offloaded or packed tensor has no numbers to read
            flat = tensor.reshape(-1)
            hashed.update(flat[:: max(1, len(flat) // _SAMPLED) | 1].float().cpu().numpy().tobytes())
    return f"sampled-{hashed.hexdigest()[:16]}"


def models_in(value: Any) -> list[Any]:
    """Return the torch modules among a pipeline's components, or the value itself if it is one."""
    torch = sys.modules.get("torch")
    if not torch or inspect.isclass(value):
        return []
    components = getattr(value, "components", None)
    candidates = components.values() if isinstance(components, Mapping) else [value]
    return [candidate for candidate in candidates if isinstance(candidate, torch.nn.Module)]


def _is_mutator(name: object) -> bool:
    return isinstance(name, str) and name in _MUTATORS


def _describe_function(function: Any, ancestors: tuple[int, ...]) -> object:
    """Describe a function by its bytecode and, unless it is a library's, its defaults and outer variables."""
    code = describe(function.__code__, False)
    if function.__module__ != "__main__" and "<" not in function.__qualname__ and not function.__closure__:
        return code  # a library's function reads that library's state
    values = {name: member for name, member in variables_read_by(function, ancestors).items() if member is not None}
    if function.__defaults__ or function.__kwdefaults__:
        values[""] = describe((function.__defaults__, function.__kwdefaults__), False, ancestors)
    return [code, values] if values else code


def _fields_of(value: Any) -> Mapping[Any, Any] | None:
    """Return the fields of a mapping, namespace or dataclass, or None for any other value."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, Namespace | SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return None


def _describe_object(value: Any, ancestors: tuple[int, ...]) -> object:
    """Describe an array by its numbers, and any other object by what pickling it would keep."""
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        value = value.detach().cpu().double().numpy()
    if hasattr(value, "tobytes") and str(getattr(value, "dtype", "object")) != "object":
        return [str(value.dtype), list(value.shape), hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, re.Pattern):
        return [repr(value.pattern), value.flags]
    try:
        parts = value.__reduce_ex__(4)
        if isinstance(parts, str):  # the name of a compiled function
            return parts
        maker, arguments, state, items, pairs = (*parts, None, None, None)[:5]
        kept = (arguments, state, list(items or ()), list(pairs or ()))
        return [getattr(maker, "__qualname__", ""), describe(kept, True, ancestors)]
    except (TypeError, ValueError, RuntimeError, AttributeError, PickleError) as error:
        raise Opaque(type(value).__name__) from error
