"""Reads a sweep file, with errors that name the line."""

from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from t2v_eval.errors import InputError, unknown
from t2v_eval.sweeps.spec import JudgeEntry, ModelEntry, Resources, Section, Sweep
from t2v_eval.tables.yaml_loader import (
    YamlAliasLimitError,
    YamlCharacterError,
    YamlDepthError,
    YamlError,
    YamlRepeatedKeyError,
    load_yaml,
)
from t2v_eval.utils.text import read_text

MAX_ALIASED_VALUES = 100_000
_SECTIONS: dict[object, type[Section]] = {
    "models": ModelEntry,
    "judges": JudgeEntry,
    "generate": Resources,
    "score": Resources,
}


def read_sweep(path: Path) -> Sweep:
    """Read and validate a sweep file, or raise an `InputError` that names the line."""
    try:
        file = load_yaml(read_text(path), typed=True, max_aliased_values=MAX_ALIASED_VALUES)
        document = file.only_document()
    except YamlError as error:
        raise InputError(_explain_yaml_error(error, path)) from None
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold keys and values, such as `models: [animatic]`.")
    try:
        return Sweep.model_validate(document)
    except ValidationError as error:
        # A mistyped key explains a missing one, so it goes first.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{path}, line {file.line_of(problem['loc'])}: {_explain_invalid_field(problem)}") from None


def _explain_yaml_error(error: YamlError, path: Path) -> str:
    """Return the message for a sweep file that cannot be parsed."""
    if isinstance(error, YamlRepeatedKeyError):
        return f"{path}, line {error.line}: {error.key!r} is given twice. Keep one."
    if isinstance(error, YamlAliasLimitError):
        return f"{path} expands to more than {MAX_ALIASED_VALUES:,} values. Check its anchors."
    if isinstance(error, YamlCharacterError | YamlDepthError):
        return f"{path} is not YAML that can be read: it has a control character or nests too deep."
    hint = "Check the indentation, use spaces for tabs, and quote text that holds : or #."
    return f"{path}, line {error.line}: {error}. {hint}"


def _explain_invalid_field(problem: ErrorDetails) -> str:
    """Reword one of pydantic's validation errors for the author of the sweep file."""
    location = problem["loc"]
    name = ".".join(step for step in location if isinstance(step, str))
    if problem["type"] == "extra_forbidden":
        section = _SECTIONS[location[0]] if len(location) > 1 else Sweep
        return str(
            unknown("key", str(location[-1]), [field.alias or key for key, field in section.model_fields.items()])
        )
    if problem["type"] == "missing":
        return f"{name} is missing. Add it."
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["input"] is None:
        return f"{name} has no value. Give it one, or remove the key."
    return f"{name}: {problem['msg']}, not {problem['input']!r}."
