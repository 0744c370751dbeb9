"""How an event can turn out, by the names under which the page counts and filters events."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from t2v_eval.core import Event, EventResult, RunResult, VideoResult
from t2v_eval.metrics.beliefs import deciding_events, twin_pairs, twin_scores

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


class PairVerdict(NamedTuple):
    passed: bool | None  # None if the pair is in no score
    title: str
    reason: str = ""
    deciding: Sequence[int] = ()  # among this video's events


PairVerdicts = dict[int, PairVerdict]  # by the `id` of a video's result


def pair_verdicts(runs: Sequence[RunResult]) -> PairVerdicts:
    verdicts = {}
    for run in runs:
        for video in run.videos:
            if video.prompt.twin:
                verdicts[id(video)] = PairVerdict(None, "Pair not scored", "it needs a scored video of each twin.")
        for true, false in twin_pairs(run.videos, run.unscored):
            score = dict(twin_scores(true, false))["twin_pairs"]
            verdicts[id(true)] = _verdict(true, false, score)
            verdicts[id(false)] = _verdict(false, true, score)
    return verdicts


def _verdict(video: VideoResult, twin: VideoResult, score: float) -> PairVerdict:
    deciding = deciding_events(video.prompt, twin.prompt)
    if score == 1:
        return PairVerdict(True, "Pair passed", "both videos get the deciding events right.", deciding)
    title = f"Pair passed in {score:.0%} of the votes" if score else "Pair failed"
    if faults := list(_faults(video, twin)):
        return PairVerdict(False, title, f"{'; '.join(faults)}.", deciding)
    return PairVerdict(
        False, title, f"this video is right, but in its twin {'; '.join(_faults(twin, video))}.", deciding
    )


def _faults(video: VideoResult, twin: VideoResult) -> Iterator[str]:
    if not video.scored:
        yield "the video is not scored, which counts as 0"
        return
    for index in deciding_events(video.prompt, twin.prompt):
        result = video.events[index]
        quoted = f"\u201c{result.event.text.rstrip('.')}\u201d"
        if result.event.absent and result.credit > 0:
            yield f"{quoted} is seen, and must not happen"
        elif not result.event.absent and result.credit < 1:
            yield f"{quoted} is not shown" if result.credit == 0 else f"{quoted} is not seen by every vote"
