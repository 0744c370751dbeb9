"""Parses JSON, JSON Lines and YAML into plain values, with the line on which each object starts where it is known."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError
from t2v_eval.tables.yaml_loader import MAX_DEPTH, TOO_DEEP, YamlError, YamlFile, YamlSyntaxError, load_yaml
from t2v_eval.utils.text import without_repeats

Lines = dict[int, int]  # the line on which each list or dict starts, by its id()

_BETWEEN_VALUES = re.compile(r"(?:[\s,\x1e]+|(?:#|//)[^\n]*)*")
_CONSTANTS = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}  # pandas writes NaN for a blank


def parse_json(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the first line and the value of each top-level JSON value, whether it takes one line or many."""
    decoder = json.JSONDecoder(object_pairs_hook=without_repeats, parse_constant=_CONSTANTS.get, strict=False)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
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
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}.") from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: {TOO_DEEP}.") from None
        yield line, value


def _check_depth(value: Any) -> None:
    """Raise `ValueError` if lists and dicts are nested more than `MAX_DEPTH` deep."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        members: list[Any] = []
        for collection in level:
            members.extend(collection.values() if isinstance(collection, dict) else collection)
        level = [member for member in members if isinstance(member, dict | list)]
    if level:
        raise ValueError(TOO_DEEP)


def parse_yaml(text: str, path: Path) -> YamlFile:
    """Load a user's YAML file with its scalars as text, or raise an `InputError` that names the line."""
    try:
        return load_yaml(text)
    except YamlSyntaxError as error:
        raise InputError(
            f"{path}, line {error.line}: invalid YAML ({error}). Indent with spaces, and quote text that holds ': '."
        ) from None
    except YamlError as error:
        raise InputError(f"{path}, line {error.line}: {error}.") from None
