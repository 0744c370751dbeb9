"""Completes a user's story from its text: events where it lists none, and expressions among those that it lists."""

from collections.abc import Collection, Sequence

from t2v_eval.core import Event, Shot
from t2v_eval.english.events import events_by_segment, split_listed
from t2v_eval.english.faces import may_name_a_face
from t2v_eval.english.segments import PromptPart, segments, shot_of_each


def read_prose(text: str) -> tuple[list[Event], list[Shot]]:
    """Return the events that the rules find in a prompt's text, and its shots if it marks any."""
    parts = segments(text)
    events_by_part = events_by_segment(parts)
    events = [event for part_events in events_by_part for event in part_events]
    part_of_event = [number for number, part_events in enumerate(events_by_part) for _ in part_events]
    return events, _shots_of(parts, part_of_event)


def _shots_of(parts: Sequence[PromptPart], part_of_event: Sequence[int]) -> list[Shot]:
    """Build a shot for each part that is marked as one. The text before the first mark opens every shot."""
    shot_of_part = shot_of_each(parts)
    if shot_of_part[-1] == 0:
        return []
    first = next(index for index, part in enumerate(parts) if part.is_shot)
    opening = [part.text for part in parts[:first]]
    shots = []
    for shot in range(shot_of_part[-1] + 1):
        shot_parts = [parts[index] for index in range(first, len(parts)) if shot_of_part[index] == shot]
        events = tuple(index for index, part in enumerate(part_of_event) if shot_of_part[part] == shot)
        start, end = shot_parts[0].start, shot_parts[-1].end
        seconds = end - start if start is not None and end and end > start else None
        shots.append(
            Shot(text=" ".join([*opening, *(part.text for part in shot_parts)]), events=events, seconds=seconds)
        )
    return shots


def with_expressions(
    events: Sequence[Event], shots: Sequence[Shot] = (), may_split: bool = True
) -> tuple[list[Event], list[Shot]]:
    """Split each facial expression off as an event of its own, and renumber the shots' events to match.

    An event that states its kind stays as it is, and so does one with states or one that must not happen as a whole.
    Without `may_split`, an event is only marked as an expression if it is nothing else.
    """
    groups = []
    for index, event in enumerate(events):
        parts = [event]
        if "kind" not in event.model_fields_set and not event.before and may_name_a_face(event.text):
            parts = split_listed(event.text, [earlier.text for earlier in events[:index]])
        if not any(part.is_face for part in parts) or (len(parts) > 1 and (event.absent or not may_split)):
            parts = [event]
        groups.append(parts)
    new_indices = [sum(map(len, groups[:index])) for index in range(len(groups) + 1)]
    new_events = []
    for index, (event, parts) in enumerate(zip(events, groups, strict=True)):
        for part in parts:
            changes: dict[str, object] = {}
            for name in ("cause", "during"):
                if (other := getattr(event, name)) is not None:
                    changes[name] = new_indices[other]
            if part is not event:
                changes |= part.model_dump(include={"text", "kind", "emotion", "also"})
                changes["actor"] = event.actor or part.actor
                if part.during is not None:
                    changes["during"] = new_indices[index] + part.during
            new_events.append(event.model_copy(update=changes))
    return new_events, [shot.model_copy(update={"events": _renumbered(shot.events, new_indices)}) for shot in shots]


def _renumbered(indices: Collection[int], new_indices: Sequence[int]) -> tuple[int, ...]:
    """Map events' old indices to those of all their parts. `new_indices[old]` is the index of the first part."""
    return tuple(new for index in indices for new in range(new_indices[index], new_indices[index + 1]))
