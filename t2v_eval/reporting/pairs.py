"""Whether each pair of twins passed and why, in words for the cards of its two videos."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from t2v_eval.core import RunResult, VideoResult
from t2v_eval.metrics.beliefs import deciding_events, twin_pairs, twin_scores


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
