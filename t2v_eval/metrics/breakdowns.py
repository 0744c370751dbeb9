"""Completion within parts of a run: by source and tag over videos, by kind, emotion, position and actor over events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from t2v_eval.core import EMOTIONS, Estimate, Unscored, VideoResult
from t2v_eval.metrics.intervals import Samples, estimate
from t2v_eval.metrics.looks import TRAITS, traits
from t2v_eval.metrics.summary import completion, counted, credits

ASPECTS = ("source", "tag", "kind", "emotion", "position", *TRAITS)
Breakdowns = dict[str, dict[str, Estimate]]


def breakdowns(videos: Sequence[VideoResult], unscored: Unscored) -> Breakdowns:
    """By aspect and then by part. Positions count from 1, and a video counts under each of its tags."""
    found: dict[str, dict[str, Samples]] = {aspect: defaultdict(Samples) for aspect in ASPECTS}
    for video in videos:
        cluster = video.prompt.cluster
        for aspect, part, score in _parts(video, unscored):
            found[aspect][part].add(cluster, score)
    return {
        aspect: {part: estimate(parts[part]) for part in ordered(aspect, list(parts))}
        for aspect, parts in found.items()
        if parts
    }


def ordered(aspect: str, parts: Sequence[str]) -> list[str]:
    if aspect == "emotion":
        return [emotion for emotion in EMOTIONS if emotion in parts]
    return sorted(set(parts), key=int if aspect == "position" else str)


def _parts(video: VideoResult, unscored: Unscored) -> Iterator[tuple[str, str, float]]:
    prompt, score = video.prompt, completion(video)
    if counted([video], unscored):
        yield from [("source", prompt.source.name, score)] if prompt.source else ()
        yield from (("tag", tag, score) for tag in dict.fromkeys(prompt.tags))
    for index, event, credit in credits(video, unscored):
        yield "kind", event.kind, credit
        yield "position", str(index + 1), credit
        yield from ((name, f"{event.kind}s: {value}", credit) for name, value in traits(prompt, event).items())
        if event.emotion:
            yield "emotion", event.emotion, credit
