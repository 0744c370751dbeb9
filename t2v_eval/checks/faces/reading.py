"""What a face shows: a forced choice among all seven emotions, which says nothing of the one that is wanted."""

from collections.abc import Callable
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np
from PIL.Image import Image
from scipy.special import softmax

from t2v_eval.checks.asking import TINY, Probabilities, QuestionBatcher
from t2v_eval.checks.priors import Answers, on_a_blank
from t2v_eval.core import EMOTIONS, Emotion
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.judges.profiles import JudgeProfile
from t2v_eval.video.frame import Frame

Emotions = dict[Emotion, float]
Method = Literal["choice", "contrast"]

_ABOUT_EACH = "Does {who} look {adjective}?"
_LIST_WEIGHT = 0.5  # of the choice, beside the question about each emotion; see docs/beliefs.md
_FLOOR = 1e-3  # a judge that gives only its answer must not rule out what another sees clearly


class Wording(NamedTuple):
    question: str
    option: str
    face: Choice  # the first option means that a face is visible


_ASKED = Wording("What is the expression on {face}?", "{adjective}", Choice("Is a face visible in this picture?"))
_CAPTIONS = Wording(
    "",
    "a photo of a person who looks {adjective}",
    Choice("", ("a face", "an object", "a place", "a person seen from behind")),
)


def _wording(profile: JudgeProfile) -> Wording:
    if profile.captions:
        return _CAPTIONS
    return _ASKED._replace(option="{adjective}: {cues}") if profile.face_cues else _ASKED


class FaceReader:
    """Reads faces for one video. `method` is the first judge's. With several, their probabilities are multiplied."""

    def __init__(self, judges: list[Judge], method: Method, transcript: Transcript) -> None:
        self._batchers = [(_wording(judge.profile), QuestionBatcher(judge, transcript)) for judge in judges]
        self.batcher = self._batchers[0][1]
        self._judge, self._method, self._transcript = judges[0], method, transcript

    def visible(self, picture: Image) -> Callable[[], bool]:
        choice = self._batchers[0][0].face
        odds = self.batcher.later(picture, choice)
        return lambda: odds()[choice.options[0]] == max(odds().values())

    def emotions(self, picture: Image, whose: str | None = None) -> Callable[[], Emotions]:
        """Queue the question of what a face shows. `whose` picks it out of a picture that may hold several."""
        answers: list[Callable[[], Probabilities]] = []
        for wording, batcher in self._batchers:
            options = tuple(wording.option.format(**each._asdict()) for each in EMOTIONS.values())
            choice = Choice(wording.question.format(face=f"the face of {whose}" if whose else "this face"), options)
            if batcher is self.batcher and self._method == "contrast":
                answers.append(cache(partial(self._contrast, picture, choice, whose or "this person")))
            else:
                answers.append(batcher.later(picture, choice))

        def combined() -> Emotions:
            logs = np.log([np.array(list(answer().values())) + _FLOOR for answer in answers])
            return dict(zip(EMOTIONS, softmax(logs.mean(axis=0)).tolist(), strict=True))

        return combined

    def _contrast(self, picture: Image, choice: Choice, who: str) -> Probabilities:
        """The choice and a question on each emotion, less the answers on a blank. Neutral is a no to them all."""
        marked = [each.adjective for emotion, each in EMOTIONS.items() if emotion != "neutral"]
        choices = (choice, *(Choice(_ABOUT_EACH.format(who=who, adjective=adjective)) for adjective in marked))

        def evidence(answers: Answers) -> np.ndarray:
            listed, *each = (np.log(np.array(answer) + TINY) for answer in answers)
            log_odds = {adjective: yes - no for adjective, (yes, no) in zip(marked, each, strict=True)}
            return np.asarray(_LIST_WEIGHT * listed + [log_odds.get(option, 0.0) for option in choice.options])

        shown = self._judge.choose([Frame(picture)], choices, self._transcript)
        shares = softmax(evidence(shown) - evidence(on_a_blank(self._judge, choices)))
        return dict(zip(choice.options, shares.tolist(), strict=True))
