"""What the faces showed, against what the story asks of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from t2v_eval.core import EMOTIONS, Emotion, EventResult, VideoResult


def face_scores(events: Sequence[EventResult]) -> Iterator[tuple[str, float]]:
    """For each expression that was looked for, the scores that apply. An unseen face is not a wrong emotion."""
    last: dict[str | None, Emotion] = {}
    for result in events:
        event, face = result.event, result.face
        if event.emotion is None or face is None:
            continue
        expected_before, last[event.actor] = last.get(event.actor, "neutral"), event.emotion
        yield "no_face", face.observed is None
        if face.right_person is not None:
            yield "right_person", face.right_person
        if face.observed is None:
            continue
        yield "right_emotion", face.observed == event.emotion
        yield "right_valence", EMOTIONS[face.observed].valence == EMOTIONS[event.emotion].valence
        if face.observed != event.emotion:
            continue
        if face.before is not None and expected_before != event.emotion:
            yield "changed", face.before != face.observed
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
        if result.face and result.event.emotion
    )
