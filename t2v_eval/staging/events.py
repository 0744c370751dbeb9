"""The events that a judge looks for in a story: one for each single act, and one for each that must not happen."""

from collections.abc import Sequence

from t2v_eval.core import Event, Story
from t2v_eval.staging import wording
from t2v_eval.staging.continuity import SceneState, acts_in, is_aside
from t2v_eval.staging.narrator import capitalised, labelled, main_beat


def story_events(story: Story, moments: Sequence[SceneState], sentences: Sequence[tuple[int, ...]]) -> list[Event]:
    """Those that must happen in the story's order, and then those that must not."""
    acts = [(act, main_beat(story, sentence)) for sentence in sentences for act in acts_in(story, sentence)]
    acts += [((at,), at if beat.cause is None else beat.cause) for at, beat in enumerate(story.beats) if beat.absent]
    event_of = {beat: number for number, (act, _) in enumerate(acts) for beat in act}
    events: list[Event] = []
    for act, main in acts:
        beats = [story.beats[index] for index in act]
        beat, is_face = beats[0], beats[0].action == "express"
        watched = story.beats[main] if is_aside(beat) and not is_aside(story.beats[main]) else None
        text = capitalised(labelled(wording.judged(beats, moments[main if watched else act[0]], watched), story))
        if any(event.text == text for event in events):
            if beat.absent:  # it happens elsewhere in the story, so a judge would rightly see it
                continue
            text += " again"  # or its first showing would answer for both
        earlier = (at for at in reversed(range(len(events))) if events[at].during is None and not events[at].absent)
        cause = event_of.get(beat.cause) if beat.cause is not None and not watched else None
        events.append(
            Event(
                text=text,
                kind="expression" if is_face else "action",
                actor=labelled(wording.person(beat.actor), story) if beat.actor else None,
                emotion=beat.emotion if is_face else None,
                also=beat.also if is_face else (),
                cause=next(earlier, None) if cause is None and is_face else cause,
                derived=any(member.derived for member in beats),
                beats=act,
                absent=beat.absent,
                first=beat.first,
                during=event_of[main] if watched else None,
            )
        )
    return events
