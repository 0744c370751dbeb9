"""Checks a language model's rewording against the event list. It goes by words, and errs towards the rule-made text."""

import re
from collections.abc import Sequence
from typing import get_args

from t2v_eval.core import EMOTIONS, Look, Prompt, Story
from t2v_eval.world.filmable import unfilmable

# Words of one row may replace each other.
_SYNONYMS = {
    "woman": r"woman|girl|she|her|herself",
    "man": r"man|boy|he|him|his|himself",
    "enters": r"enters?|arrives?|returns?|(?:comes?|walks?|steps?|strolls?) (?:back )?(?:in|into|onto)|comes? back",
    "leaves": r"leaves?|exits?|departs?|(?:walks?|steps?|heads?|slips?|strolls?|goes) (?:out|off|away)",
    "takes": r"takes|lifts|removes|picks up|pulls",
    "puts": r"puts|places|sets|tucks|slips|slides",
    "gives": r"gives|hands|passes",
    "looks in": r"opens|checks|searches|(?:looks|peers) (?:in|into|inside)",
    "finds": r"finds|spots|discovers",
    "empty": r"empty|nothing",
    "talks": r"talks|speaks|says something|chats|addresses",
    "watches": r"watches|watching|looks on",
    "not": r"not|never|no|without|almost|nearly|tries|pretends|\w+n't",
    "before": r"before|after|earlier|instead",  # these change the order or the fact of events
}
_LOOKS = [word for field in Look.model_fields.values() for word in get_args(field.annotation)]
_FILLER = re.compile(
    r"then|soon|later|moment|with|while|once|into|from|that|them|there|stands?|beside|near|across|alone|lies?|again"
    r"|looks|keeps|turns|clearly|face|gone|out|off|for|its"
)
LONGEST = 2.0  # times the rule-made sentence


def says_the_same(original: str, rewrite: str, prompt: Prompt) -> bool:
    """Whether the rewrite has the same people, acts, things and feelings in order, and loses no word of an event."""
    if unfilmable(rewrite) or "\n" in rewrite or len(rewrite) > LONGEST * len(original) + 20:
        return False
    anchors = _anchors(prompt.story)
    events = " ".join(event.text for event in prompt.events if event.kind == "action" and not event.absent)
    needed = stems(anchors.sub(" ", original)) & stems(events)
    return _sequence(original, anchors) == _sequence(rewrite, anchors) and needed <= stems(rewrite)


def stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d]{3,}", text.lower())
    return {word.removesuffix("s")[:5] for word in words if word not in ("the", "and") and not _FILLER.fullmatch(word)}


def _anchors(story: Story | None) -> re.Pattern[str]:
    nouns: set[str | None] = set()
    if story:
        places = [*story.props.values(), *(beat.place for beat in story.beats)]
        nouns = {*story.props, *(beat.thing for beat in story.beats), *(place.name for place in places if place)}
    literal = [re.escape(noun) for noun in sorted(filter(None, nouns), key=lambda noun: (-len(noun), noun))]
    literal += [word for word in (*_LOOKS, "fair", "under", "behind") if word not in ("woman", "man")]
    groups: Sequence[str] = [*literal, *_SYNONYMS.values(), *(one.signs for one in EMOTIONS.values())]
    return re.compile(
        r"\b(?:" + "|".join(f"(?P<g{index}>{group})" for index, group in enumerate(groups)) + r")\b", re.I
    )


def _sequence(text: str, anchors: re.Pattern[str]) -> list[str | None]:
    return list(dict.fromkeys(found.lastgroup for found in anchors.finditer(text)))
