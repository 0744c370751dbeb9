"""A run's scores, each with its interval."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter
from statistics import fmean

from t2v_eval.core import Estimate, Event, EventResult, Prompt, Unscored, VideoResult
from t2v_eval.metrics.beliefs import answer_credit, implied_scores, twin_pairs, twin_scores
from t2v_eval.metrics.catalog import in_report_order
from t2v_eval.metrics.expressions import constant_face, face_scores, judged_faces
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.metrics.sequence import Chain, chain_of, known_order, required


def summarise(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, Estimate]:
    """Estimate completion, and every other metric that applies to these videos and to what their judge was asked."""
    by_metric = samples(videos, unscored)
    return {name: estimate(by_metric[name]) for name in in_report_order({"completion", *by_metric})}


def counted(videos: Sequence[VideoResult], unscored: Unscored) -> list[VideoResult]:
    """Return the videos that count in scores: the scored ones, or all if unscored ones count as zero."""
    return [video for video in videos if video.scored or unscored == "zero"]


def credits(video: VideoResult, unscored: Unscored) -> Iterator[tuple[int, Event, float]]:
    """Yield (index, event, credit) for each required event. One with no verdict is left out, or counts as 0."""
    earned = {result.index: result.credit for result in video.events}
    for index, event in enumerate(video.prompt.events):
        if not event.absent and (index in earned or unscored == "zero"):
            yield index, event, earned.get(index, 0.0)


def completion(video: VideoResult) -> float:
    """Return the share of the required events that are shown, or 0 for an unscored video."""
    if not video.scored:
        return 0.0
    results = required(video.events)
    return sum(result.credit for result in results) / len(results)


def samples(
    videos: Sequence[VideoResult], unscored: Unscored, key: Callable[[Prompt], Hashable] = attrgetter("cluster")
) -> defaultdict[str, list[Sample]]:
    """Return the single scores behind each metric, each paired with `key` of its prompt."""
    by_metric: defaultdict[str, list[Sample]] = defaultdict(list)
    for name, prompt, score in _scores(videos, unscored):
        by_metric[name].append((key(prompt), score))
    return by_metric


def _scores(videos: Sequence[VideoResult], unscored: Unscored) -> Iterator[tuple[str, Prompt, float]]:
    """Yield (metric, prompt, score) for every score of an event, a question, a video or a pair of twins."""
    has_faces = any(event.kind == "expression" for video in videos for event in video.prompt.events)
    for video in videos:
        for name, score in check_scores(video, unscored):
            if has_faces or name != "action":  # without faces, completion says it all
                yield name, video.prompt, score

    visible = [(prompt, result) for prompt, result in judged_faces(videos) if result.observed] if has_faces else []
    by_chance = constant_face([result for _, result in visible], "right_emotion")
    for (prompt, _), score in zip(visible, by_chance, strict=True):
        yield "right_emotion_chance", prompt, score

    counted_videos = counted(videos, unscored)
    timed = is_timed(counted_videos)
    for video in counted_videos:
        for name, score in video_scores(video, timed):
            yield name, video.prompt, score

    for first, second in twin_pairs(videos, unscored):
        for name, score in twin_scores(first, second):
            yield name, first.prompt, score


def is_timed(videos: Sequence[VideoResult]) -> bool:
    """Return whether the judge gives times for each kind of event that it sees. If not, order is unknown and not 0."""
    seen_kinds, timed_kinds = set(), set()
    for video in videos:
        for result in required(video.events):
            if result.credit:
                seen_kinds.add(result.event.kind)
                if result.start is not None:
                    timed_kinds.add(result.event.kind)
    return bool(seen_kinds) and seen_kinds == timed_kinds


def video_scores(video: VideoResult, timed: bool) -> Iterator[tuple[str, float]]:
    """Yield (metric, score) for a video as a whole, including order if `timed`. An unscored video gets 0."""
    yield "completion", completion(video)
    chain = chain_of(video.events) if video.scored else Chain(0, 0, 0)
    yield from chain._asdict().items()
    if timed:
        order = known_order(video.events) if video.scored else 0.0
        if order is not None:
            yield "in_order", order
    if video.scored:
        yield from implied_scores(video)


def check_scores(video: VideoResult, unscored: Unscored) -> Iterator[tuple[str, float]]:
    """Yield (metric, score) for the scores that need only one check, and so stand where another failed."""
    earned = {result.index: result.credit for result in video.events}
    for index, event in enumerate(video.prompt.events):
        if index not in earned and unscored != "zero":
            continue
        if event.absent:
            yield "avoided", 1 - earned.get(index, 1.0)
        else:
            yield event.kind, earned.get(index, 0.0)
    yield from face_scores(video.events)
    if video.prompt.questions:
        yield from ((f"belief_{way}", credit) for (way, _), credit in answer_credit(video).items())
    votes = video.brief_votes
    for name in {name for vote in votes for name in vote.scores}:
        yield name, fmean(vote.scores[name] for vote in votes if name in vote.scores)


def reward(events: Sequence[EventResult]) -> float:
    """Return the mean probability of the required events, times the mean improbability of the forbidden ones.

    It is a product, so that an empty video earns nothing for what it avoids.
    """
    avoided = [1 - result.p for result in events if result.event.absent]
    return fmean(result.p for result in events if not result.event.absent) * fmean(avoided or [1])
