"""Shrinks prompts that have been read to less than half their memory, without changing their values."""

from typing import Any

from t2v_eval.core import Event, Prompt, Record


class Compactor:
    """Records are immutable, so they can share equal events, their sets of given fields and their dicts' keys."""

    def __init__(self) -> None:
        self._events: dict[str, Event] = {}
        self._given: dict[frozenset[str], set[str]] = {}
        self._blanks: dict[type, dict[str, Any]] = {}

    def prompt(self, prompt: Prompt) -> Prompt:
        prompt.__dict__["events"] = tuple(map(self._event, prompt.events))
        for part in (prompt, prompt.source, prompt.twin, *prompt.shots, *prompt.questions):
            if part is not None:
                self._shrink(part)
        return prompt

    def _event(self, event: Event) -> Event:
        if (known := self._events.get(event.text)) is not None and known.__dict__ == event.__dict__:
            return known
        self._events[event.text] = event
        self._shrink(event)
        return event

    def _shrink(self, record: Record) -> None:
        if (blank := self._blanks.get(type(record))) is None:
            blank = self._blanks[type(record)] = _with_shared_keys(record.__dict__)
        values, given = blank.copy(), record.__pydantic_fields_set__
        values.update(record.__dict__)
        object.__setattr__(record, "__dict__", values)
        object.__setattr__(record, "__pydantic_fields_set__", self._given.setdefault(frozenset(given), given))


def _with_shared_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """An instance's dict, whose copies hold only values (PEP 412). Its spare room shrinks with each instance made."""
    holder = type("Holder", (), {})
    for _ in range(30):
        instance = holder()
        for name in fields:
            setattr(instance, name, None)
    shared: dict[str, Any] = vars(instance)
    return shared
