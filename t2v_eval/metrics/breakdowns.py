"""Completion within parts of a run: by source and tag over videos, by kind, emotion, position and actor over events."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from t2v_eval.core import EMOTIONS, Estimate, Event, Prompt, Unscored, VideoResult
from t2v_eval.metrics.intervals import Samples, estimate
from t2v_eval.metrics.summary import completion, counted, credits

TRAITS = ("skin", "age", "gender")
_PERSON = r"(?:wo)?man|lady|gentleman|person|girl|boy|child"
_WORDS = {
    "skin": {
        name: rf"(?:{words})[- ](?:skin|skinned|complexion)"
        for name, words in {"light": "light|fair|pale", "olive": "olive", "brown": "brown", "dark": "dark"}.items()
    },
    "age": {
        "child": "child|kid|toddler|girl|boy",
        "young": r"young (?:[\w-]+ )?(?:(?:wo)?man|lady|person|adult)",
        "middle-aged": "middle[- ]aged",
        "elderly": rf"elderly|(?<![-\w])(?<!years )(?<!year )old (?:[\w-]+ )?(?:{_PERSON})|grand(?:mother|father)",
    },
    "gender": {"woman": "woman|lady|girl|(?:grand)?mother", "man": "man|gentleman|boy|(?:grand)?father"},
}


def traits(prompt: Prompt, event: Event) -> dict[str, str]:
    """From the story's cast, or else from the words of the event's `actor`. A trait that is not given is left out."""
    for character in prompt.story.cast if prompt.story else ():
        if character.label == event.actor and character.look:
            return {name: getattr(character.look, name) for name in TRAITS}
    return _described(event.actor or "")


@lru_cache(maxsize=1024)
def _described(actor: str) -> dict[str, str]:
    if re.search(r"\w['\N{RIGHT SINGLE QUOTATION MARK}]s ", actor):  # "the man's dog" is no man
        return {}
    found = {
        name: [value for value, words in values.items() if re.search(rf"\b(?:{words})\b", actor, re.IGNORECASE)]
        for name, values in _WORDS.items()
    }
    return {name: values[0] for name, values in found.items() if len(values) == 1}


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
