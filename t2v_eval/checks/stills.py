"""How strongly each frame, taken alone, shows each event."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from t2v_eval.checks.asking import TINY, Probabilities, QuestionBatcher
from t2v_eval.checks.priors import on_a_blank
from t2v_eval.core import Usage
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.staging.lexicon import without_link
from t2v_eval.video.frame import Frame

Evidence = NDArray[np.float64]  # log odds, a row per frame and a column per event

_QUESTION, _NOTHING = "What is happening?", "none of these"
_MOST_OPTIONS = 6  # a small judge loses its way in a longer list


class Stills:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def against_a_blank(self, answers: Sequence[Sequence[tuple[float, ...]]], events: Sequence[str]) -> Evidence:
        """Each event's log odds in each frame, less those on a blank picture, from the answers to `option_lists`."""
        choices = option_lists(events)
        return _evidence(answers, choices, events) - _evidence([on_a_blank(self._judge, choices)], choices, events)

    def chosen(self, frames: Sequence[Frame], events: Sequence[str], transcript: Transcript) -> Evidence:
        """Each event's log odds in each frame, with the options' order evened out."""
        batcher, choices = QuestionBatcher(self._judge, transcript), option_lists(events)
        waiting = _about_each(frames, choices, batcher)
        return _evidence([[tuple(answer().values()) for answer in row] for row in waiting], choices, events)

    def as_captions(self, frames: Sequence[Frame], events: Sequence[str], transcript: Transcript) -> Evidence:
        captions = [Choice(_phrase(event)) for event in events]
        logs = np.log(np.array([self._judge.choose([frame], captions, transcript) for frame in frames]) + TINY)
        return np.asarray(logs[..., 0] - logs[..., 1])

    def likely_usage(self, frames: Sequence[Frame], events: Sequence[str]) -> Usage:
        batcher = QuestionBatcher(self._judge, Transcript())
        _about_each(frames, option_lists(events), batcher)
        return batcher.likely_usage()


def _about_each(
    frames: Sequence[Frame], choices: Sequence[Choice], batcher: QuestionBatcher
) -> list[list[Callable[[], Probabilities]]]:
    return [[batcher.later(frame.image, choice) for choice in choices] for frame in frames]


def _phrase(event: str) -> str:
    """An event as an option: a word such as "then" means nothing in one frame."""
    text = without_link(event)
    return text[:1].lower() + text[1:]


def option_lists(events: Sequence[str]) -> tuple[Choice, ...]:
    """The events as lists of options, last first, so that a liking for early ones does not pass for their order."""
    phrases = [phrase for phrase in dict.fromkeys(map(_phrase, events)) if phrase != _NOTHING]
    lists = -(-len(phrases) // _MOST_OPTIONS)
    return tuple(Choice(_QUESTION, (_NOTHING, *phrases[start::lists][::-1])) for start in range(lists))


def _evidence(
    answers: Sequence[Sequence[tuple[float, ...]]], choices: Sequence[Choice], events: Sequence[str]
) -> Evidence:
    rows = []
    for replies in answers:
        log_odds = {
            option: np.log((p + TINY) / (reply[0] + TINY))
            for choice, reply in zip(choices, replies, strict=True)
            for option, p in zip(choice.options, reply, strict=True)
        }
        rows.append([log_odds.get(_phrase(event), 0.0) for event in events])
    return np.array(rows)
