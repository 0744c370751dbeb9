"""Stories that are given as Python values: a prompt, its text, or a list of events."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from t2v_eval.core import Event, Prompt
from t2v_eval.errors import InputError
from t2v_eval.suites.events import row_events
from t2v_eval.suites.expressions import as_expression, unmarked
from t2v_eval.suites.splitting import split_events
from t2v_eval.suites.table import Row
from t2v_eval.utils import log

Events = Sequence[str | Event | Mapping[str, Any]]

_WARNED: set[str] = set()
_MOST_WARNINGS = 20  # a training loop meets new stories without end


def story_of_events(events: Prompt | Events, name: str, argument: str) -> Prompt:
    """The story called `name`. Text that only says how one person looks becomes an expression."""
    if isinstance(events, Mapping) and "events" in events:  # a row of a suite, as a data loader gives it
        return story_of_events(_row(events, argument), name, argument)
    listed: list[object]
    if isinstance(events, Prompt):
        listed, story = list(events.events), events.model_copy(update={"id": name})
    elif isinstance(events, str | Event | Mapping):
        listed, story = [events], None
    elif isinstance(events, Iterable) and not isinstance(events, set | frozenset | bytes):
        listed, story = list(events), None
    else:
        raise InputError(f"{argument} must be a Prompt, or a list of events or strings, not {type(events).__name__}.")
    found: list[Event] = []
    for number, entry in enumerate(listed):
        found.append(_event(entry, found, len(listed), f"{argument}[{number}]"))
    if all(event.absent for event in found):
        raise InputError(f"{argument} has no event that must happen. Say what should be seen.")
    for text in () if story and story.story else unmarked(found):
        warn_once(
            f"{text!r} tells of a face but will be judged as an action, with no face check. Give the expression as an "
            "event of its own, such as 'The woman looks sad', or as an Event with an emotion."
        )
    if story:
        return story.model_copy(update={"events": tuple(found)})
    texts = [event.text for event in found if not event.absent]
    return Prompt(id=name, text=" ".join(one if one[-1] in ".!?" else f"{one}." for one in texts), events=tuple(found))


def story_of_text(text: str, name: str, argument: str) -> Prompt:
    """A prompt's text, split into events as in a suite that lists none."""
    if not text.strip():
        raise InputError(f"{argument} is empty. Say what should be seen, such as 'A woman opens a box'.")
    story = story_of_events(split_events(text.strip()), name, argument)
    return story.model_copy(update={"text": text.strip()})


def stories_of(listed: object, argument: str) -> list[Prompt]:
    """A list that stands for a suite."""
    entries = [listed] if isinstance(listed, Prompt) else list(listed) if isinstance(listed, Iterable) else []
    if not entries or not all(isinstance(one, Prompt) for one in entries):
        raise InputError(f"{argument} must be a suite's name or path, or a list of Prompts as `prompts()` returns.")
    for number, one in enumerate(entries):
        if not one.required:
            raise InputError(f"{argument}[{number}] has no event that must happen.")
    return entries


def warn_once(message: str) -> None:
    if message not in _WARNED and len(_WARNED) < _MOST_WARNINGS:
        _WARNED.add(message)
        log.warning("%s", message)


def _row(row: Mapping[str, Any], argument: str) -> Prompt:
    story = story_of_events(row["events"], "story", f"{argument}['events']")
    try:
        return Prompt.model_validate({"prompt": story.text, **row, "id": story.id, "events": story.events})
    except ValidationError as error:
        raise InputError(f"{argument}, {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None


def _event(entry: object, earlier: Sequence[Event], count: int, place: str) -> Event:
    if isinstance(entry, Mapping):
        try:
            (fields,) = row_events(Row(place, {"events": [dict(entry)]}))
            entry = Event.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"{place}, {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
    if not isinstance(entry, str | Event):
        raise InputError(f"{place} must be an event's text or an Event, not {type(entry).__name__}.")
    if not (text := (entry if isinstance(entry, str) else entry.text).strip()):
        raise InputError(f"An --event is empty ({place}). Say what should be seen, such as 'A woman opens a box'.")
    if isinstance(entry, str):
        return as_expression(text, [one.text for one in earlier]) or Event(text=text)
    if entry.kind == "expression" and not entry.emotion:
        raise InputError(f"{place} is an expression, and needs an emotion.")
    changed: dict[str, Any] = {"kind": "expression"} if entry.emotion and "kind" not in entry.model_fields_set else {}
    # In a part of a story's events, the one that is referred to may be gone.
    changed |= {key: None for key in ("cause", "during") if not 0 <= (getattr(entry, key) or 0) < count}
    return entry.model_copy(update=changed)
