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
    return prompt.story is not None and not any(beat.action in _ACTED_OUT for beat in prompt.story.beats)


def drawings_of(prompt: Prompt, kinds: Sequence[str], folder: Path) -> Iterator[Probe]:
    assert prompt.story
    story, animatic = prompt.story, create_generator("animatic", GeneratorOptions())

    def draw(beats: Sequence[Beat]) -> Path:
        altered = story.model_copy(update={"beats": tuple(beat.model_copy(update={"cause": None}) for beat in beats)})
        path = folder / f"animatic-{digest(animatic.info, altered)}.mp4"
        if not path.exists():
            with replacing(path) as draft:
                animatic.make(ClipRequest(prompt.model_copy(update={"story": altered}), prompt.text, 0, folder), draft)
        return path

    def changed(index: int, **fields: object) -> Path:
        return draw([beat.model_copy(update=fields) if at == index else beat for at, beat in enumerate(story.beats)])

    beats = list(story.beats)
    intact = Probe("drawn_event_accepted", prompt, draw(beats), accepted(prompt.required))
    yield intact
    # Events of one beat that no other beat repeats: changing that beat makes exactly that event false.
    alike = [None if beat.absent else (beat.action, beat.actor, beat.emotion) for beat in beats]
    single = {
        number: event.beats[0]
        for number, event in enumerate(prompt.events)
        if len(event.beats) == 1 and not event.absent
        if alike.count(alike[event.beats[0]]) == 1 and beats[event.beats[0]].action in _SOLO
    }
    if not single:
        return
    first, last = min(single), max(single)
    if "dropped-event" in kinds:
        without = [beat for at, beat in enumerate(beats) if at != single[first]]
        yield Probe("dropped_event_rejected", prompt, draw(without), rejected([first]), intact)
    if "swapped-events" in kinds and first != last:
        swapped = list(beats)
        swapped[single[first]], swapped[single[last]] = beats[single[last]], beats[single[first]]

        def grade(before: Events, after: Events) -> list[bool]:
            return order_falls(before, after) if before[first].done and before[last].done else []

        yield Probe("swapped_order_falls", prompt, draw(swapped), grade, intact)
    face = next((number for number, at in single.items() if beats[at].emotion), None)
    if "wrong-face" in kinds and face is not None:
        emotion = beats[single[face]].emotion
        other = "sad" if emotion and EMOTIONS[emotion].valence == "positive" else "happy"
        if emotion != "neutral":  # a face at rest is neutral in the other beats
            yield Probe("wrong_face_rejected", prompt, changed(single[face], emotion=other), rejected([face]), intact)
    stays = [name for name in story.present if not any(b.actor == name and b.action == "leave" for b in beats)]
    beat = beats[single[last]]
    if "wrong-actor" in kinds and beat.emotion != "neutral" and (others := [n for n in stays if n != beat.actor]):
        target = beat.actor if beat.target == others[0] else beat.target
        video = changed(single[last], actor=others[0], target=target)
        yield Probe("wrong_actor_rejected", prompt, video, rejected([last]), intact)
