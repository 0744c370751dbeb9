"""Cuts a prompt at its time marks, such as "[0s-2s]", or at its shot marks, such as "Shot 1:"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_CLOCK = r"\d{1,2}(?::\d\d){1,2}(?:\.\d+)?"
_NUMBER = r"\d{1,4}(?:\.\d+)?"
_UNIT = r" ?(?:seconds?|secs?|s)\b"
_TO = r" ?(?:-+|\u2013|\u2014|~|to) ?"
_RANGE = rf"(?:{_CLOCK}|{_NUMBER})(?:{_UNIT})?{_TO}(?:{_CLOCK}(?:{_UNIT})?|{_NUMBER}{_UNIT})"
_TIME = rf"(?:{_RANGE}|{_NUMBER}{_UNIT}|{_CLOCK})"
_ORDINAL = "first|second|third|fourth|fifth|sixth|next|final|last"
_SHOT = (
    rf"(?:(?:shot|scene|clip|cut)[ _#-]*(?:\d{{1,3}}|one|two|three|four|five|six)\b(?: prompt)?"
    rf"|(?:{_ORDINAL}) (?:shot|scene|clip))"
)
_COLON = r"\s*(?::|[-\u2013\u2014](?=\s))"
_SENTENCE_START = r"(?:^|(?<=[.;,!?\]]\s)|(?<=\n))"
_MARK = re.compile(
    rf"(?:[\[(]\s*{_SHOT}\s*[\])]:?|{_SHOT}\s*[\[(]\s*{_TIME}\s*[\])](?:{_COLON})?|[\[(]?{_SHOT}{_COLON}"
    rf"|{_SENTENCE_START}{_SHOT}\.)"
    rf"|\[\s*(?:{_TIME}|{_NUMBER}{_TO}{_NUMBER})\s*(?:\](?:{_COLON})?|:)|\(\s*{_RANGE}\s*\)(?:{_COLON})?"
    rf"|{_SENTENCE_START}\(\s*{_TIME}\s*\)(?:{_COLON})?"
    rf"|{_SENTENCE_START}(?:(?:from )?{_RANGE}(?:{_COLON}|,|(?=\s))|(?:at |t ?= ?)?{_NUMBER}{_UNIT}(?:{_COLON})"
    rf"|at {_NUMBER}{_UNIT},|00?:\d\d(?:{_COLON}|(?=\s)))",
    re.IGNORECASE,
)


class PromptPart(NamedTuple):
    """A part of a prompt, without its mark."""

    text: str
    start: float | None = None
    end: float | None = None
    is_shot: bool = False


def segments(prompt: str) -> list[PromptPart]:
    """The marked parts of a prompt, after what comes before the first mark. A prompt without marks is one part."""
    text = without_markup(prompt)
    marks = list(_MARK.finditer(text))
    if not marks:
        return [PromptPart(text)]
    parts = [text[: marks[0].start()]]
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        parts.append(text[mark.end() : following.start() if following else None])
    parts = [_trimmed(part) for part in parts]
    if parts[0] and not parts[-1] and not re.search(_SHOT, marks[-1][0], re.IGNORECASE):
        return [_segment(part, mark[0]) for part, mark in zip(parts, marks, strict=False) if part]  # marks come last
    found = [PromptPart(parts[0])] if parts[0] else []
    pending = ""  # a mark that has no text of its own, as in "Shot 1: [0s-2s] ..."
    for part, mark in zip(parts[1:], marks, strict=True):
        pending += mark[0]
        if part:
            found.append(_segment(part, pending))
            pending = ""
    return _with_ends(found) or [PromptPart(text)]


def shot_of_each(parts: Sequence[PromptPart]) -> list[int]:
    """The number, from 0, of the shot that each part belongs to. What comes before the first shot counts with it."""
    return [max(sum(part.is_shot for part in parts[: at + 1]) - 1, 0) for at in range(len(parts))]


def without_markup(prompt: str) -> str:
    """The prompt without code fences, bold type and bullets, and with its escaped line breaks as real ones."""
    text = re.sub(r"```(?:\w+(?=\n))?|\*\*|__", "", prompt.replace("\\n", "\n"))
    return re.sub(r"(?m)^[ \t]*(?:[-*\u2022#>]+|\d{1,2}[.)])[ \t]+", "", text).strip()


def seconds_in(text: str) -> list[float]:
    """The times in a mark, in seconds."""
    times = []
    for time in re.findall(rf"{_CLOCK}|{_NUMBER}", text):
        seconds = 0.0
        for part in time.split(":"):
            seconds = 60 * seconds + float(part)
        times.append(seconds)
    return times


def _segment(text: str, mark: str) -> PromptPart:
    without_shot, shots = re.subn(_SHOT, "", mark, flags=re.IGNORECASE)
    times = seconds_in(without_shot)
    if shots and len(times) == 1:  # "Shot 1 (3s)" gives a length
        return PromptPart(text, None, times[0], True)
    start, end = (*times, None, None)[:2]
    return PromptPart(text, start, end if start is None or end is None or end > start else None, bool(shots))


def _with_ends(found: list[PromptPart]) -> list[PromptPart]:
    """A part that gives only its start ends where the next begins. One that gives only its length follows the last."""
    result: list[PromptPart] = []
    for part, following in zip(found, [*found[1:], None], strict=False):
        if part.start is None and part.end is not None:
            start = (result[-1].end if result else None) or 0.0
            part = part._replace(start=start, end=start + part.end)
        elif part.start is not None and part.end is None and following and (following.start or 0) > part.start:
            part = part._replace(end=following.start)
        result.append(part)
    return result


def _trimmed(text: str) -> str:
    """Without the punctuation that is left over from the marks, and without quotes round the whole."""
    text = text.strip().lstrip(".,;: ").rstrip(",;| ")
    for opening, closing in ("[]", "()"):
        if text.count(closing) > text.count(opening):
            text = "".join(text.rpartition(closing)[::2]).strip()
    if quoted := re.fullmatch(r"""["\u201c]([^"\u201c\u201d]*)["\u201d]\.?""", text):
        text = quoted[1].strip()
    return text if re.search(r"\w", text) else ""
