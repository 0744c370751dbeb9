"""Helpers for asking a judge multiple-choice questions: cancelling option-order bias, batching, and blind lists."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from t2v_eval.core import Event, Finding, Prompt, Usage, digest
from t2v_eval.judges.base import TOKENS_PER_ANSWER, YES_NO, Choice, Judge, Transcript
from t2v_eval.video.frame import Frame

Probabilities = dict[str, float]  # the probability of each option

TINY = 1e-9  # added before a logarithm, since a judge may give an option no chance at all
_PICTURE_SIDE_RANGE = (224, 448)  # sent to a hosted judge: the least and the most
_CAPTION_HEIGHT = 28
_LIST_WEIGHT = 0.5  # see docs/beliefs.md


def ask(
    judge: Judge, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
) -> list[Probabilities]:
    """Ask the questions about the frames, and return each option's probability for each question.

    The options are shuffled, or asked in both orders and averaged, as the judge's profile says.
    """
    orders_by_choice = [_option_orders(judge, choice) for choice in choices]
    # An answer is read and not sampled, so later votes ask as the first did, and a paid reply is used again.
    vote, transcript.vote = transcript.vote, 0
    try:
        replies = iter(judge.choose(frames, list(chain.from_iterable(orders_by_choice)), transcript))
    finally:
        transcript.vote = vote
    answers = []
    for choice, orders in zip(choices, orders_by_choice, strict=True):
        by_order = [dict(zip(order.options, next(replies), strict=True)) for order in orders]
        answers.append({option: sum(reply[option] for reply in by_order) / len(orders) for option in choice.options})
    return answers


def likely_usage(judge: Judge, sizes: Sequence[tuple[int, int]], choices: Sequence[Choice]) -> Usage:
    """Estimate the tokens and cost of asking these questions about pictures of these sizes in one request."""
    text = "\n\n".join("\n".join(("Question:", choice.text, *choice.options)) for choice in choices)
    return judge.estimate_choices(sizes, text, TOKENS_PER_ANSWER * len(choices))


def log_odds(chances: Sequence[float]) -> NDArray[np.float64]:
    """Convert probabilities to log odds, which stay finite at 0 and 1."""
    p = np.array(chances)
    return np.asarray(np.log((p + TINY) / (1 - p + TINY)))


def not_empty(description: str) -> str:
    """Parse a written description: strip it, and raise `ValueError` if nothing is left."""
    if not description.strip():
        raise ValueError("the description is empty")
    return description.strip()


def combined_evidence(choice: Probabilities, yes_log_odds: Mapping[str, float]) -> NDArray[np.float64]:
    """Return a score in log space for each option, from a multiple-choice answer and a yes/no question on each option.

    A small judge picks from a list by an option's place and length, so the list counts for less. An option without a
    question of its own, such as "someone else", is a no to all the others.
    """
    return np.array([_LIST_WEIGHT * np.log(p + TINY) + yes_log_odds.get(option, 0.0) for option, p in choice.items()])


def _option_orders(judge: Judge, choice: Choice) -> list[Choice]:
    """Return the versions of the question to ask: as it is for yes/no, else in both orders or shuffled by a hash."""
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
        self.profile = judge.profile
        self._pictures: dict[int, Image.Image] = {}
        self._answers: dict[tuple[int, Choice], Probabilities | None] = {}

    def enqueue(self, picture: Image.Image, choice: Choice) -> Callable[[], Probabilities]:
        """Queue a question about a picture. Return a function that gives the answer, asking the judge if needed."""
        self._pictures[id(picture)] = picture
        key = (id(picture), choice)
        self._answers.setdefault(key, None)

        def answer() -> Probabilities:
            while (probabilities := self._answers[key]) is None:
                self._ask_next_batch(id(picture))
            return probabilities

        return answer

    def likely_usage(self) -> Usage:
        """Estimate the tokens and cost of all queued questions."""
        pending = self._pending()
        if not pending:
            return Usage()
        frames, choices = self._combined_request(pending)
        return likely_usage(self._judge, [frame.image.size for frame in frames], choices)

    def _ask_next_batch(self, needed_picture_id: int) -> None:
        """Send one request and store its answers.

        It holds the first queued pictures, or only the needed one if the judge takes one picture at a time.
        """
        pending, max_pictures = self._pending(), self.profile.pictures_per_request
        if max_pictures > 1:
            picture_ids = list(dict.fromkeys(picture_id for picture_id, _ in pending))[:max_pictures]
            keys = [(picture_id, choice) for picture_id, choice in pending if picture_id in picture_ids]
            frames, choices = self._combined_request(keys)
        else:
            keys = [(picture_id, choice) for picture_id, choice in pending if picture_id == needed_picture_id]
            frames, choices = [Frame(self._pictures[needed_picture_id])], [choice for _, choice in keys]
        self._answers.update(zip(keys, ask(self._judge, frames, choices, self._transcript), strict=True))

    def _pending(self) -> list[tuple[int, Choice]]:
        """Return the picture id and the question of everything that is not answered yet."""
        return [key for key, answer in self._answers.items() if answer is None]

    def _combined_request(self, keys: list[tuple[int, Choice]]) -> tuple[list[Frame], list[Choice]]:
        """Return numbered pictures, and the questions reworded so that each names its picture's number."""
        picture_ids = dict.fromkeys(picture_id for picture_id, _ in keys)
        numbers = {picture_id: number for number, picture_id in enumerate(picture_ids, 1)}
        frames = [numbered(self._pictures[picture_id], number) for picture_id, number in numbers.items()]
        choices = [
            replace(choice, text=f"Picture {numbers[picture_id]} only. {choice.text}") for picture_id, choice in keys
        ]
        return frames, choices


def numbered(picture: Image.Image, number: int) -> Frame:
    """Return the picture, resized, under the caption "Picture N", since a model loses count in a long row."""
    side = max(picture.size)
    scale = min(max(side, _PICTURE_SIDE_RANGE[0]), _PICTURE_SIDE_RANGE[1]) / side
    size = (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))
    card = Image.new("RGB", (max(size[0], 4 * _CAPTION_HEIGHT), size[1] + _CAPTION_HEIGHT), "white")
    card.paste(picture.resize(size, Image.Resampling.LANCZOS), (0, _CAPTION_HEIGHT))
    ImageDraw.Draw(card).text((4, 2), f"Picture {number}", "black", ImageFont.load_default(_CAPTION_HEIGHT - 8))
    return Frame(card)


class BlindList(NamedTuple):
    """The events that a judge is asked about, with nothing that shows which of them are wanted."""

    events: list[Event]
    indices: list[int | None]  # of each among the story's own events; None for one that only its twin has

    def by_story_index(self, findings: Mapping[int, Finding]) -> dict[int, Finding]:
        """Re-key findings from their position in this list to the story's event index, and drop the twin's."""
        return {index: findings[position] for position, index in enumerate(self.indices) if index is not None}


def blind_list(prompt: Prompt) -> BlindList:
    """List the story's events and its twin's, without expressions, which have a check of their own.

    A list that mixes wanted and unwanted events is ordered by a hash of their wording, so both twins get the same.
    Any other keeps the story's order, from which a judge can tell who "she" is.
    """
    entries: list[tuple[Event, int | None]] = [(event, index) for index, event in enumerate(prompt.events)]
    entries += [(event, None) for event in prompt.twin_events]
    entries = [(event, index) for event, index in entries if not event.is_face]
    if prompt.twin or any(event.absent for event in prompt.events):
        entries.sort(key=lambda entry: digest(entry[0].wording))
    return BlindList([event for event, _ in entries], [index for _, index in entries])
