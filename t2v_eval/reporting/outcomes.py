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
    """Return "absent" for an event that must not happen, and otherwise its kind."""
    return "absent" if event.absent else event.kind


def outcomes_of(result: EventResult, video: VideoResult) -> Iterator[str]:
    """Yield each key of `OUTCOMES` that applies to an event of this video."""
    event, face = result.event, result.face
    if not event.absent:
        yield "shown" if result.done else "missed"
    elif result.done:
        yield "forbidden"
    if face and event.emotion and not event.absent:
        if face.observed is None:
            yield "no-face"
        elif face.observed not in event.emotions:
            yield "wrong-emotion"
        if face.right_person is False:
            yield "other-face"
        if face.held and not result.done and face.observed in event.emotions:
            yield "held"
    if len(set(result.ballots)) > 1:
        yield "split"
    label = label_of(result, video)
    if label is not None:
        yield "labelled"
        if label != result.done:
            yield "false-yes" if result.done else "false-no"


def label_of(result: EventResult, video: VideoResult) -> bool | None:
    """Return whether the labellers saw this event, or None if it has no label."""
    return next((label.done for label in video.labels if label.index == result.index), None)


def cause_of(video: VideoResult) -> str:
    """Return why a video is not scored, without its name and numbers, so that like reasons can be counted together."""
    reason = video.reason.replace(video.file.name, "the file") if video.file else video.reason
    return re.sub(r"(?<!HTTP )\b\d+(?:[.,]\d+)*\b", "N", reason)


def count_outcomes(videos: Sequence[VideoResult]) -> Counter[tuple[str, str]]:
    """Count the videos' events by outcome and kind of event. The empty kind counts those of every kind."""
    counts: Counter[tuple[str, str]] = Counter()
    for video in videos:
        for result in video.events:
            for outcome in outcomes_of(result, video):
                counts[outcome, ""] += 1
                counts[outcome, kind_of(result.event)] += 1
    return counts


class PairVerdict(NamedTuple):
    """Whether a pair of twins passed, in the words that the page shows on one of its videos."""

    passed: bool | None  # None if the pair is in no score
    title: str
    reason: str = ""
    deciding: Sequence[int] = ()  # among this video's events


PairVerdicts = dict[int, PairVerdict]  # by the `id` of a video's result


def pair_verdicts(runs: Sequence[RunResult]) -> PairVerdicts:
    """Return the verdict on its pair for each video of a twin."""
    verdicts = {}
    for run in runs:
        for video in run.videos:
            if video.prompt.twin:
                verdicts[id(video)] = PairVerdict(None, "Pair not scored", "it needs a scored video of each twin.")
        for true, false in twin_pairs(run.videos, run.unscored):
            score = dict(twin_scores(true, false))["twin_pairs"]
            verdicts[id(true)] = _pair_verdict(true, false, score)
            verdicts[id(false)] = _pair_verdict(false, true, score)
    return verdicts


def _pair_verdict(video: VideoResult, twin: VideoResult, score: float) -> PairVerdict:
    """Explain a pair's score from the side of `video`, by its own mistakes or else by its twin's."""
    deciding = deciding_events(video.prompt, twin.prompt)
    if score == 1:
        return PairVerdict(True, "Pair passed", "both videos get the deciding events right.", deciding)
    title = f"Pair passed in {score:.0%} of the votes" if score else "Pair failed"
    if mistakes := list(_mistakes(video, twin)):
        return PairVerdict(False, title, f"{'; '.join(mistakes)}.", deciding)
    return PairVerdict(
        False, title, f"this video is right, but in its twin {'; '.join(_mistakes(twin, video))}.", deciding
    )


def _mistakes(video: VideoResult, twin: VideoResult) -> Iterator[str]:
    """Yield a phrase for each event that tells the video from its twin, and that the video gets wrong."""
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
