"""The JSON reply of the default protocol: a verdict, a time span and a reason for each event."""

import json
import re
from collections.abc import Iterator
from typing import Any

from t2v_eval.core import Finding, Observation
from t2v_eval.judges.base import Written
from t2v_eval.judges.hosted.reply import storable
from t2v_eval.utils.text import without_repeats

VERDICTS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
OVERSHOOT = 0.5  # seconds past the last frame shown that still mean "at the end"
_OPENING, _EVENT_KEY = re.compile(r'\{\s*"'), re.compile(r'"event_\d')
_KEY_OR_VERDICT = re.compile(r'"(?P<event>event_\d+)"\s*:|"shown"\s*:\s*"?')
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.DOTALL)
_TIME = re.compile(r"(?:(\d{1,3}):)?(\d{1,6}(?:[.,]\d+)?|\.\d+) ?(?:s|secs?|seconds?)?", re.ASCII)


def keys(events: int) -> list[str]:
    """A key for each event, since a strict schema can require keys but not, on every server, a list's length."""
    return [f"event_{number}" for number in range(1, events + 1)]


def schema(events: int) -> dict[str, Any]:
    """What was seen comes first, so that the verdict follows from it."""
    text, times = {"type": "string"}, dict.fromkeys(("start", "end"), {"type": ["number", "null"]})  # noqa: RUF024
    verdict = {"reason": text, "shown": {"type": "boolean"}}
    finding = _object({"before": text, "after": text} | times | verdict)
    return _object(dict.fromkeys(keys(events), finding))


def read_findings(reply: str, events: int, last_time: float) -> tuple[Finding, ...]:
    """The findings in the reply's last JSON object about events. Raises `ValueError` unless each is clear."""
    data = None
    for text in _outermost_objects(reply):
        if _EVENT_KEY.search(text):
            data = _events_in(text)
    if data is None:
        raise ValueError("it holds no JSON object of events")
    if {key for key in data if key.startswith("event_")} != set(keys(events)):
        raise ValueError(f"its keys are not event_1 to event_{events}")
    chances = _chances(reply) if isinstance(reply, Written) else {}
    return tuple(_finding(key, data[key], last_time, chances.get(key)) for key in keys(events))


def _chances(reply: Written) -> dict[str, float | None]:
    """By event, the probability that the judge gave "true" where it last wrote that event's verdict."""
    chances, event = {}, ""
    for found in _KEY_OR_VERDICT.finditer(reply):
        if found["event"]:
            event = found["event"]
        else:
            chances[event] = reply.p_true.get(found.end())
    return chances


def _outermost_objects(reply: str) -> Iterator[str]:
    """The text of each object that lies in no other. One that is never closed runs to the end of the reply."""
    position = 0
    while opening := _OPENING.search(reply, position):
        depth, position = 0, len(reply)
        for token in _STRING_OR_BRACE.finditer(reply, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                position = token.end()
                break
        yield reply[opening.start() : position]


def _events_in(text: str) -> dict[str, Any] | None:
    """The object itself if it has keys of events, or else the one object within it that has. None if it is no JSON."""
    try:
        candidates = [json.loads(text, object_pairs_hook=without_repeats)]
    except (json.JSONDecodeError, RecursionError):
        return None
    found = []
    while candidates:
        value = candidates.pop()
        if isinstance(value, dict) and any(re.match(r"event_\d", key) for key in value):
            found.append(value)
        elif isinstance(value, dict | list):
            candidates += value.values() if isinstance(value, dict) else value
    if len(found) > 1:
        raise ValueError("it holds several objects of events side by side")
    return found[0] if found else None


def _finding(key: str, entry: Any, last_time: float, chance: float | None) -> Finding:
    p = VERDICTS.get(str(entry.get("shown")).lower()) if isinstance(entry, dict) else None
    if p is None:
        raise ValueError(f'"shown" of {key} is neither true nor false')
    p = p if chance is None else chance
    reason = storable(str(entry.get("reason") or ""))
    start, end = _seconds(entry.get("start")), _seconds(entry.get("end"))
    if start is None or start > last_time + OVERSHOOT or (end is not None and end < start):
        return Finding(p=p, reason=reason)  # the verdict stands without a time
    start, end, change = min(start, last_time), None if end is None else min(end, last_time), None
    if end is not None and (before := entry.get("before")) and (after := entry.get("after")):
        change = Observation(time=start, seen=storable(str(before))), Observation(time=end, seen=storable(str(after)))
    return Finding(p=p, reason=reason, change=change, start=start if p else None, end=end if p else None)


def _seconds(value: Any) -> float | None:
    """A time given as a number, or as text such as "0.2", "0.2 s" or "0:02"."""
    if type(value) in (int, float):
        return float(value) if 0 <= value < 1e9 else None
    found = _TIME.fullmatch(value.strip()) if isinstance(value, str) else None
    return 60 * int(found[1] or 0) + float(found[2].replace(",", ".")) if found else None


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
