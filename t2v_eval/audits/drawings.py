"""Probes drawn by the animatic: a story as written, and with one thing wrong."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from t2v_eval.audits.probe import Events, Probe, accepted, order_falls, rejected
from t2v_eval.core import EMOTIONS, Beat, Prompt, digest
from t2v_eval.generators.base import ClipRequest, GeneratorOptions
from t2v_eval.generators.catalog import create_generator
from t2v_eval.utils.files import replacing

KINDS = ("dropped-event", "swapped-events", "wrong-face", "wrong-actor")
_ACTED_OUT = {"act", "handle"}  # drawn with a stock movement, so the drawing does not truly show them
_SOLO = {"express", "move", "search", "gesture"}


def is_drawn_literally(prompt: Prompt) -> bool:
    """Return whether the animatic truly shows every beat of the story, using no stock movement."""
    return prompt.story is not None and not any(beat.action in _ACTED_OUT for beat in prompt.story.beats)


def drawings_of(prompt: Prompt, kinds: Sequence[str], folder: Path) -> Iterator[Probe]:
    """Yield a probe of the story as drawn by the animatic, and one with each of these `kinds` of fault."""
    assert prompt.story
    story, animatic = prompt.story, create_generator("animatic", GeneratorOptions())

    def draw(beats: Sequence[Beat]) -> Path:
        """Render the story with these beats unless that is done already, and return the video's path."""
        altered = story.model_copy(update={"beats": tuple(beat.model_copy(update={"cause": None}) for beat in beats)})
        path = folder / f"animatic-{digest(animatic.info, altered)}.mp4"
        if not path.exists():
            with replacing(path) as draft:
                animatic.make(ClipRequest(prompt.model_copy(update={"story": altered}), prompt.text, 0, folder), draft)
        return path

    def changed(index: int, **fields: object) -> Path:
        """Render the story with these fields of one beat changed."""
        altered = list(story.beats)
        altered[index] = altered[index].model_copy(update=fields)
        return draw(altered)

    beats = list(story.beats)
    intact = Probe("drawn_event_accepted", prompt, draw(beats), accepted(prompt.required))
    yield intact
    beat_of = _events_with_unique_beat(prompt, beats)
    if not beat_of:
        return
    first, last = min(beat_of), max(beat_of)
    if "dropped-event" in kinds:
        without = [beat for position, beat in enumerate(beats) if position != beat_of[first]]
        yield Probe("dropped_event_rejected", prompt, draw(without), rejected([first]), intact)
    if "swapped-events" in kinds and first != last:
        swapped = list(beats)
        swapped[beat_of[first]], swapped[beat_of[last]] = beats[beat_of[last]], beats[beat_of[first]]

        def grade(before: Events, after: Events) -> list[bool]:
            return order_falls(before, after) if before[first].done and before[last].done else []

        yield Probe("swapped_order_falls", prompt, draw(swapped), grade, intact)
    face = next((number for number, position in beat_of.items() if beats[position].emotion), None)
    if "wrong-face" in kinds and face is not None:
        emotion = beats[beat_of[face]].emotion
        other = "sad" if emotion and EMOTIONS[emotion].valence == "positive" else "happy"
        if emotion != "neutral":  # a face at rest is neutral in the other beats
            yield Probe("wrong_face_rejected", prompt, changed(beat_of[face], emotion=other), rejected([face]), intact)
    leavers = {beat.actor for beat in beats if beat.action == "leave"}
    beat = beats[beat_of[last]]
    others = [name for name in story.present if name not in leavers and name != beat.actor]
    if "wrong-actor" in kinds and beat.emotion != "neutral" and others:
        target = beat.actor if beat.target == others[0] else beat.target
        video = changed(beat_of[last], actor=others[0], target=target)
        yield Probe("wrong_actor_rejected", prompt, video, rejected([last]), intact)


def _events_with_unique_beat(prompt: Prompt, beats: Sequence[Beat]) -> dict[int, int]:
    """Map an event's index to its beat's, where it is one solo beat that no other beat repeats.

    Changing such a beat makes exactly that event false.
    """
    signatures = [None if beat.absent else (beat.action, beat.actor, beat.emotion) for beat in beats]
    beat_of = {}
    for index, event in enumerate(prompt.events):
        if len(event.beats) == 1 and not event.absent:
            (position,) = event.beats
            if signatures.count(signatures[position]) == 1 and beats[position].action in _SOLO:
                beat_of[index] = position
    return beat_of
