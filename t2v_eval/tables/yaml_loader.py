"""The YAML loader for suites, labels, scenes and sweep files.

It builds values from PyYAML's parser events, because PyYAML's own loaders keep no line numbers, accept repeated keys,
and bound neither depth nor aliases.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 1_000_000
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"

_NULLS = ("", "~", "null", "Null", "NULL")
_TRUE = re.compile("yes|Yes|YES|true|True|TRUE|on|On|ON")
_FALSE = re.compile("no|No|NO|false|False|FALSE|off|Off|OFF")
_INTEGER = re.compile(r"[-+]?\d[\d_]{0,99}|0x[\da-fA-F]+")
_FLOAT = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_STANDARD_TAG = "tag:yaml.org,2002:"  # what `!!` stands for


class YamlError(ValueError):
    """A problem at a line of a YAML text."""

    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


class YamlSyntaxError(YamlError):
    """The text is not valid YAML."""


class YamlCharacterError(YamlError):
    """The text has a control character."""


class YamlDepthError(YamlError):
    """Values are nested too deep, or a value contains itself."""


class YamlAliasLimitError(YamlError):
    """Aliases expand to too many values."""


class YamlRepeatedKeyError(YamlError):
    """A mapping has the same key twice."""

    def __init__(self, key: str, line: int) -> None:
        super().__init__(f"the key {key!r} appears twice in one object; keep one", line)
        self.key = key


@dataclass
class YamlFile:
    """The documents of a YAML text, and the lines that their values came from."""

    documents: list[tuple[int, Any]] = field(default_factory=list)  # the first line and value of each that is not empty
    # Both of these are by the id() of a list or dict.
    start_lines: dict[int, int] = field(default_factory=dict)
    member_lines: dict[int, dict[str | int, int]] = field(default_factory=dict)  # the line of each key or index

    def only_document(self) -> Any:
        """Return the value of a text that must be a single document, or None if it is empty."""
        if len(self.documents) > 1:
            raise YamlSyntaxError("expected a single document, but found another", self.documents[1][0])
        return self.documents[0][1] if self.documents else None

    def line_of(self, location: tuple[str | int, ...]) -> int:
        """Return the line of the value that these keys and indices lead to in the first document.

        Steps that the document does not have are skipped, so a missing key gives the line of its parent.
        """
        line, value = self.documents[0]
        for step in location:
            if isinstance(value, list | dict) and step in self.member_lines[id(value)]:
                line = self.member_lines[id(value)][step]
                value = value[step]  # type: ignore[index]
        return line


def load_yaml(text: str, *, typed: bool = False, max_aliased_values: int = MAX_ALIASED_VALUES) -> YamlFile:
    """Parse YAML into lists, dicts and scalars, or raise `YamlError`.

    Scalars other than null stay text, so that `007` and `no` do not become 7 and False. With `typed`, unquoted values
    become booleans and numbers where they look like them. Keys are always text.
    """
    builder = _Builder(typed, max_aliased_values)
    line = 1
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if event.start_mark:
                line = event.start_mark.line + 1
            builder.add_event(event, line)
    except yaml.MarkedYAMLError as error:
        if error.problem_mark:
            line = error.problem_mark.line + 1
        raise YamlSyntaxError(str(error.problem), line) from None
    except yaml.YAMLError as error:
        raise YamlCharacterError(str(error).splitlines()[0], line) from None
    return builder.file


@dataclass
class _OpenCollection:
    """A list or mapping whose end the parser has not reached yet."""

    members: list[Any] | dict[str, Any]
    anchor: str | None
    line: int
    values_before: int  # how many values had been built when it began
    member_lines: dict[str | int, int] = field(default_factory=dict)
    pending_key: str | None = None  # in a mapping, the key whose value comes next

    @property
    def expects_key(self) -> bool:
        return isinstance(self.members, dict) and self.pending_key is None

    def add(self, value: Any, line: int) -> None:
        """Add a list's next member, or a mapping's next key or value."""
        if isinstance(self.members, list):
            self.member_lines[len(self.members)] = line
            self.members.append(value)
        elif self.pending_key is not None:
            self.members[self.pending_key] = value
            self.pending_key = None
        elif not isinstance(value, str):
            raise YamlError("a key must be text", line)
        elif value in self.members:
            raise YamlRepeatedKeyError(value, line)
        else:
            self.member_lines[value] = line
            self.pending_key = value


class _Builder:
    """Builds a `YamlFile` from the parser's events."""

    def __init__(self, typed: bool, max_aliased_values: int) -> None:
        self.file = YamlFile()
        self._typed, self._max_aliased_values = typed, max_aliased_values
        self._stack: list[_OpenCollection] = []
        self._anchors: dict[str, tuple[Any, int]] = {}  # each anchor's value, and how many values that contains
        self._value_count = 0  # with aliases expanded
        self._aliased_count = 0

    def add_event(self, event: yaml.Event, line: int) -> None:
        """Handle one parser event. Those that start or end a document need nothing."""
        if isinstance(event, yaml.ScalarEvent):
            self._add_value(self._scalar(event, line), line, event.anchor, self._value_count)
        elif isinstance(event, yaml.AliasEvent):
            self._add_value(self._resolve_alias(str(event.anchor), line), line, None, self._value_count)
        elif isinstance(event, yaml.CollectionStartEvent):
            members: list[Any] | dict[str, Any] = {} if isinstance(event, yaml.MappingStartEvent) else []
            self._stack.append(_OpenCollection(members, event.anchor, line, self._value_count))
            if len(self._stack) > MAX_DEPTH:
                raise YamlDepthError(TOO_DEEP, line)
        elif isinstance(event, yaml.CollectionEndEvent):
            collection = self._stack.pop()
            value = collection.members
            if isinstance(value, dict) and "<<" in value:
                value = _apply_merge_key(value, collection.member_lines.pop("<<"))
            self.file.start_lines[id(value)] = collection.line
            self.file.member_lines[id(value)] = collection.member_lines
            self._add_value(value, collection.line, collection.anchor, collection.values_before)

    def _add_value(self, value: Any, line: int, anchor: str | None, values_before: int) -> None:
        """Add a finished value to the innermost open collection or, if there is none, as a document."""
        self._value_count += 1
        if anchor:
            self._anchors[anchor] = (value, self._value_count - values_before)
        if self._stack:
            self._stack[-1].add(value, line)
        elif value is not None:
            self.file.documents.append((line, value))

    def _scalar(self, event: yaml.ScalarEvent, line: int) -> Any:
        """Return a scalar's value: its text, None or, if values are typed, a boolean or number."""
        if self._stack and self._stack[-1].expects_key:
            return event.value
        if self._typed and event.tag:
            return _tagged_value(event.value, event.tag, line)
        if event.style:  # quoted, or a block of text
            return event.value
        if event.value in _NULLS:
            return None
        return _typed_value(event.value) if self._typed else event.value

    def _resolve_alias(self, anchor: str, line: int) -> Any:
        """Return the value that an alias refers to, and count its size towards the limit."""
        if anchor not in self._anchors:
            if any(collection.anchor == anchor for collection in self._stack):
                raise YamlDepthError(TOO_DEEP, line)
            raise YamlError(f"*{anchor} refers to nothing above it; put text that starts with * in quotes", line)
        value, size = self._anchors[anchor]
        self._value_count += size
        self._aliased_count += size
        if self._aliased_count > self._max_aliased_values:
            raise YamlAliasLimitError(f"its aliases stand for more than {self._max_aliased_values:,} values", line)
        return value


def _apply_merge_key(mapping: dict[str, Any], line: int) -> dict[str, Any]:
    """Replace `<<` by the keys of the mappings under it. The mapping's own keys win, and then the earlier mapping's."""
    bases = mapping.pop("<<")
    if not isinstance(bases, list):
        bases = [bases]
    for base in bases:
        if not isinstance(base, dict):
            raise YamlError("<< takes a mapping", line)
        mapping = {**base, **mapping}
    return mapping


def _typed_value(text: str) -> bool | int | float | str:
    """Return the boolean or number that unquoted text spells, or else the text.

    Numbers are as in YAML 1.2: 12:00:00 is not in base 60, 010 is ten, 1e-3 is a number and a date is text.
    """
    if _TRUE.fullmatch(text):
        return True
    if _FALSE.fullmatch(text):
        return False
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""), 16 if "x" in text else 10)
    if _FLOAT.fullmatch(text):
        return float(text)
    return float("inf") if text == ".inf" else text


def _tagged_value(text: str, tag: str, line: int) -> bool | int | float | str | None:
    """Return the value of a scalar that states its type, as in `!!str 007` or `!!float 1`."""
    type_name, value = tag.removeprefix(_STANDARD_TAG), _typed_value(text)
    if type_name == "str":
        return text
    if type_name == "null":
        return None
    if type_name == "float" and type(value) is int:
        return float(value)
    if type_name == type(value).__name__:
        return value
    raise YamlSyntaxError(f"{text!r} cannot be read with the tag {tag!r}", line)
