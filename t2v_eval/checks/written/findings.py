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


def event_keys(events: int) -> list[str]:
    """Return "event_1" to "event_N". A strict schema can require keys but not, on every server, a list's length."""
    return [f"event_{number}" for number in range(1, events + 1)]


def reply_schema(events: int) -> dict[str, Any]:
    """Return the reply's JSON schema. What was seen comes first in it, so that the verdict follows from that."""
    text, times = {"type": "string"}, dict.fromkeys(("start", "end"), {"type": ["number", "null"]})  # noqa: RUF024
    verdict = {"reason": text, "shown": {"type": "boolean"}}
    finding = _object_schema({"before": text, "after": text} | times | verdict)
    return _object_schema(dict.fromkeys(event_keys(events), finding))


def read_findings(reply: str, events: int, last_time: float) -> tuple[Finding, ...]:
    """Parse the reply's last JSON object of events into findings. Raises `ValueError` unless each is clear."""
    data = None
    for text in _outermost_objects(reply):
        if _EVENT_KEY.search(text):
            data = _find_events_object(text)
    if data is None:
        raise ValueError("it holds no JSON object of events")
    if {key for key in data if key.startswith("event_")} != set(event_keys(events)):
        raise ValueError(f"its keys are not event_1 to event_{events}")
    probabilities = _true_probabilities(reply) if isinstance(reply, Written) else {}
    return tuple(_read_finding(key, data[key], last_time, probabilities.get(key)) for key in event_keys(events))


def _true_probabilities(reply: Written) -> dict[str, float | None]:
    """Return, by event key, the probability that the judge gave "true" where it last wrote that event's verdict."""
    probabilities, event = {}, ""
    for match in _KEY_OR_VERDICT.finditer(reply):
        if match["event"]:
            event = match["event"]
        else:
            probabilities[event] = reply.p_true.get(match.end())
    return probabilities


def _outermost_objects(reply: str) -> Iterator[str]:
    """Yield the text of each top-level JSON object. One that is never closed runs to the end of the reply."""
    position = 0
    while opening := _OPENING.search(reply, position):
        depth, position = 0, len(reply)
        for token in _STRING_OR_BRACE.finditer(reply, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                position = token.end()
                break
        yield reply[opening.start() : position]


def _find_events_object(text: str) -> dict[str, Any] | None:
    """Parse JSON text, and return the one object in it that has event keys. None if there is none or it is no JSON."""
    try:
        candidates = [json.loads(text, object_pairs_hook=without_repeats)]
    except (json.JSONDecodeError, RecursionError):
        return None
    matches = []
    while candidates:
        value = candidates.pop()
        if isinstance(value, dict) and any(re.match(r"event_\d", key) for key in value):
            matches.append(value)
        elif isinstance(value, dict | list):
            candidates += value.values() if isinstance(value, dict) else value
    if len(matches) > 1:
        raise ValueError("it holds several objects of events side by side")
    return matches[0] if matches else None


def _read_finding(key: str, entry: Any, last_time: float, p_true: float | None) -> Finding:
    """Turn one event's JSON entry into a finding. `p_true`, where it is known, replaces the written 0 or 1."""
    p = VERDICTS.get(str(entry.get("shown")).lower()) if isinstance(entry, dict) else None
    if p is None:
        raise ValueError(f'"shown" of {key} is neither true nor false')
    p = p if p_true is None else p_true
    reason = storable(str(entry.get("reason") or ""))
    start, end = _read_seconds(entry.get("start")), _read_seconds(entry.get("end"))
    if start is None or start > last_time + OVERSHOOT or (end is not None and end < start):
        return Finding(p=p, reason=reason)  # the verdict stands without a time
    start = min(start, last_time)
    end = None if end is None else min(end, last_time)
    before, after, change = entry.get("before"), entry.get("after"), None
    if end is not None and before and after:
        change = Observation(time=start, seen=storable(str(before))), Observation(time=end, seen=storable(str(after)))
    return Finding(p=p, reason=reason, change=change, start=start if p else None, end=end if p else None)


def _read_seconds(value: Any) -> float | None:
    """Parse a time given as a number, or as text such as "0.2", "0.2 s" or "0:02". None if it is neither."""
    if type(value) in (int, float):
        return float(value) if 0 <= value < 1e9 else None
    match = _TIME.fullmatch(value.strip()) if isinstance(value, str) else None
    return 60 * int(match[1] or 0) + float(match[2].replace(",", ".")) if match else None


def _object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON schema of an object that has exactly these properties."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
