"""Cuts a prompt at its time marks, such as "[0s-2s]", or at its shot marks, such as "Shot 1:"."""

import re
from collections.abc import Sequence
from itertools import accumulate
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
    """Split a prompt at its time and shot marks. Text before the first mark is a part too."""
    text = without_markup(prompt)
    marks = list(_MARK.finditer(text))
    if not marks:
        return [PromptPart(text)]
    texts = [text[: marks[0].start()]]
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        texts.append(text[mark.end() : following.start() if following else None])
    texts = [_trimmed(part_text) for part_text in texts]
    if texts[0] and not texts[-1] and not re.search(_SHOT, marks[-1][0], re.IGNORECASE):
        return [
            _part_from_mark(part_text, mark[0]) for part_text, mark in zip(texts, marks, strict=False) if part_text
        ]  # marks come last
    parts = [PromptPart(texts[0])] if texts[0] else []
    pending = ""  # a mark that has no text of its own, as in "Shot 1: [0s-2s] ..."
    for part_text, mark in zip(texts[1:], marks, strict=True):
        pending += mark[0]
        if part_text:
            parts.append(_part_from_mark(part_text, pending))
            pending = ""
    return _fill_in_times(parts) or [PromptPart(text)]


def shot_of_each(parts: Sequence[PromptPart]) -> list[int]:
    """Return the number, from 0, of the shot that each part belongs to.

    What comes before the first shot counts with it.
    """
    shots_begun = accumulate(int(part.is_shot) for part in parts)
    return [max(count - 1, 0) for count in shots_begun]


def without_markup(prompt: str) -> str:
    """Return the prompt without code fences, bold type and bullets, and with its escaped line breaks as real ones."""
    text = re.sub(r"```(?:\w+(?=\n))?|\*\*|__", "", prompt.replace("\\n", "\n"))
    return re.sub(r"(?m)^[ \t]*(?:[-*\u2022#>]+|\d{1,2}[.)])[ \t]+", "", text).strip()


def seconds_in(text: str) -> list[float]:
    """Return the times in a mark, in seconds."""
    times = []
    for time in re.findall(rf"{_CLOCK}|{_NUMBER}", text):
        seconds = 0.0
        for part in time.split(":"):
            seconds = 60 * seconds + float(part)
        times.append(seconds)
    return times


def _part_from_mark(text: str, mark: str) -> PromptPart:
    """Return a part with the times that its mark gives. A shot's length is stored as an `end` without a `start`."""
    without_shot, shots = re.subn(_SHOT, "", mark, flags=re.IGNORECASE)
    times = seconds_in(without_shot)
    if shots and len(times) == 1:  # "Shot 1 (3s)" gives a length
        return PromptPart(text, None, times[0], True)
    start, end = (*times, None, None)[:2]
    if start is not None and end is not None and end <= start:
        end = None
    return PromptPart(text, start, end, bool(shots))


def _fill_in_times(parts: list[PromptPart]) -> list[PromptPart]:
    """Fill in the parts' missing times.

    A part that gives only its start ends where the next begins. A part that gives only its length, which is
    then in `end`, starts where the previous part ends.
    """
    timed: list[PromptPart] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if part.start is None and part.end is not None:
            start = (timed[-1].end if timed else None) or 0.0
            part = part._replace(start=start, end=start + part.end)
        elif part.start is not None and part.end is None and following and (following.start or 0) > part.start:
            part = part._replace(end=following.start)
        timed.append(part)
    return timed


def _trimmed(text: str) -> str:
    """Strip the punctuation that is left over from the marks, and quotes round the whole text."""
    text = text.strip().lstrip(".,;: ").rstrip(",;| ")
    for opening, closing in ("[]", "()"):
        if text.count(closing) > text.count(opening):
            text = "".join(text.rpartition(closing)[::2]).strip()
    if quoted := re.fullmatch(r"""["\u201c]([^"\u201c\u201d]*)["\u201d]\.?""", text):
        text = quoted[1].strip()
    return text if re.search(r"\w", text) else ""
