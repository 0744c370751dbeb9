"""Finds and builds the users' own judges, checks, face readers and generators."""

import functools
import importlib
import inspect
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError, Unavailable, UnknownName, unknown
from t2v_eval.utils.identity import Pluggable, signature_of, target_of
from t2v_eval.utils.values import SECRET


def installed(group: str) -> dict[str, str]:
    """The MODULE:NAME of each entry point in `t2v_eval.<group>`, by its name."""
    return {point.name: point.value for point in entry_points(group=f"t2v_eval.{group}")}


def is_target(name: str) -> bool:
    """Whether it has the form MODULE:NAME or FILE.py:NAME."""
    place, _, attribute = name.rpartition(":")
    return bool(place) and attribute.replace(".", "_").isidentifier()


def runs_new_code(name: str) -> bool:
    """Return whether resolving `name` would run new code: it is a MODULE:NAME, and no plug-in already imported."""
    place, _, attribute = name.rpartition(":")
    loaded = getattr(sys.modules.get(place), "__dict__", {}).get(attribute)
    return is_target(name) and not issubclass(loaded if inspect.isclass(loaded) else type(loaded), Pluggable)


def not_imported(name: str) -> Unavailable:
    """Return the error for a plug-in that a dry run has not imported."""
    return Unavailable(f"{name} is code, which a dry run imports only with --yes. This plan is made without it.")


def without_folder(name: str) -> str:
    """FILE.py:NAME as MODULE:NAME, since the file's folder differs between machines."""
    place, _, attribute = name.rpartition(":")
    return f"{Path(place).stem}:{attribute}" if place.endswith(".py") else name


def find(name: str, group: str, what: str, built_in: Iterable[str]) -> Any:
    """Load the plug-in that an entry point's name or a MODULE:NAME stands for."""
    if target := installed(group).get(name):
        return load(target, what)
    choices = [*built_in, *installed(group), "MODULE:NAME"]
    if not is_target(name):
        raise unknown(what, name, choices)
    return load(name, what, f"Choose from: {', '.join(choices)}.")


def load(target: str, what: str, hint: str = "") -> Any:
    """Import `package.module:name`, also from the current folder, or `path/to/file.py:name`."""
    place, _, attribute = target.rpartition(":")
    file = Path(place).expanduser()
    folder, name = (file.parent, file.stem) if place.endswith(".py") else (Path(), place)
    if place.endswith(".py") and not file.is_file():
        raise InputError(f"The plug-in's file {file} does not exist.")
    if (entry := str(folder.absolute())) not in sys.path:
        sys.path.append(entry)
    absent = f"Unknown {what} {target!r}: no provider or Python module is named {name!r}. {hint}".strip()
    if not name or name.startswith("."):
        raise InputError(absent)
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        is_plugin_missing = f"{name}.".startswith(f"{error.name}.")
        lacking = Unavailable(f"{target} needs the module {error.name}. Install it.")
        raise (InputError(absent) if is_plugin_missing else lacking) from error
    if place.endswith(".py") and not file.samefile(module.__file__ or "."):
        raise InputError(f"{file} has the name of an installed module. Rename it.")
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        callables = [key for key, member in vars(module).items() if callable(member) and not key.startswith("_")]
        raise unknown(f"{what} in {name}", attribute, callables) from None


def build(plugin: Any, base: type, what: str, settings: Mapping[str, Any] = {}, flag: str = "--judge-set") -> Any:
    """Return an instance of `base`: `plugin` itself, or what that class or function makes of the `settings`."""
    name, hint = target_of(plugin), f"A {what} is a subclass of t2v_eval.{base.__name__}, or an object of one."
    if isinstance(plugin, base):
        if settings:
            key = next(iter(settings))
            raise UnknownName(f"{flag} {key!r}: the {what} {name} is already built. Give that to its constructor.", key)
        return plugin
    if not (issubclass(plugin, base) if inspect.isclass(plugin) else inspect.isfunction(plugin)):
        raise InputError(f"{name} is not a {what}. {hint}")
    if missing := sorted(getattr(plugin, "__abstractmethods__", ())):
        raise InputError(f"The {what} {name} needs the method {missing[0]}.")
    signature = signature_of(plugin)
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    for key in settings:
        if SECRET.fullmatch(key):
            raise InputError(f"{flag} {key}: a run would keep it. Have {name} read it from the environment.")
        if not (takes_any or key in signature.parameters):
            raise unknown(f"{flag} key", key, signature.parameters)
    try:
        signature.bind(**settings)
    except TypeError as error:
        raise InputError(f"Cannot build the {what} {name}: {error}. Give it a default, or give {flag}.") from None
    if not isinstance(made := plugin(**settings), base):
        raise InputError(f"{name} returned {type(made).__name__}, which is not a {what}. {hint}")
    return made
