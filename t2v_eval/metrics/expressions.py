"""What the faces showed, against what the story asks of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from t2v_eval.core import EMOTIONS, Emotion, EventResult, VideoResult


def face_scores(events: Sequence[EventResult]) -> Iterator[tuple[str, float]]:
    """For each expression that was looked for, the scores that apply. An unseen face is not a wrong emotion."""
    last: dict[str | None, Emotion] = {}
    for result in events:
        event, face = result.event, result.face
        if event.emotion is None or face is None or event.absent:
            continue
        expected_before, last[event.actor] = last.get(event.actor, "neutral"), event.emotion
        yield "no_face", face.observed is None
        if face.right_person is not None:
            yield "right_person", face.right_person
        if face.observed is None:
            continue
        yield "right_emotion", face.observed in event.emotions
        yield "right_emotion_chance", len(event.emotions) / len(EMOTIONS)
        yield "right_valence", EMOTIONS[face.observed].valence in {EMOTIONS[one].valence for one in event.emotions}
        if face.observed not in event.emotions:
            continue
        if face.before is not None and expected_before not in event.emotions:
            yield "changed", not face.held and (face.onset is not None or face.before != face.observed)
        time = result.start if face.time is None else face.time
        cause = next((one for one in events if one.index == event.cause), None)
        if cause and cause.done and cause.start is not None and time is not None:
            yield "after_cause", time > cause.start


def confusion(videos: Iterable[VideoResult]) -> Counter[tuple[Emotion, Emotion | None]]:
    """How often each wanted emotion was seen as each emotion, or as no face (None)."""
    return Counter(
        (result.event.emotion, result.face.observed)
        for video in videos
        for result in video.events
        if result.face and result.event.emotion and not result.event.absent
    )
