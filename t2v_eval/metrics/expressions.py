"""What the faces showed, against what the story asks of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from t2v_eval.core import EMOTIONS, Emotion, EventResult, Prompt, VideoResult


def face_scores(events: Sequence[EventResult]) -> Iterator[tuple[str, float]]:
    """Yield (metric, score) for each expression that was looked for. An unseen face is not a wrong emotion."""
    last_emotion: dict[str | None, Emotion] = {}
    for result in events:
        event, face = result.event, result.face
        if event.emotion is None or face is None or event.absent:
            continue
        expected_before, last_emotion[event.actor] = last_emotion.get(event.actor, "neutral"), event.emotion
        yield "no_face", face.observed is None
        if face.right_person is not None:
            yield "right_person", face.right_person
        if face.observed is None:
            continue
        yield "right_emotion", face.observed in event.emotions
        yield "right_valence", EMOTIONS[face.observed].valence in _valences(event.emotions)
        if face.observed not in event.emotions:
            continue
        if face.before is not None and expected_before not in event.emotions:
            yield "changed", not face.held and (face.onset is not None or face.before != face.observed)
        time = result.start if face.time is None else face.time
        cause = next((other for other in events if other.index == event.cause), None)
        if cause and cause.done and cause.start is not None and time is not None:
            yield "after_cause", time > cause.start


def constant_face(results: Sequence[EventResult], metric: str) -> list[float]:
    """Return each expression's score if every visible face showed the one emotion that scores best overall."""
    by_emotion = [[_constant_score(result, emotion, metric) for result in results] for emotion in EMOTIONS]
    return max(by_emotion, key=sum)


def _constant_score(result: EventResult, emotion: Emotion, metric: str) -> float:
    """Return this expression's score on `metric` if its face, where visible, had shown `emotion`."""
    if result.observed is None:
        return 0.0
    if metric == "right_valence":
        return float(EMOTIONS[emotion].valence in _valences(result.event.emotions))
    return float(emotion in result.event.emotions)


def _valences(emotions: Iterable[Emotion]) -> set[str]:
    return {EMOTIONS[emotion].valence for emotion in emotions}


def judged_faces(videos: Iterable[VideoResult]) -> list[tuple[Prompt, EventResult]]:
    """Return each required expression that was looked for, with its prompt."""
    return [
        (video.prompt, result)
        for video in videos
        for result in video.events
        if result.face and result.event.emotion and not result.event.absent
    ]


def confusion(videos: Iterable[VideoResult]) -> Counter[tuple[Emotion, Emotion | None]]:
    """Count how often each wanted emotion was seen as each emotion, or as no face (None)."""
    return Counter(
        (result.event.emotion, result.observed) for _, result in judged_faces(videos) if result.event.emotion
    )
