"""A run's scores, each with its interval."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter

from t2v_eval.core.prompt import Prompt
from t2v_eval.core.result import Estimate, Unscored, VideoResult
from t2v_eval.metrics.beliefs import answer_credit, implied_scores, twin_pairs, twin_scores
from t2v_eval.metrics.catalog import METRICS
from t2v_eval.metrics.expressions import face_scores
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.metrics.sequence import Chain, chain, in_order, readings
from t2v_eval.metrics.votes import successful


def summarise(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, Estimate]:
    """Completion, and every other metric that applies to these videos and to what their judge was asked."""
    found = samples(videos, unscored)
    return {name: estimate(found[name]) for name in METRICS if name in found or name == "completion"}


def counted(videos: Sequence[VideoResult], unscored: Unscored) -> list[VideoResult]:
    return [video for video in videos if video.events or unscored == "zero"]


def credits(video: VideoResult) -> list[float]:
    """Each event's credit. An unscored video has none to its name."""
    return [event.credit for event in video.events] or [0.0] * len(video.prompt.events)


def completion(video: VideoResult) -> float:
    return sum(credits(video)) / len(video.prompt.events)


def samples(
    videos: Sequence[VideoResult], unscored: Unscored, key: Callable[[Prompt], Hashable] = attrgetter("cluster")
) -> defaultdict[str, list[Sample]]:
    """The single scores behind each metric, each with its prompt's key."""
    videos = counted(videos, unscored)
    timed = is_timed(videos)
    found: defaultdict[str, list[Sample]] = defaultdict(list)
    for video in videos:
        cluster = key(video.prompt)
        for name, score in video_scores(video, timed):
            found[name].append((cluster, score))
    for first, second in twin_pairs(videos):
        for name, score in twin_scores(first, second):
            found[name].append((key(first.prompt), score))
    return found


def is_timed(videos: Sequence[VideoResult]) -> bool:
    """Whether the judge places in time each kind of event that it sees. Without that, order is unknown and not 0."""
    seen = {(one.event.kind, one.start is not None) for video in videos for one in video.events if one.credit}
    return bool(seen) and all((kind, True) in seen for kind, _ in seen)


def video_scores(video: VideoResult, timed: bool) -> Iterator[tuple[str, float]]:
    """One video's scores. An unscored one gets 0 for what it should show, and nothing that needs a look at it."""
    events = video.events
    earned = credits(video)
    yield "completion", sum(earned) / len(earned)
    yield from zip(Chain._fields, chain(*readings(events)) if events else Chain(0, 0, 0), strict=True)
    if timed:
        yield "in_order", in_order(events) if events else 0.0
    for event, credit in zip(video.prompt.events, earned, strict=True):
        if event.kind == "expression":
            yield "expression", credit
    if not events:
        return
    yield from face_scores(events)
    yield from implied_scores(video)
    if video.prompt.questions:
        yield from ((f"belief_{way}", credit) for (way, _), credit in answer_credit(video).items())
    if looks := [vote.identity for vote in successful(video.votes) if vote.identity is not None]:
        yield "identity", sum(looks) / len(looks)
