"""Parses JSON, JSON Lines and YAML into plain values, with the line on which each object starts where it is known."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError
from t2v_eval.utils.text import without_repeats

MAX_DEPTH = 32
MAX_REPEATS = 1_000_000  # values that YAML's aliases may stand for

Lines = dict[int, int]  # by the id() of a parsed object

_BETWEEN = re.compile(r"(?:[\s,\x1e]+|(?:#|//)[^\n]*)*")
_CONSTANTS = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}  # pandas writes NaN for a blank
_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"


def parse_json(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each top-level value and its line, whether they come one to a line or spread over many."""
    decoder = json.JSONDecoder(object_pairs_hook=without_repeats, parse_constant=_CONSTANTS.get, strict=False)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH:
                _check_depth(value)
        except json.JSONDecodeError as error:
            began = f" in the entry that starts on line {line}" if line < error.lineno else ""
            raise InputError(
                f"{path}, line {error.lineno}, column {error.colno}: invalid JSON{began} ({error.msg}). "
                "Check the quotes, commas and brackets there."
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: {error if isinstance(error, ValueError) else _TOO_DEEP}.") from None
        yield line, value


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        members = (member for outer in level for member in (outer.values() if isinstance(outer, dict) else outer))
        level = [member for member in members if isinstance(member, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)


def parse_yaml(text: str, path: Path, lines: Lines) -> list[tuple[int, Any]]:
    """Each document and its line. Scalars stay as typed, so that `007` and `no` are not turned into 7 and False."""
    import yaml

    builder = _Builder(lines)
    line = 1
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            line = event.start_mark.line + 1 if event.start_mark else line
            builder.take(type(event).__name__, event, line)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else line
        raise InputError(
            f"{path}, line {line}: invalid YAML ({error.problem}). Indent with spaces, and quote text that holds ': '."
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}, line {line}: {str(error).splitlines()[0]}.") from None
    return [(start, value) for start, value in builder.documents if value is not None]


class _Builder:
    """Builds values from YAML's events. PyYAML's own loader keeps no lines and bounds neither depth nor aliases."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.documents: list[tuple[int, Any]] = []
        self.open: list[tuple[Any, list[Any], int, int]] = []  # the start event, members, line and `count` by then
        self.anchors: dict[str, tuple[Any, int]] = {}  # the value and how many it holds
        self.count = self.repeats = 0

    def take(self, kind: str, event: Any, line: int) -> None:
        before = self.count
        if kind in ("MappingStartEvent", "SequenceStartEvent"):
            self.open.append((event, [], line, before))
            if len(self.open) > MAX_DEPTH:
                raise ValueError(_TOO_DEEP)
            return
        if kind == "ScalarEvent":
            value = None if not event.style and event.value in ("", "~", "null", "Null", "NULL") else event.value
        elif kind == "AliasEvent":
            value = self._repeat(event.anchor)
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            event, members, line, before = self.open.pop()
            value = _mapping(members) if kind == "MappingEndEvent" else members
            self.lines[id(value)] = line
        else:
            return
        self.count += 1
        if event.anchor and kind != "AliasEvent":
            self.anchors[event.anchor] = (value, self.count - before)
        if self.open:
            self.open[-1][1].append(value)
        else:
            self.documents.append((line, value))

    def _repeat(self, anchor: str) -> Any:
        if anchor not in self.anchors:
            raise ValueError(f"*{anchor} refers to nothing above it; put text that starts with * in quotes")
        value, size = self.anchors[anchor]
        self.count += size
        self.repeats += size
        if self.repeats > MAX_REPEATS:
            raise ValueError(f"its aliases stand for more than {MAX_REPEATS:,} values")
        return value


def _mapping(members: list[Any]) -> dict[str, Any]:
    if not all(isinstance(key, str) for key in members[::2]):
        raise ValueError("a key must be text")
    fields = without_repeats(list(zip(members[::2], members[1::2], strict=True)))
    merged = fields.pop("<<", [])
    for base in merged if isinstance(merged, list) else [merged]:
        if not isinstance(base, dict):
            raise ValueError("<< takes a mapping")
        fields = {**base, **fields}
    return fields
