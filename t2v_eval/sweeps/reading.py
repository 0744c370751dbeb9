"""Reading a sweep file, with errors that name the line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from t2v_eval.errors import InputError, unknown
from t2v_eval.sweeps.spec import JudgeEntry, ModelEntry, Resources, Section, Sweep
from t2v_eval.utils.text import read_text

MAX_VALUES = 100_000
_SECTIONS: dict[object, type[Section]] = {
    "models": ModelEntry,
    "judges": JudgeEntry,
    "generate": Resources,
    "score": Resources,
}


class _SweepLoader(yaml.SafeLoader):
    """Reads numbers as YAML 1.2 does: 12:00:00 is not in base 60, 010 is ten, 1e-3 is a number and a date is text."""

    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in resolvers if not tag.endswith((":int", ":float", ":timestamp"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"
_SweepLoader.add_implicit_resolver(_INT, re.compile(r"[-+]?\d[\d_]{0,99}$|0x[\da-fA-F]+$"), "-+0123456789")
_SweepLoader.add_implicit_resolver(
    _FLOAT, re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$|\.inf$"), "-+.0123456789"
)
_SweepLoader.add_constructor(_INT, lambda _, node: int(node.value.replace("_", ""), 16 if "x" in node.value else 10))


def read_sweep(path: Path) -> Sweep:
    text = read_text(path)
    try:
        root = yaml.compose(text, _SweepLoader)
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} must hold keys and values, such as `models: [animatic]`.")
        _check_nodes(path, root)
        return Sweep.model_validate(yaml.load(text, _SweepLoader))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        mend = "Check the indentation, use spaces for tabs, and quote text that holds : or #."
        raise InputError(f"{path}, line {mark.line + 1 if mark else 1}: {error.problem}. {mend}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(
            f"{path} is not YAML that can be read: it has a control character or nests too deep."
        ) from None
    except ValidationError as error:
        # A mistyped key explains a missing one, so it goes first.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        assert root
        raise InputError(f"{path}, line {_line_of(root, fault['loc'])}: {_explain(fault)}") from None


def _check_nodes(path: Path, root: yaml.Node) -> None:
    for count, node in enumerate(_walk(root)):
        if count > MAX_VALUES:
            raise InputError(f"{path} expands to more than {MAX_VALUES:,} values. Check its anchors.")
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                raise InputError(f"{path}, line {key.start_mark.line + 1}: {key.value!r} is given twice. Keep one.")
            seen.add(str(key.value))


def _walk(node: yaml.Node) -> Iterator[yaml.Node]:
    yield node
    if not isinstance(node, yaml.ScalarNode):
        for child in node.value:
            yield from _walk(child[1] if isinstance(node, yaml.MappingNode) else child)


def _line_of(node: yaml.Node, place: Sequence[int | str]) -> int:
    line = node.start_mark.line
    for step in place:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    line, node = key.start_mark.line, value
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line
    return int(line) + 1


def _explain(fault: ErrorDetails) -> str:
    place = fault["loc"]
    name = ".".join(step for step in place if isinstance(step, str))
    if fault["type"] == "extra_forbidden":
        section = _SECTIONS[place[0]] if len(place) > 1 else Sweep
        return str(unknown("key", str(place[-1]), [one.alias or key for key, one in section.model_fields.items()]))
    if fault["type"] == "missing":
        return f"{name} is missing. Add it."
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["input"] is None:
        return f"{name} has no value. Give it one, or remove the key."
    return f"{name}: {fault['msg']}, not {fault['input']!r}."
