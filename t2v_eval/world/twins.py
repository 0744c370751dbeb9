"""Adds to each of two twin stories what must not happen in it."""

from collections.abc import Iterator

from t2v_eval.core import Beat, Story

_LOOKING = ("watch", "peek")


def with_absences(first: Story, second: Story) -> tuple[Story, Story]:
    """Each twin with the other's outcome as an absent beat, so that a video of both outcomes fails.

    The outcome is the first belief-driven beat that only one twin has. A twin that shows no looking on or away of its
    own also gets the other's looking on as an absent beat.
    """
    return _against(first, second), _against(second, first)


def _against(story: Story, twin: Story) -> Story:
    own = [_act(beat) for beat in story.beats]
    others = [(at, beat) for at, beat in enumerate(twin.beats) if _act(beat) not in own and not beat.absent]
    absences = []
    theirs = [_act(beat) for beat in twin.beats]
    if not any(beat.action in (*_LOOKING, "turn_away") and _act(beat) not in theirs for beat in story.beats):
        absences += list(_looking(story, twin, others))[:1]
    absences += [beat.model_copy(update={"cause": None}) for _, beat in others if beat.inferred][:1]
    marked = (beat.model_copy(update={"absent": True, "derived": True, "found": None}) for beat in absences)
    return story.model_copy(update={"beats": (*story.beats, *marked)})


def _looking(story: Story, twin: Story, beats: list[tuple[int, Beat]]) -> Iterator[Beat]:
    """Those of the twin's beats that look on, each with the beat of this story that it would watch as its cause."""
    own = [_act(beat) for beat in story.beats]
    for at, beat in beats:
        watched = next((one for one in twin.beats[at:] if one.action not in _LOOKING), None)
        if beat.action in _LOOKING and watched and _act(watched) in own:
            yield beat.model_copy(update={"cause": own.index(_act(watched))})


def _act(beat: Beat) -> tuple[object, ...]:
    return beat.action, beat.actor, beat.target, beat.thing, beat.place, beat.emotion, beat.manner, beat.text
