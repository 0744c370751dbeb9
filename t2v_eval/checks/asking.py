"""Putting closed questions to a judge so that the order of the options decides nothing, and requests are few."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from t2v_eval.core import Event, Finding, Prompt, Usage, digest
from t2v_eval.judges.base import TOKENS_PER_ANSWER, YES_NO, Choice, Judge, Transcript
from t2v_eval.video.frame import Frame

Probabilities = dict[str, float]  # the probability of each option

TINY = 1e-9  # added before a logarithm, since a judge may give an option no chance at all
_PICTURE_SIDES = (224, 448)  # sent to a hosted judge: the least and the most
_CAPTION_HEIGHT = 28


def ask(
    judge: Judge, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
) -> list[Probabilities]:
    """Each option's probability, asked forwards and backwards or shuffled, as the judge's profile says."""
    orders = [_orders(judge, choice) for choice in choices]
    # An answer is read and not sampled, so later votes ask as the first did, and a paid reply is used again.
    vote, transcript.vote = transcript.vote, 0
    try:
        replies = iter(judge.choose(frames, [order for each in orders for order in each], transcript))
    finally:
        transcript.vote = vote
    answers = []
    for choice, each in zip(choices, orders, strict=True):
        given = [dict(zip(order.options, next(replies), strict=True)) for order in each]
        answers.append({option: sum(odds[option] for odds in given) / len(given) for option in choice.options})
    return answers


def likely_usage(judge: Judge, sizes: Sequence[tuple[int, int]], choices: Sequence[Choice]) -> Usage:
    text = "\n\n".join("\n".join(("Question:", choice.text, *choice.options)) for choice in choices)
    return judge.estimate_choices(sizes, text, TOKENS_PER_ANSWER * len(choices))


def log_odds(chances: Sequence[float]) -> NDArray[np.float64]:
    p = np.array(chances)
    return np.asarray(np.log((p + TINY) / (1 - p + TINY)))


def not_empty(description: str) -> str:
    if not description.strip():
        raise ValueError("the description is empty")
    return description.strip()


def _orders(judge: Judge, choice: Choice) -> list[Choice]:
    if choice.options == YES_NO:
        return [choice]
    if judge.profile.option_order == "both":
        return [choice, replace(choice, options=choice.options[::-1])]
    return [replace(choice, options=tuple(sorted(choice.options, key=lambda option: digest(choice.text, option))))]


class QuestionBatcher:
    """Queues questions about single pictures, and asks them when an answer is first needed.

    A request holds as many pictures as the judge's profile allows. Where that is one, an unneeded picture is free.
    """

    def __init__(self, judge: Judge, transcript: Transcript) -> None:
        self._judge, self._transcript = judge, transcript
        self._pictures: dict[int, Image.Image] = {}
        self._answers: dict[tuple[int, Choice], Probabilities | None] = {}

    def later(self, picture: Image.Image, choice: Choice) -> Callable[[], Probabilities]:
        self._pictures[id(picture)] = picture
        key = (id(picture), choice)
        self._answers.setdefault(key, None)

        def answer() -> Probabilities:
            while (odds := self._answers[key]) is None:
                self._ask(id(picture))
            return odds

        return answer

    def likely_usage(self) -> Usage:
        if not (waiting := self._waiting()):
            return Usage()
        frames, choices = self._together(waiting)
        return likely_usage(self._judge, [frame.image.size for frame in frames], choices)

    def _ask(self, needed: int) -> None:
        if (most := self._judge.profile.pictures_per_request) > 1:
            pictures = list(dict.fromkeys(picture for picture, _ in self._waiting()))[:most]
            keys = [key for key in self._waiting() if key[0] in pictures]
            frames, choices = self._together(keys)
        else:
            keys = [key for key in self._waiting() if key[0] == needed]
            frames, choices = [Frame(self._pictures[needed])], [choice for _, choice in keys]
        self._answers.update(zip(keys, ask(self._judge, frames, choices, self._transcript), strict=True))

    def _waiting(self) -> list[tuple[int, Choice]]:
        return [key for key, odds in self._answers.items() if odds is None]

    def _together(self, keys: list[tuple[int, Choice]]) -> tuple[list[Frame], list[Choice]]:
        numbers = {picture: number for number, picture in enumerate(dict.fromkeys(key[0] for key in keys), 1)}
        frames = [numbered(self._pictures[picture], number) for picture, number in numbers.items()]
        choices = [replace(choice, text=f"Picture {numbers[picture]} only. {choice.text}") for picture, choice in keys]
        return frames, choices


def numbered(picture: Image.Image, number: int) -> Frame:
    """The picture under its number, since a model loses count in a long row of them."""
    side = max(picture.size)
    scale = min(max(side, _PICTURE_SIDES[0]), _PICTURE_SIDES[1]) / side
    size = (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))
    card = Image.new("RGB", (max(size[0], 4 * _CAPTION_HEIGHT), size[1] + _CAPTION_HEIGHT), "white")
    card.paste(picture.resize(size, Image.Resampling.LANCZOS), (0, _CAPTION_HEIGHT))
    ImageDraw.Draw(card).text((4, 2), f"Picture {number}", "black", ImageFont.load_default(_CAPTION_HEIGHT - 8))
    return Frame(card)


class BlindList(NamedTuple):
    events: list[Event]
    indices: list[int | None]  # of each among the story's own events; None for one that only its twin has

    def own(self, findings: Mapping[int, Finding]) -> dict[int, Finding]:
        """From findings by their place in this list to findings by the story's own indices."""
        return {index: findings[place] for place, index in enumerate(self.indices) if index is not None}


def blind_list(prompt: Prompt) -> BlindList:
    """The story's events and its twin's, without expressions, which have a check of their own.

    A list that mixes wanted and unwanted events is ordered by a hash of their wording, so both twins get the same.
    Any other keeps the story's order, from which a judge can tell who "she" is.
    """
    entries: list[tuple[Event, int | None]] = [(event, index) for index, event in enumerate(prompt.events)]
    entries += [(event, None) for event in prompt.twin_events]
    entries = [(event, index) for event, index in entries if not event.is_face]
    if prompt.twin or any(event.absent for event in prompt.events):
        entries.sort(key=lambda entry: digest(entry[0].wording))
    return BlindList([event for event, _ in entries], [index for _, index in entries])
