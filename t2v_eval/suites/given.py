"""Builds stories from Python values: a `Prompt`, a prompt's text, or a list of events.

The parameter `argument` is the name of the caller's argument, for error messages.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from t2v_eval.core import Event, Prompt, digest
from t2v_eval.errors import InputError
from t2v_eval.suites.events import row_events
from t2v_eval.suites.prose import read_prose, with_expressions
from t2v_eval.tables.table import Row

Events = Sequence[str | Event | Mapping[str, Any]]


def story_of_events(events: Prompt | Events, name: str, argument: str) -> Prompt:
    """Build a prompt with the id `name` from events. One that only says how a person looks becomes an expression."""
    if isinstance(events, Mapping) and "events" in events:  # a row of a suite, as a data loader gives it
        return story_of_events(_story_of_row(events, argument), name, argument)
    listed: list[object]
    if isinstance(events, Prompt):
        listed, story = list(events.events), events.model_copy(update={"id": name})
    elif isinstance(events, str | Event | Mapping):
        listed, story = [events], None
    elif isinstance(events, Iterable) and not isinstance(events, set | frozenset | bytes):
        listed, story = list(events), None
    else:
        raise InputError(f"{argument} must be a Prompt, or a list of events or strings, not {type(events).__name__}.")
    checked = [_checked_event(entry, len(listed), f"{argument}[{number}]") for number, entry in enumerate(listed)]
    if all(event.absent for event in checked):
        raise InputError(f"{argument} has no event that must happen. Say what should be seen.")
    if story and story.story:
        return story.model_copy(update={"events": tuple(checked)})
    texts = [event.text for event in checked if not event.absent]
    checked, shots = with_expressions(checked, story.shots if story else ())
    if story:
        return story.model_copy(update={"events": tuple(checked), "shots": tuple(shots), "prose": ""})
    return Prompt(
        id=name, text=" ".join(text if text[-1] in ".!?" else f"{text}." for text in texts), events=tuple(checked)
    )


def story_of_text(text: str, name: str, argument: str) -> Prompt:
    """Build a prompt with the id `name` from its text, which is split into events as in a suite that lists none."""
    if not text.strip():
        raise InputError(f"{argument} is empty. Say what should be seen, such as 'A woman opens a box'.")
    events, _ = read_prose(text.strip())
    return Prompt(id=name, text=text.strip(), events=tuple(events), prose=digest(text.strip()))


def stories_of(listed: object, argument: str) -> list[Prompt]:
    """Check that a value given as a suite is one or more `Prompt`s with required events, and return them as a list."""
    if isinstance(listed, Prompt):
        listed = [listed]
    prompts = list(listed) if isinstance(listed, Iterable) else []
    if not prompts or not all(isinstance(prompt, Prompt) for prompt in prompts):
        raise InputError(f"{argument} must be a suite's name or path, or a list of Prompts as `prompts()` returns.")
    for number, prompt in enumerate(prompts):
        if not prompt.required:
            raise InputError(f"{argument}[{number}] has no event that must happen.")
    return prompts


def _story_of_row(row: Mapping[str, Any], argument: str) -> Prompt:
    """Build a prompt from a mapping with the fields of a suite's row."""
    story = story_of_events(row["events"], "story", f"{argument}['events']")
    try:
        return Prompt.model_validate({"prompt": story.text, **row, "id": story.id, "events": story.events})
    except ValidationError as error:
        raise InputError(f"{argument}, {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None


def _checked_event(entry: object, count: int, place: str) -> Event:
    """Convert a text, mapping or `Event` into a valid `Event`, as one of `count`. `place` names it in errors."""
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
    text = (entry if isinstance(entry, str) else entry.text).strip()
    if not text:
        raise InputError(f"An --event is empty ({place}). Say what should be seen, such as 'A woman opens a box'.")
    if isinstance(entry, str):
        return Event(text=text)
    if entry.kind == "expression" and not entry.emotion:
        raise InputError(f"{place} is an expression, and needs an emotion.")
    changed: dict[str, Any] = {"kind": "expression"} if entry.emotion and "kind" not in entry.model_fields_set else {}
    # In a part of a story's events, the one that is referred to may be gone.
    changed |= {key: None for key in ("cause", "during") if not 0 <= (getattr(entry, key) or 0) < count}
    return entry.model_copy(update=changed)
