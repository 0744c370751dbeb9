"""Decides which of the people in a video is the character that an event names."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar, get_args

from PIL.Image import Image
from scipy.special import softmax

from t2v_eval.checks.asking import Probabilities, QuestionBatcher, combined_evidence, log_odds
from t2v_eval.core import Look, Prompt
from t2v_eval.english.naming import neutral_name
from t2v_eval.judges.base import YES_NO, Choice
from t2v_eval.video.faces.tracking import Track, colour_distances

Option = TypeVar("Option", bound=str)

_ARTICLES = {"a", "an", "the"}
_ANYONE = {"person", "someone", "face", "character"}
_GENDER_PAIRS = (("woman", "man"), ("girl", "boy"), ("lady", "gentleman"), ("female", "male"), ("she", "he"))
_OTHER_GENDER = dict(_GENDER_PAIRS) | dict(pair[::-1] for pair in _GENDER_PAIRS)
_COLOURS = get_args(Look.model_fields["colour"].annotation)
_OTHER_COLOUR = {colour: "yellow" if colour in ("blue", "purple", "black") else "blue" for colour in _COLOURS}
_SIDE_PHRASE = re.compile(
    r"\s*\b(?:(?:on|to|at) the (left|right)$|(left|right)(?:most|-hand|(?= \w+$)))", re.IGNORECASE
)
_MOST_RIVALS = 20


def characters(prompt: Prompt) -> list[str]:
    """Return a label for each character in the prompt. A label whose words are all in a longer one is dropped."""
    cast = [character.label for character in prompt.story.cast if character.label] if prompt.story else []
    actors = {event.actor for event in (*prompt.events, *prompt.twin_events) if event.actor}
    named = {_content_words(label): label for label in (cast or sorted(actors))}
    return [label for words, label in named.items() if not any(words < other for other in named)]


class ActorMatcher:
    """Finds one character among the tracked people, by their side of the picture and by asking "Who is this?"."""

    def __init__(
        self, actor: str | None, cast: Sequence[str], figures: Mapping[Track, Image], batcher: QuestionBatcher
    ) -> None:
        """Queue the question about each person's figure, if the description can tell people apart."""
        actor = neutral_name(actor) if actor else ""
        cast = [neutral_name(label) for label in cast]
        side = _SIDE_PHRASE.search(actor)
        self._side = (side[1] or side[2]).lower() if side else None
        self._description = _SIDE_PHRASE.sub("", actor)
        rivals = _rival_descriptions(self._description, cast)
        self._has_rivals = bool(rivals)
        self._answers = {}
        if _describes_appearance(self._description) and (rivals or len(figures) > 1):
            candidates = sorted([self._description, *rivals])
            self._answers = {track: _enqueue_who(figure, candidates, batcher) for track, figure in figures.items()}
        self.is_checked = bool(self._answers or self._side)  # whether anything tells this character from others

    def matches(self, tracks: Sequence[Track]) -> dict[Track, float]:
        """Return the tracks that are this character, each with a confidence above 0.5. No two appear together."""
        confidence = {track: self._confidence(track) for track in tracks if self._is_on_named_side(track, tracks)}
        chosen: dict[Track, float] = {}
        for track in sorted(confidence, key=confidence.__getitem__, reverse=True):
            if self._answers and any(track.is_seen_with(other) for other in chosen):
                continue
            if confidence[track] > 0.5:
                chosen[track] = confidence[track]
            elif not self._has_rivals and not chosen:
                chosen[track] = 1.0  # nothing rules them out, and nobody fits better
        return chosen

    def _confidence(self, track: Track) -> float:
        """Return how well the track fits the description against its best rival, or 1 if the judge is not asked."""
        return share_against_best_rival(self._answers[track](), self._description) if self._answers else 1.0

    def _is_on_named_side(self, track: Track, tracks: Sequence[Track]) -> bool:
        """Whether the track is leftmost or rightmost, as the description says. True if it names no side."""
        if self._side is None:
            return True
        accompanied = [
            person for person in tracks if any(person.is_seen_with(other) for other in tracks if other is not person)
        ]
        if accompanied and track not in accompanied:  # alone in its shot, it takes the side of whom it looks like
            gaps = {person: float(colour_distances(track.clearest, person.detections).min()) for person in accompanied}
            track = min(gaps, key=gaps.__getitem__)
            if gaps[track] >= 1:
                return False
        direction = -1 if self._side == "left" else 1
        for other in tracks:
            offset = sum(face.x - other_face.x for face, other_face in track.beside(other))
            if direction * offset < 0:
                return False
        return True


def _enqueue_who(figure: Image, candidates: Sequence[str], batcher: QuestionBatcher) -> Callable[[], Probabilities]:
    """Queue the question which of the described people a figure is, and return the function that answers it."""
    choice = Choice("Who is this?", (*candidates, "someone else"))
    from_list = batcher.enqueue(figure, choice)
    if batcher.profile.face_method != "contrast":
        return from_list
    about_each = [batcher.enqueue(figure, Choice(f"Is this {candidate}?")) for candidate in candidates]

    def answer() -> Probabilities:
        yes_log_odds = log_odds([ask()[YES_NO[0]] for ask in about_each])
        evidence = combined_evidence(from_list(), dict(zip(candidates, yes_log_odds, strict=True)))
        return dict(zip(choice.options, softmax(evidence).tolist(), strict=True))

    return answer


def share_against_best_rival(probabilities: Mapping[Option, float], option: Option) -> float:
    """Return p / (p + the best other option's p), which is above 0.5 only if `option` is the likeliest."""
    best_rival = max(p for other, p in probabilities.items() if other != option)
    return probabilities[option] / (probabilities[option] + best_rival)


def _rival_descriptions(description: str, cast: Sequence[str]) -> list[str]:
    """Return the wrong answers to offer: the other characters, or else this one with another gender or colour."""
    words = _content_words(description)
    others = [
        other for other in dict.fromkeys(_SIDE_PHRASE.sub("", label) for label in cast) if _describes_appearance(other)
    ]
    distinct = [other for other in others if not (_content_words(other) <= words or words <= _content_words(other))]
    return distinct[:_MOST_RIVALS] or _altered_descriptions(description)


def _altered_descriptions(description: str) -> list[str]:
    """Return the description with its gender swapped, and with its colour swapped, where it names them."""
    altered = []
    for swaps in (_OTHER_GENDER, _OTHER_COLOUR):
        if word := re.search(rf"\b({'|'.join(swaps)})\b", description, re.IGNORECASE):
            altered.append(description[: word.start()] + swaps[word[0].lower()] + description[word.end() :])
    return altered


def _describes_appearance(description: str) -> bool:
    """Whether a description tells people apart on camera. A bare name does not, nor do words that fit anyone."""
    is_name = (
        description.istitle()
        and description.split()[0].lower() not in _ARTICLES
        and not _altered_descriptions(description)
    )
    return not is_name and bool(_content_words(description) - _ANYONE)


def _content_words(label: str) -> frozenset[str]:
    """Return the label's words in lower case, without articles."""
    return frozenset(re.findall(r"\w+", label.casefold())) - _ARTICLES
