"""Reads a story's events from whichever columns a user's row gives them in."""

import math
from functools import lru_cache
from typing import Any

from t2v_eval.core import EMOTIONS
from t2v_eval.english.clauses import sentences
from t2v_eval.tables import cells
from t2v_eval.tables.columns import Columns, plain
from t2v_eval.tables.table import Row

Fields = dict[str, Any]

# An event's fields other than its text, each with the other headings that it may have.
EVENT_ATTRIBUTES = {
    "kind": ("event_kind", "event_type"),
    "actor": ("who", "character", "person"),
    "emotion": ("expression", "facial_expression", "feeling", "expected_emotion", "emotions", "acceptable_emotions"),
    "absent": ("absent_events", "must_not_happen", "must_not", "forbidden", "forbidden_events"),
    "before": ("before_state", "state_before"),
    "after": ("after_state", "state_after"),
    "withheld": ("withheld_event", "withheld_events", "implied_event", "implied_events"),
    "first": (),
    "start": ("start_time", "start_seconds"),
    "end": ("end_time", "end_seconds"),
}
_FLAG_OR_LIST_COLUMNS = ("absent", "withheld")  # these columns say yes or no of one event, or list further events
_EVENT_COLUMNS = Columns(
    "events",
    {
        "text": ("event", "description", "action"),
        **EVENT_ATTRIBUTES,
        "kind": ("type",),
        **dict.fromkeys(("cause", "derived", "beats", "also", "during"), ()),
    },
    main="text",
    needs=("text",),
)


def row_events(row: Row) -> list[Fields]:
    """Return the events that a row gives: as a list, in one cell, in numbered columns, or as its single event.

    The attributes of a single event, such as its emotion, are removed from `row.fields`, so as not to count twice.
    """
    fields = row.fields
    numbered = [(number, group) for number, group in row.numbered() if not all(map(cells.is_blank, group.values()))]
    has_events, has_event = not cells.is_blank(fields.get("events")), not cells.is_blank(fields.get("event"))
    has_numbered_events = any("event" in group for _, group in numbered)
    if sum([has_events, has_event, has_numbered_events]) > 1:
        raise ValueError("it gives events in two ways; keep one")
    if not (has_events or has_event):
        return [_parse_event(group) for _, group in numbered]
    listed = _split_events(fields["events"]) if has_events else cells.items(fields["event"])
    if has_event and len(listed) == 1:
        attributes = {}
        for name in EVENT_ATTRIBUTES:
            if name in fields and (name not in _FLAG_OR_LIST_COLUMNS or cells.is_flag(fields[name])):
                attributes[name] = fields.pop(name)
        numbered.append((1, attributes))
    for number, group in numbered:
        if not 1 <= number <= len(listed):
            raise ValueError(f"it has {next(iter(group))} {number}, but its events are numbered 1 to {len(listed)}")
        entry = listed[number - 1]
        listed[number - 1] = {**(entry if isinstance(entry, dict) else {"text": entry}), **group}
    return [
        _parse_event(entry) if isinstance(entry, dict) else {"text": _event_text(entry)}
        for entry in listed
        if not cells.is_blank(entry)
    ]


def add_marked_events(events: list[Fields], fields: Fields) -> None:
    """Add the events that a row lists as withheld, or as absent, in a cell of their own."""
    for mark in ("withheld", "absent"):
        if cells.is_blank(listed := fields.get(mark)):
            continue
        if cells.is_flag(listed):
            raise ValueError(f"{mark!r} does not say which event; list the events there, or give each its own row")
        for entry in filter(None, _split_events(listed)):
            event = _parse_event(entry if isinstance(entry, dict) else {"text": entry})
            same = [told for told in events if plain(told["text"]) == plain(event["text"])]
            if same and mark == "withheld":
                same[-1].update(withheld=True, derived=False)
            else:
                events.append(event | {mark: True})


def add_story_emotion(events: list[Fields], fields: Fields) -> None:
    """Put a row's story-wide emotion on the last event that names it, or else append an event for it."""
    if cells.is_blank(fields.get("emotion")):
        return
    emotion, *also = cells.emotions(fields["emotion"])
    actor = None if cells.is_blank(fields.get("actor")) else cells.prose(fields["actor"], "the actor")
    required = [event for event in events if not event.get("absent")]
    naming_events = [
        event for event in required if {emotion, *also} & {event.get("emotion"), *cells.emotions_in(event["text"])}
    ]
    if not naming_events:
        who = actor or "the main character"
        looks = " or ".join(EMOTIONS[name].adjective for name in (emotion, *also))
        naming_events = [{"text": f"{who[0].upper()}{who[1:]} looks {looks}", "derived": True}]
        events += naming_events
    naming_events[-1].update(kind="expression", emotion=emotion, also=also, actor=naming_events[-1].get("actor", actor))


def _split_events(value: Any) -> list[Any]:
    """Split a cell into events at its separators or, if it has none, into sentences."""
    listed = cells.items(value)
    if isinstance(value, str) and listed == [value] and len(split := sentences(value)) > 1:
        return split
    return listed


@lru_cache(maxsize=256)
def _field_names(keys: tuple[str, ...]) -> list[str | None]:
    return _EVENT_COLUMNS.fields(keys)


def _event_text(value: Any) -> str:
    """Return an event's text, refusing one that is only a number."""
    if (text := cells.prose(value, "an event")).isdigit():
        raise ValueError(f"the event {text} is only a number; say what is seen")
    return text


def _parse_event(entry: Fields) -> Fields:
    """Convert one event as the user wrote it into the fields of an `Event`. Raises `ValueError` if they conflict."""
    event = {
        name: value
        for name, value in zip(_field_names(tuple(map(str, entry))), entry.values(), strict=True)
        if name and not cells.is_blank(value)
    }
    if "text" not in event:
        raise ValueError(f"an event has no 'text', only: {', '.join(map(str, entry))[:80]}")
    event["text"] = _event_text(event["text"])
    for name in event.keys() & {"actor", "before", "after"}:
        event[name] = cells.prose(event[name], f"the {name}" if name == "actor" else f"the state {name}")
    if ("before" in event) != ("after" in event) or event.get("before", "").lower() == event.get("after", "-").lower():
        raise ValueError(f"the event {event['text']!r} needs two different states, 'before' and 'after', or neither")
    if "kind" in event:
        event["kind"] = plain(str(event["kind"]))
    for name in event.keys() & {"absent", "withheld", "first"}:
        event[name] = cells.flag(event[name], f"a value for {name!r}")
    for name in event.keys() & {"start", "end"}:
        event[name] = cells.moment(event[name], f"an event's {name}")
    if event.get("end", math.inf) <= event.get("start", 0):
        raise ValueError(f"the event {event['text']!r} must end after it starts")
    also = cells.emotions(event["also"]) if event.get("also") else []
    if also and "emotion" not in event:
        raise ValueError(f"the event {event['text']!r} has 'also', which needs an 'emotion' beside it")
    if "emotion" in event:
        event["emotion"], *event["also"] = dict.fromkeys(cells.emotions(event["emotion"]) + also)
        event.setdefault("kind", "expression")
    elif event.get("kind") == "expression":
        if len(named := cells.emotions_in(event["text"])) != 1:
            raise ValueError(f"the expression {event['text']!r} needs an emotion")
        event["emotion"] = named.pop()
    return event
