"""Completes a user's story from its text: events where it lists none, and expressions among those that it lists."""

from collections.abc import Collection, Sequence

from t2v_eval.core import Event, Shot
from t2v_eval.english.events import events_by_segment, split_listed
from t2v_eval.english.faces import may_name_a_face
from t2v_eval.english.segments import PromptPart, segments, shot_of_each


def read_prose(text: str) -> tuple[list[Event], list[Shot]]:
    """The events that the rules find in a prompt, and its shots if it marks any."""
    parts = segments(text)
    by_segment = events_by_segment(parts)
    events = [event for own in by_segment for event in own]
    return events, _shots_of(parts, [number for number, own in enumerate(by_segment) for _ in own])


def _shots_of(parts: Sequence[PromptPart], part_of_event: Sequence[int]) -> list[Shot]:
    """A shot for each part that is marked as one. What comes before the first mark opens every shot."""
    numbers = shot_of_each(parts)
    if numbers[-1] == 0:
        return []
    first = next(at for at, part in enumerate(parts) if part.is_shot)
    opening = [part.text for part in parts[:first]]
    shots = []
    for shot in range(numbers[-1] + 1):
        own = [parts[at] for at in range(first, len(parts)) if numbers[at] == shot]
        events = tuple(index for index, part in enumerate(part_of_event) if numbers[part] == shot)
        start, end = own[0].start, own[-1].end
        seconds = end - start if start is not None and end and end > start else None
        shots.append(Shot(text=" ".join([*opening, *(part.text for part in own)]), events=events, seconds=seconds))
    return shots


def with_expressions(
    events: Sequence[Event], shots: Sequence[Shot] = (), may_split: bool = True
) -> tuple[list[Event], list[Shot]]:
    """The events with each facial expression as an event of its own, and the shots with their new numbers.

    An event that states its kind stays as it is, and so does one with states or one that must not happen as a whole.
    """
    groups = []
    for index, event in enumerate(events):
        parts = [event]
        if "kind" not in event.model_fields_set and not event.before and may_name_a_face(event.text):
            parts = split_listed(event.text, [earlier.text for earlier in events[:index]])
        if not any(part.is_face for part in parts) or (parts[1:] and (event.absent or not may_split)):
            parts = [event]
        groups.append(parts)
    starts = [sum(map(len, groups[:index])) for index in range(len(groups) + 1)]
    result = []
    for index, (event, parts) in enumerate(zip(events, groups, strict=True)):
        for part in parts:
            changes: dict[str, object] = {}
            for name in ("cause", "during"):
                if (other := getattr(event, name)) is not None:
                    changes[name] = starts[other]
            if part is not event:
                changes |= part.model_dump(include={"text", "kind", "emotion", "also"})
                changes["actor"] = event.actor or part.actor
                if part.during is not None:
                    changes["during"] = starts[index] + part.during
            result.append(event.model_copy(update=changes))
    return result, [shot.model_copy(update={"events": _renumbered(shot.events, starts)}) for shot in shots]


def _renumbered(indices: Collection[int], starts: Sequence[int]) -> tuple[int, ...]:
    return tuple(new for index in indices for new in range(starts[index], starts[index + 1]))
