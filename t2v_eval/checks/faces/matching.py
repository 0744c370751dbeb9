"""Which of the people in a video is the character that an event names."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar, get_args

from PIL.Image import Image

from t2v_eval.checks.asking import QuestionBatcher
from t2v_eval.core import Look, Prompt
from t2v_eval.english.naming import neutral_name
from t2v_eval.judges.base import Choice
from t2v_eval.video.faces.tracking import Track, colour_gaps

Option = TypeVar("Option", bound=str)

_ARTICLES = {"a", "an", "the"}
_ANYONE = {"person", "someone", "face", "character"}
_PAIRS = (("woman", "man"), ("girl", "boy"), ("lady", "gentleman"), ("female", "male"), ("she", "he"))
_OTHER_GENDER = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_COLOURS = get_args(Look.model_fields["colour"].annotation)
_OTHER_COLOUR = {colour: "yellow" if colour in ("blue", "purple", "black") else "blue" for colour in _COLOURS}
_SIDE = re.compile(r"\s*\b(?:(?:on|to|at) the (left|right)$|(left|right)(?:most|-hand|(?= \w+$)))", re.IGNORECASE)
_MOST_RIVALS = 20


def characters(prompt: Prompt) -> list[str]:
    """Everyone whom the prompt tells apart, each under their fullest description."""
    cast = [character.label for character in prompt.story.cast if character.label] if prompt.story else []
    actors = {event.actor for event in (*prompt.events, *prompt.twin_events) if event.actor}
    named = {_words(label): label for label in (cast or sorted(actors))}
    return [label for words, label in named.items() if not any(words < other for other in named)]


class ActorMatcher:
    """One character, and how well each person's figure fits their description rather than a rival one."""

    def __init__(
        self, actor: str | None, cast: Sequence[str], figures: Mapping[Track, Image], batcher: QuestionBatcher
    ) -> None:
        actor, cast = actor and neutral_name(actor), [neutral_name(label) for label in cast]
        side = _SIDE.search(actor or "")
        self._side = (side[1] or side[2]).lower() if side else None
        self._look = _SIDE.sub("", actor or "")
        rivals = _rivals(self._look, cast)
        self._must_fit = bool(rivals)
        self._fits = {}
        if _is_visible(self._look) and (rivals or len(figures) > 1):
            choice = Choice("Who is this?", (*sorted([self._look, *rivals]), "someone else"))
            self._fits = {track: batcher.later(figure, choice) for track, figure in figures.items()}
        self.asks = bool(self._fits)
        self.is_checked = bool(self._fits or self._side)

    def matches(self, tracks: Sequence[Track]) -> dict[Track, float]:
        """The people who are this character, each with a confidence above a half. A frame holds at most one."""
        confidence = {track: self._confidence(track) for track in tracks if self._on_side(track, tracks)}
        chosen: dict[Track, float] = {}
        for track in sorted(confidence, key=confidence.__getitem__, reverse=True):
            if self._fits and any(track.beside(other) for other in chosen):
                continue
            if confidence[track] > 0.5:
                chosen[track] = confidence[track]
            elif not self._must_fit and not chosen:
                chosen[track] = 1.0  # nothing rules them out, and nobody fits better
        return chosen

    def _confidence(self, track: Track) -> float:
        return lead(self._fits[track](), self._look) if self._fits else 1.0

    def _on_side(self, track: Track, tracks: Sequence[Track]) -> bool:
        if self._side is None:
            return True
        placed = [one for one in tracks if any(one.beside(other) for other in tracks if other is not one)]
        if placed and track not in placed:  # alone in its shot, it takes the side of the person whom it looks like
            gaps = {one: float(colour_gaps(track.clearest, one.detections).min()) for one in placed}
            track = min(gaps, key=gaps.__getitem__)
            if gaps[track] >= 1:
                return False
        sign = -1 if self._side == "left" else 1
        return all(sum(sign * (own.x - its.x) for own, its in track.beside(other)) >= 0 for other in tracks)


def lead(odds: Mapping[Option, float], option: Option) -> float:
    """An option's share against the best other one: above a half only if it is the likeliest."""
    return odds[option] / (odds[option] + max(p for other, p in odds.items() if other != option))


def _rivals(look: str, cast: Sequence[str]) -> list[str]:
    """The other characters or, if there are none, the same look with another gender or colour."""
    own = _words(look)
    others = [other for other in dict.fromkeys(_SIDE.sub("", label) for label in cast) if _is_visible(other)]
    distinct = [other for other in others if not (_words(other) <= own or own <= _words(other))]
    return distinct[:_MOST_RIVALS] or _foils(look)


def _foils(look: str) -> list[str]:
    foils = []
    for swaps in (_OTHER_GENDER, _OTHER_COLOUR):
        if word := re.search(rf"\b({'|'.join(swaps)})\b", look, re.IGNORECASE):
            foils.append(look[: word.start()] + swaps[word[0].lower()] + look[word.end() :])
    return foils


def _is_visible(look: str) -> bool:
    """Whether a description tells people apart on camera. A bare name does not, nor do words that fit anyone."""
    is_name = look.istitle() and look.split()[0].lower() not in _ARTICLES and not _foils(look)
    return not is_name and bool(_words(look) - _ANYONE)


def _words(label: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", label.casefold())) - _ARTICLES
