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


def describe(value: Any, strict: bool, within: tuple[int, ...] = ()) -> object:
    """All that `value` holds. A part that cannot be described raises `Opaque` if `strict`, and is otherwise None."""
    if id(value) in within:  # it refers to itself
        return None
    within = (*within, id(value))
    if value is None or value is Ellipsis or inspect.ismodule(value):
        return None
    if isinstance(value, enum.Enum):
        return [value.name, describe(value.value, strict, within)]
    if isinstance(value, str | int | float | Path | bytes | complex):
        return repr(value)
    if isinstance(value, Record):
        return value.as_dict()
    if isinstance(value, CodeType):
        return value.co_code.hex(), value.co_names, describe(value.co_consts, False)
    if inspect.isfunction(value):
        return _function(value, within)
    if inspect.isclass(value):
        return f"{value.__module__}.{value.__qualname__}"
    if models_in(value):
        return weights_digest(value)
    if isinstance(value, tuple | list):
        return [describe(one, strict, within) for one in value]
    if isinstance(value, Set):
        return sorted(digest(describe(one, strict, within)) for one in value)
    if (fields := _fields_of(value)) is not None:
        kept = {key: one for key, one in fields.items() if not is_left_out(key)}
        return {digest(describe(key, strict, within)): describe(one, strict, within) for key, one in kept.items()}
    try:
        return _other(value, within)
    except Opaque:
        if strict:
            raise
        return None


def variables_read_by(function: Any, within: tuple[int, ...] = ()) -> dict[str, object]:
    """The outer variables that it reads. One that it changes is a counter, a log or a cache, and has no value here."""
    try:
        found = inspect.getclosurevars(function)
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
    for name, value in {**found.globals, **found.nonlocals}.items():
        if name in assigned or SECRET.fullmatch(name):
            continue
        is_container = isinstance(value, list | dict | set)
        if (is_setting(value) and not (name in changed and _fields_of(value) is not None)) or (
            is_container and not (name in changed or sets_items)
        ):
            variables[name] = describe(value, False, within)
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
    if not (torch := sys.modules.get("torch")) or inspect.isclass(value):
        return []
    parts = getattr(value, "components", None)
    return [
        one for one in (parts.values() if isinstance(parts, Mapping) else [value]) if isinstance(one, torch.nn.Module)
    ]


def _is_mutator(name: object) -> bool:
    return isinstance(name, str) and name in _MUTATORS


def _function(function: Any, within: tuple[int, ...]) -> object:
    """Its code, with its defaults and the variables that it reads if it has any."""
    code = describe(function.__code__, False)
    if function.__module__ != "__main__" and "<" not in function.__qualname__ and not function.__closure__:
        return code  # a library's function reads that library's state
    values = {name: one for name, one in variables_read_by(function, within).items() if one is not None}
    if function.__defaults__ or function.__kwdefaults__:
        values[""] = describe((function.__defaults__, function.__kwdefaults__), False, within)
    return [code, values] if values else code


def _fields_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, Namespace | SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return None


def _other(value: Any, within: tuple[int, ...]) -> object:
    """An array by its numbers, and any other object by what pickling it would keep."""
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
        return [getattr(maker, "__qualname__", ""), describe(kept, True, within)]
    except (TypeError, ValueError, RuntimeError, AttributeError, PickleError) as error:
        raise Opaque(type(value).__name__) from error
