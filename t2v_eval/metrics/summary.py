"""A run's scores, each with its interval."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter
from statistics import fmean

from t2v_eval.core import Estimate, Event, EventResult, Prompt, Unscored, VideoResult
from t2v_eval.metrics.beliefs import answer_credit, implied_scores, twin_pairs, twin_scores
from t2v_eval.metrics.catalog import in_report_order
from t2v_eval.metrics.expressions import constant_face, face_scores, judged_faces
from t2v_eval.metrics.intervals import Sample, Samples, estimate
from t2v_eval.metrics.sequence import Chain, chain_of, known_order, required


def summarise(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, Estimate]:
    """Completion, and every other metric that applies to these videos and to what their judge was asked."""
    found: defaultdict[str, Samples] = defaultdict(Samples)
    for name, prompt, score in _scores(videos, unscored):
        found[name].add(prompt.cluster, score)
    return {name: estimate(found[name]) for name in in_report_order({"completion", *found})}


def counted(videos: Sequence[VideoResult], unscored: Unscored) -> list[VideoResult]:
    return [video for video in videos if video.scored or unscored == "zero"]


def credits(video: VideoResult, unscored: Unscored) -> Iterator[tuple[int, Event, float]]:
    """Each event that must happen, with its index and credit. One with no verdict is left out, or counts as 0."""
    earned = {one.index: one.credit for one in video.events}
    events = ((index, event) for index, event in enumerate(video.prompt.events) if not event.absent)
    return ((index, event, earned.get(index, 0.0)) for index, event in events if index in earned or unscored == "zero")


def completion(video: VideoResult) -> float:
    """The share of the events that must happen which are shown."""
    wanted = required(video.events)
    return sum([event.credit for event in wanted]) / len(wanted) if video.scored else 0.0


def samples(
    videos: Sequence[VideoResult], unscored: Unscored, key: Callable[[Prompt], Hashable] = attrgetter("cluster")
) -> defaultdict[str, list[Sample]]:
    """The single scores behind each metric, each with its prompt's key."""
    found: defaultdict[str, list[Sample]] = defaultdict(list)
    for name, prompt, score in _scores(videos, unscored):
        found[name].append((key(prompt), score))
    return found


def _scores(videos: Sequence[VideoResult], unscored: Unscored) -> Iterator[tuple[str, Prompt, float]]:
    kinds = {(event.kind, event.absent) for video in videos for event in video.prompt.events}
    has_faces, only_actions = any(kind == "expression" for kind, _ in kinds), kinds == {("action", False)}
    for video in videos:
        if only_actions and not (video.prompt.questions or [vote for vote in video.brief_votes if vote.scores]):
            continue
        for name, score in check_scores(video, unscored):
            if has_faces or name != "action":  # without faces, completion says it all
                yield name, video.prompt, score
    visible = [(prompt, one) for prompt, one in judged_faces(videos) if one.observed] if has_faces else []
    for (prompt, _), score in zip(visible, constant_face([one for _, one in visible], "right_emotion"), strict=True):
        yield "right_emotion_chance", prompt, score
    timed = is_timed(own := counted(videos, unscored))
    for video in own:
        for name, score in video_scores(video, timed):
            yield name, video.prompt, score
    for first, second in twin_pairs(videos, unscored):
        for name, score in twin_scores(first, second):
            yield name, first.prompt, score


def is_timed(videos: Sequence[VideoResult]) -> bool:
    """Whether the judge places in time each kind of event that it sees. Without that, order is unknown and not 0."""
    shown = (one for video in videos for one in video.events if one.credit and not one.event.absent)
    seen = {(one.event.kind, one.start is not None) for one in shown}
    return bool(seen) and all((kind, True) in seen for kind, _ in seen)


def video_scores(video: VideoResult, timed: bool) -> Iterator[tuple[str, float]]:
    """The scores of a video as a whole. An unscored one gets 0."""
    yield "completion", completion(video)
    yield from zip(Chain._fields, chain_of(video.events) if video.scored else Chain(0, 0, 0), strict=True)
    if timed and (order := known_order(video.events) if video.scored else 0.0) is not None:
        yield "in_order", order
    if video.scored:
        yield from implied_scores(video)


def check_scores(video: VideoResult, unscored: Unscored) -> Iterator[tuple[str, float]]:
    """The scores that rest on one check each, and so stand where another check failed."""
    earned = {one.index: one.credit for one in video.events}
    for index, event in enumerate(video.prompt.events):
        if index in earned or unscored == "zero":
            yield ("avoided", 1 - earned.get(index, 1.0)) if event.absent else (event.kind, earned.get(index, 0.0))
    yield from face_scores(video.events)
    if video.prompt.questions:
        yield from ((f"belief_{way}", credit) for (way, _), credit in answer_credit(video).items())
    votes = video.brief_votes
    for name in {name for vote in votes for name in vote.scores}:
        yield name, fmean(vote.scores[name] for vote in votes if name in vote.scores)


def reward(events: Sequence[EventResult]) -> float:
    """The mean probability of the events that must happen, times the mean improbability of those that must not.

    A product, so that an empty video earns nothing for what it avoids.
    """
    avoided = [1 - one.p for one in events if one.event.absent]
    return fmean(one.p for one in events if not one.event.absent) * fmean(avoided or [1])
