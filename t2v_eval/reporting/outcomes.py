"""How an event can turn out, by the names under which the page counts and filters events."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from t2v_eval.core import Event, EventResult, VideoResult

OUTCOMES = {
    "missed": "Some event missed",
    "shown": "Some event shown",
    "forbidden": "Seen, but must not happen",
    "wrong-emotion": "Wrong emotion",
    "no-face": "No face visible",
    "other-face": "On someone else's face",
    "held": "Face did not change",
    "split": "Votes disagree",
    "labelled": "Labelled",
    "false-yes": "Judge's false yes",
    "false-no": "Judge's false no",
}
# Each failure's title, its outcome, and the kind of event that it is narrowed to.
FAILURES = (
    ("Actions missed", "missed", "action"),
    ("Expressions missed", "missed", "expression"),
    ("Wrong emotion", "wrong-emotion", ""),
    ("No face visible", "no-face", ""),
    ("Right emotion on someone else", "other-face", ""),
    ("Right emotion, but there from the start", "held", ""),
    ("Seen, but must not happen", "forbidden", ""),
    ("Votes disagree", "split", ""),
)


def kind_of(event: Event) -> str:
    return "absent" if event.absent else event.kind


def outcomes_of(result: EventResult, video: VideoResult) -> Iterator[str]:
    event, face = result.event, result.face
    if event.absent:
        yield from ["forbidden"] * result.done
    else:
        yield "shown" if result.done else "missed"
    if face and event.emotion and not event.absent:
        yield from ["no-face"] * (face.observed is None)
        yield from ["wrong-emotion"] * (face.observed not in (None, *event.emotions))
        yield from ["other-face"] * (face.right_person is False)
        yield from ["held"] * (face.held and not result.done and face.observed in event.emotions)
    yield from ["split"] * (len(set(result.ballots)) > 1)
    if (label := label_of(result, video)) is not None:
        yield "labelled"
        yield from ["false-yes" if result.done else "false-no"] * (label != result.done)


def label_of(result: EventResult, video: VideoResult) -> bool | None:
    return next((one.done for one in video.labels if one.index == result.index), None)


def cause_of(video: VideoResult) -> str:
    """Why a video is not scored, without its name and the numbers that would make each such reason unique."""
    reason = video.reason.replace(video.file.name, "the file") if video.file else video.reason
    return re.sub(r"(?<!HTTP )\b\d+(?:[.,]\d+)*\b", "N", reason)


def failures(videos: Sequence[VideoResult]) -> Counter[tuple[str, str]]:
    """Events by outcome and kind. The empty kind stands for any."""
    return Counter(
        (outcome, kind)
        for video in videos
        for result in video.events
        for outcome in outcomes_of(result, video)
        for kind in ("", kind_of(result.event))
    )
