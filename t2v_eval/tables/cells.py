"""Parses single values as people type them. A bad value raises a `ValueError` that says how to correct it.

The parameter `what` names the value in that message.
"""

import ast
import json
import re
import unicodedata
import warnings
from decimal import Decimal
from typing import Any

from t2v_eval.core import EMOTIONS, Emotion

MAX_TEXT = 100_000

_BLANKS = frozenset({"", "-", "--", "\u2013", "\u2014", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"})
_YES = frozenset({"1", "true", "t", "yes", "y", "done", "\u2713", "\u2714"})
_NO = frozenset({"0", "false", "f", "no", "n", "not done", "\u2717", "\u2718"})
_STRUCTURE_START = re.compile(r"""\[\s*(?:["'{\[\]\d]|true|false|null|nan)|\{""", re.I)
_BULLET = re.compile(r"(?:[-*\u2022]\s+|\(?\d{1,4}(?:\.\s+|\)\s*))")
# The first of these that a cell holds separates its items.
_SEPARATORS = (re.compile("\n"), re.compile(r"\|"), re.compile(";"), re.compile("-+>|=>|\u2192"))
_EMOTION_BY_WORD = {
    word: name for name, terms in EMOTIONS.items() for word in (name, terms.adjective, *terms.names.split())
}


def is_blank(value: Any) -> bool:
    """Whether a cell is empty, or holds one of the marks that people and exports put for nothing."""
    return value.strip().lower() in _BLANKS if isinstance(value, str) else value is None


def text(value: Any, what: str) -> str:
    """Return a cell of text or a number as stripped text in Unicode NFC."""
    if not isinstance(value, str):
        if type(value) not in (int, float):
            raise ValueError(f"{what} must be text, not {_describe(value)}")
        value = str(value).removesuffix(".0")
    stripped: str = value.strip()
    if len(stripped) > MAX_TEXT:
        raise ValueError(f"{what} has {len(stripped):,} characters; the limit is {MAX_TEXT:,}")
    return stripped if stripped.isascii() else unicodedata.normalize("NFC", stripped.encode(errors="replace").decode())


def prose(value: Any, what: str) -> str:
    """Return a cell as text for a model, with plain spaces for pasted no-break ones, which tokenize differently."""
    return text(value, what).replace("\u00a0", " ")


def number(value: Any) -> int | None:
    """Parse a whole number such as `7`, `7.0`, `7,00` or `7E+00`. Anything else, even `1,000` or `1.000`, is None."""
    word = _normalised(value)
    if not re.fullmatch(r"\d{1,20}(?:[.,]0{1,2})?|\d(?:\.\d+)?e\+?\d{1,2}", word):
        return None
    exact = Decimal(word.replace(",", "."))
    return int(exact) if exact == int(exact) else None


def whole_number(value: Any, what: str) -> int:
    """Parse a whole number, or raise `ValueError`."""
    if (parsed := number(value)) is None:
        raise ValueError(f"{what} must be a whole number in plain digits, not {_describe(value)}")
    return parsed


def is_flag(value: Any) -> bool:
    """Whether a cell says yes or no, in any of the accepted spellings."""
    return _flag_word(value) in _YES | _NO


def flag(value: Any, what: str = "a label") -> bool:
    """Parse a cell that says yes or no, or raise `ValueError`."""
    if not is_flag(value):
        raise ValueError(f"{_describe(value)} is not {what}; write 1 or 0, yes or no")
    return _flag_word(value) in _YES


def _flag_word(value: Any) -> str:
    """Normalise a cell for lookup among the words for yes and no, so that `1.0` gives "1"."""
    parsed = number(value)
    return _normalised(value) if parsed is None else str(parsed)


def seconds(value: Any) -> float:
    """Parse a positive duration such as `5`, `4,5`, `4.5E+00` or `5 s`."""
    plain, scientific = r"\d{1,5}(?:[.,]\d{1,2}|\.\d+)?", r"\d(?:[.,]\d+)?e[-+]?0?[0-4]"
    match = re.fullmatch(rf"({plain}|{scientific}) ?(?:s|secs?|seconds?)?", _normalised(value))
    if not match or not (length := float(match[1].replace(",", "."))):
        raise ValueError(f"seconds must be a number above 0, such as 5 or 7.5, not {_describe(value)}")
    return length


def moment(value: Any, what: str) -> float:
    """Parse a time from the start of a video, such as `0`, `2,5`, `2.5 s` or `00:03`, into seconds."""
    match = re.fullmatch(
        r"((?:\d{1,2}:){0,2}\d{1,5}(?:[.,]\d+)?(?:e[-+]?0?[0-4])?) ?(?:s|secs?|seconds?)?", _normalised(value)
    )
    if not match:
        raise ValueError(f"{what} must be a time such as 2.5 or 00:03, not {_describe(value)}")
    total = 0.0
    for part in match[1].replace(",", ".").split(":"):
        total = 60 * total + float(part)
    return total


def emotion(value: Any) -> Emotion:
    """Return the emotion that a word names, or raise `ValueError`."""
    if name := _EMOTION_BY_WORD.get(_normalised(value)):
        return name
    raise ValueError(f"{_describe(value)} is not one of the emotions: {', '.join(EMOTIONS)}")


def emotions(value: Any) -> list[Emotion]:
    """Parse one emotion or several, as in `fear or surprise`, `fear/surprise` or a list."""
    words = (word for item in items(value) for word in re.split(r"[,/]|\bor\b", str(item), flags=re.I))
    return list(dict.fromkeys(emotion(word) for word in words if word.strip())) or [emotion(value)]


def _normalised(value: Any) -> str:
    """Return a value as lower-case text, without surrounding spaces or a final `.` or `!`."""
    return unicodedata.normalize("NFKC", str(value)).strip().rstrip(".!").lower()


def emotions_in(sentence: str) -> set[Emotion]:
    """Return the emotions that any word of a sentence names."""
    return {_EMOTION_BY_WORD[word] for word in re.findall("[a-z]+", sentence.lower()) if word in _EMOTION_BY_WORD}


def structure(value: Any) -> Any:
    """Parse a cell that spells a list or object, in JSON or in Python as pandas saves them. Others are unchanged."""
    if not isinstance(value, str) or not _STRUCTURE_START.match(value):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        pass
    try:
        # NumPy prints a list without commas, which Python would read as one long string.
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(re.sub(r"""(?<=['"\d])\s+(?=['"\d])""", ", ", value[:MAX_TEXT]))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(f"{_describe(value)} is not a valid list or object; check its quotes and brackets") from None


def items(value: Any) -> list[Any]:
    """Return a cell's value as a list, splitting text at its separators. Commas are none, since sentences have them."""
    value = structure(value)
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    separator = next((pattern for pattern in _SEPARATORS if pattern.search(value)), None)
    if separator is None and re.match(r"\(?1[.)]\s", value):
        separator = re.compile(r",?\s+(?=\(?\d{1,3}[.)]\s)")
    parts = separator.split(value) if separator else [value]
    parts = [part.strip(" \t\n;|") for part in parts]
    return without_bullets([part for part in parts if part])


def without_bullets(lines: list[str]) -> list[str]:
    """Remove the lines' numbers or bullets, if every line has one."""
    return [_BULLET.sub("", line, count=1) for line in lines] if all(map(_BULLET.match, lines)) else lines


def _describe(value: Any) -> str:
    """Describe a value for a message, in at most 60 characters."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "a list"
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."
