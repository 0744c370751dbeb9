"""Reads single values as people type them. Each function raises `ValueError` with the mend."""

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
_STRUCTURE = re.compile(r"""\[\s*(?:["'{\[\]\d]|true|false|null|nan)|\{""", re.I)
_BULLET = re.compile(r"(?:[-*\u2022]\s+|\(?\d{1,4}(?:\.\s+|\)\s*))")
# The first of these that a cell holds separates its items.
_SEPARATORS = (re.compile("\n"), re.compile(r"\|"), re.compile(";"), re.compile("-+>|=>|\u2192"))
_BY_WORD = {word: name for name, one in EMOTIONS.items() for word in (name, one.adjective, *one.names.split())}


def is_blank(value: Any) -> bool:
    """Whether a cell is empty, or holds one of the marks that people and exports put for nothing."""
    return value.strip().lower() in _BLANKS if isinstance(value, str) else value is None


def text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        if type(value) not in (int, float):
            raise ValueError(f"{what} must be text, not {_shown(value)}")
        value = str(value).removesuffix(".0")
    words: str = value.strip()
    if len(words) > MAX_TEXT:
        raise ValueError(f"{what} has {len(words):,} characters; the limit is {MAX_TEXT:,}")
    return words if words.isascii() else unicodedata.normalize("NFC", words.encode(errors="replace").decode())


def prose(value: Any, what: str) -> str:
    """Text for a model. No-break spaces come unseen with pasted text, and a tokenizer reads them differently."""
    return text(value, what).replace("\u00a0", " ")


def number(value: Any) -> int | None:
    """The whole number in `7`, `7.0`, `7,00` or `7E+00`. `1,000` and `1.000` could be either, and give None."""
    word = _keyword(value)
    if not re.fullmatch(r"\d{1,20}(?:[.,]0{1,2})?|\d(?:\.\d+)?e\+?\d{1,2}", word):
        return None
    exact = Decimal(word.replace(",", "."))
    return int(exact) if exact == int(exact) else None


def whole_number(value: Any, what: str) -> int:
    if (found := number(value)) is None:
        raise ValueError(f"{what} must be a whole number in plain digits, not {_shown(value)}")
    return found


def is_flag(value: Any) -> bool:
    return _flag_word(value) in _YES | _NO


def flag(value: Any, what: str = "a label") -> bool:
    if not is_flag(value):
        raise ValueError(f"{_shown(value)} is not {what}; write 1 or 0, yes or no")
    return _flag_word(value) in _YES


def _flag_word(value: Any) -> str:
    return _keyword(value) if (digits := number(value)) is None else str(digits)


def seconds(value: Any) -> float:
    """A length such as `5`, `4,5`, `4.5E+00` or `5 s`."""
    plain, scientific = r"\d{1,5}(?:[.,]\d{1,2}|\.\d+)?", r"\d(?:[.,]\d+)?e[-+]?0?[0-4]"
    found = re.fullmatch(rf"({plain}|{scientific}) ?(?:s|secs?|seconds?)?", _keyword(value))
    if not found or not (length := float(found[1].replace(",", "."))):
        raise ValueError(f"seconds must be a number above 0, such as 5 or 7.5, not {_shown(value)}")
    return length


def moment(value: Any, what: str) -> float:
    """A time from the start of a video, such as `0`, `2,5`, `2.5 s` or `00:03`, in seconds."""
    found = re.fullmatch(
        r"((?:\d{1,2}:){0,2}\d{1,5}(?:[.,]\d+)?(?:e[-+]?0?[0-4])?) ?(?:s|secs?|seconds?)?", _keyword(value)
    )
    if not found:
        raise ValueError(f"{what} must be a time such as 2.5 or 00:03, not {_shown(value)}")
    total = 0.0
    for part in found[1].replace(",", ".").split(":"):
        total = 60 * total + float(part)
    return total


def emotion(value: Any) -> Emotion:
    if found := _BY_WORD.get(_keyword(value)):
        return found
    raise ValueError(f"{_shown(value)} is not one of the emotions: {', '.join(EMOTIONS)}")


def emotions(value: Any) -> list[Emotion]:
    """One emotion or several, as in `fear or surprise`, `fear/surprise` or a list."""
    words = (word for item in items(value) for word in re.split(r"[,/]|\bor\b", str(item), flags=re.I))
    return list(dict.fromkeys(emotion(word) for word in words if word.strip())) or [emotion(value)]


def _keyword(value: Any) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().rstrip(".!").lower()


def emotions_in(sentence: str) -> set[Emotion]:
    return {_BY_WORD[word] for word in re.findall("[a-z]+", sentence.lower()) if word in _BY_WORD}


def structure(value: Any) -> Any:
    """The list or object that a cell spells out in JSON or, as pandas saves them, in Python. Anything else as it is."""
    if not isinstance(value, str) or not _STRUCTURE.match(value):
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
        raise ValueError(f"{_shown(value)} is not a valid list or object; check its quotes and brackets") from None


def items(value: Any) -> list[Any]:
    """The members of a list that may be written in one cell. Commas do not separate, since sentences hold them."""
    value = structure(value)
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    separator = next((pattern for pattern in _SEPARATORS if pattern.search(value)), None)
    if separator is None and re.match(r"\(?1[.)]\s", value):
        separator = re.compile(r",?\s+(?=\(?\d{1,3}[.)]\s)")
    parts = [part.strip(" \t\n;|") for part in (separator.split(value) if separator else [value])]
    return without_bullets([part for part in parts if part])


def without_bullets(lines: list[str]) -> list[str]:
    """The lines without their numbers or bullets, if all have one."""
    return [_BULLET.sub("", line, count=1) for line in lines] if all(map(_BULLET.match, lines)) else lines


def _shown(value: Any) -> str:
    shown = "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."
