"""Completion within parts of a run: by source and tag over videos, by kind, emotion, position and actor over events."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from t2v_eval.core import EMOTIONS, Estimate, Event, Prompt, Unscored, VideoResult
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.metrics.summary import completion, counted, credits

Breakdowns = dict[str, dict[str, Estimate]]  # by aspect, such as "tag", and then by its value

TRAITS = ("skin", "age", "gender")
ASPECTS = ("source", "tag", "kind", "emotion", "position", *TRAITS)
_PERSON = r"(?:wo)?man|lady|gentleman|person|girl|boy|child"
_TRAIT_PATTERNS = {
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
    """Return the skin, age and gender of an event's actor, from the story's cast or else from the actor's description.

    A trait that is not given is left out.
    """
    cast = prompt.story.cast if prompt.story else ()
    for character in cast:
        if character.label == event.actor and character.look:
            return {name: getattr(character.look, name) for name in TRAITS}
    return _traits_in_description(event.actor or "")


@lru_cache(maxsize=1024)
def _traits_in_description(actor: str) -> dict[str, str]:
    """Return the traits that a description such as "the old man" gives without ambiguity."""
    if re.search(r"\w['\N{RIGHT SINGLE QUOTATION MARK}]s ", actor):  # "the man's dog" is no man
        return {}
    described = {}
    for trait, patterns in _TRAIT_PATTERNS.items():
        matches = [value for value, words in patterns.items() if re.search(rf"\b(?:{words})\b", actor, re.IGNORECASE)]
        if len(matches) == 1:
            described[trait] = matches[0]
    return described


def breakdowns(videos: Sequence[VideoResult], unscored: Unscored) -> Breakdowns:
    """Estimate completion for each value of each aspect. Positions count from 1; a video counts under each tag."""
    samples: dict[str, dict[str, list[Sample]]] = {aspect: defaultdict(list) for aspect in ASPECTS}
    for video in videos:
        cluster = video.prompt.cluster
        for aspect, part, score in _parts(video, unscored):
            samples[aspect][part].append((cluster, score))
    return {
        aspect: {part: estimate(parts[part]) for part in ordered(aspect, list(parts))}
        for aspect, parts in samples.items()
        if parts
    }


def ordered(aspect: str, parts: Sequence[str]) -> list[str]:
    """Sort an aspect's values for display."""
    if aspect == "emotion":
        return [emotion for emotion in EMOTIONS if emotion in parts]
    return sorted(set(parts), key=int if aspect == "position" else str)


def _parts(video: VideoResult, unscored: Unscored) -> Iterator[tuple[str, str, float]]:
    """Yield (aspect, value, score) for each group that the video or one of its events belongs to."""
    prompt, score = video.prompt, completion(video)
    if counted([video], unscored):
        if prompt.source:
            yield "source", prompt.source.name, score
        for tag in dict.fromkeys(prompt.tags):
            yield "tag", tag, score
    for index, event, credit in credits(video, unscored):
        yield "kind", event.kind, credit
        yield "position", str(index + 1), credit
        for trait, value in traits(prompt, event).items():
            yield trait, f"{event.kind}s: {value}", credit
        if event.emotion:
            yield "emotion", event.emotion, credit
