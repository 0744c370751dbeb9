"""Adds to each of two twin stories what must not happen in it."""

from collections.abc import Iterator

from t2v_eval.core import Beat, Story

_LOOKING = ("watch", "peek")


def with_absences(first: Story, second: Story) -> tuple[Story, Story]:
    """Each twin with what would contradict its belief as an absent beat, so that one video cannot pass for both.

    A twin's outcome is the first belief-driven beat that only it has. Of two searches the first decides, so each twin
    must not begin with the other's. Any other outcome is forbidden only to the twin who knows: one who does not may
    well find out, and then act as the other does. A twin that shows no looking on or away of its own also gets the
    other's looking on as an absent beat.
    """
    return _against(first, second), _against(second, first)


def _against(story: Story, twin: Story) -> Story:
    own, theirs = [_act(beat) for beat in story.beats], [_act(beat) for beat in twin.beats]
    others = [(at, beat) for at, beat in enumerate(twin.beats) if _act(beat) not in own]
    beats, absences = list(story.beats), []
    if not any(beat.action in (*_LOOKING, "turn_away") and _act(beat) not in theirs for beat in beats):
        absences += list(_looking(story, twin, others))[:1]
    outcome = next(at for at, beat in enumerate(beats) if beat.inferred and _act(beat) not in theirs)
    other_outcome = next(beat for _, beat in others if beat.inferred)
    searches, knows = other_outcome.action == "search", bool(story.twin and story.twin.belief == "true")
    if searches or (beats[outcome].action == "express" and not knows):
        beats[outcome] = beats[outcome].model_copy(update={"first": True})
    if searches or knows:
        absences.append(other_outcome.model_copy(update={"cause": None, "first": searches}))
    marked = (beat.model_copy(update={"absent": True, "derived": True, "found": None}) for beat in absences)
    return story.model_copy(update={"beats": (*beats, *marked)})


def _looking(story: Story, twin: Story, beats: list[tuple[int, Beat]]) -> Iterator[Beat]:
    """Those of the twin's beats that look on, each with the beat of this story that it would watch as its cause."""
    own = [_act(beat) for beat in story.beats]
    for at, beat in beats:
        watched = next((one for one in twin.beats[at:] if one.action not in _LOOKING), None)
        if beat.action in _LOOKING and watched and _act(watched) in own:
            yield beat.model_copy(update={"cause": own.index(_act(watched))})


def _act(beat: Beat) -> tuple[object, ...]:
    return beat.action, beat.actor, beat.target, beat.thing, beat.place, beat.emotion, beat.manner, beat.text
