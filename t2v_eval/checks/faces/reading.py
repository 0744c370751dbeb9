"""Asks a judge what a face shows, as a forced choice among all seven emotions that never names the wanted one."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np
from PIL.Image import Image
from PIL.Image import new as new_image
from scipy.special import softmax

from t2v_eval.checks.asking import (
    Probabilities,
    QuestionBatcher,
    ask,
    combined_evidence,
    likely_usage,
    log_odds,
    numbered,
)
from t2v_eval.core import EMOTIONS, Emotion, Usage
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.video.faces.tracking import Segment, Track
from t2v_eval.video.frame import Frame

Answers = list[tuple[float, ...]]
Emotions = dict[Emotion, float]
Readings = list[tuple[Segment, Emotions]]  # in order of time, without the moments at which no face can be read

_BLANK = Frame(new_image("RGB", (512, 288), "grey"))
_MAX_CACHED = 256  # a training loop meets new stories without end
_BLANK_ANSWERS: WeakKeyDictionary[Judge, dict[tuple[Choice, ...], Answers]] = WeakKeyDictionary()


_SEQUENCE_QUESTION = (
    "The pictures follow {face} through a video, in order. Going by them all, what does it do in picture {number}? "
    "A mouth that moves with speech, a blink and the way a face is built are no emotion."
)
_SPEAKING, _CANNOT_TELL, _ANOTHER = (
    "only speaking, with no clear emotion",
    "cannot tell: no face, or one that is hidden or unclear",
    "another person than in most of the pictures",
)
_SINGLE_FACE_QUESTION = "What is the expression on {face}?"
_VISIBLE = Choice("Is a face visible in this picture?")
_CAPTION = "a photo of a person who looks {adjective}"
_VISIBLE_AS_CAPTIONS = Choice("", ("a face", "an object", "a place", "a person seen from behind"))
_YES_NO_QUESTION = "Does {who} look {adjective}?"
_FLOOR = 1e-3  # a judge that gives only its answer leaves the others a chance, so that odds can be formed
_MOMENTS_IN_SEQUENCE, _MOMENTS_ALONE, _MOST_MOMENTS = 6, 2, 12  # of one face, and two more for each expression


class FaceReader:
    """Puts one video's faces to the judge. Questions are queued, and asked when their answer is first called for."""

    def __init__(self, judge: Judge, transcript: Transcript) -> None:
        self.batcher = QuestionBatcher(judge, transcript)
        self._judge, self._transcript = judge, transcript
        self._usages: list[Usage] = []

    def enqueue(self, track: Track, expressions: int, whose: str | None, is_cropped: bool) -> Callable[[], Readings]:
        """Queue the questions about a track's face. Return a function that asks them and gives the readings.

        More `expressions` in the story mean more moments read. `whose` picks a face out of pictures that hold several.
        """
        profile = self._judge.profile
        if profile.protocol == "written" and profile.video:
            moments = min(_MOMENTS_IN_SEQUENCE + 2 * expressions, _MOST_MOMENTS)
            if profile.paid:
                moments = min(moments, profile.pictures_per_request)
            return self._enqueue_sequence(track.segments(moments), whose)
        segments = track.segments(min(_MOMENTS_ALONE + 2 * expressions, _MOST_MOMENTS))
        faces = [segment.detection.face() for segment in segments]
        visibility_answers = [self._enqueue_visibility(faces[0] if is_cropped else face) for face in faces]
        emotion_answers = [self._enqueue_single_face(face, whose) for face in faces]

        def read() -> Readings:
            answers = zip(segments, visibility_answers, emotion_answers, strict=True)
            return [(segment, emotions()) for segment, is_visible, emotions in answers if is_visible()]

        return read

    def likely_usage(self) -> Usage:
        """Estimate the tokens and cost of everything that has been queued."""
        return Usage.total([*self._usages, self.batcher.likely_usage()])

    def _enqueue_sequence(self, segments: Sequence[Segment], whose: str | None) -> Callable[[], Readings]:
        """Prepare one request with all of a person's face crops, and return the function that sends it.

        Only together do the crops tell speech from an expression.
        """
        frames = [
            Frame(numbered(segment.detection.face(), number).image, segment.detection.frame.time)
            for number, segment in enumerate(segments, 1)
        ]
        emotions = [f"{info.adjective}: {info.cues}" for info in EMOTIONS.values()]
        face, options = f"the face of {whose}" if whose else "one face", (*emotions, _SPEAKING, _CANNOT_TELL, _ANOTHER)
        choices = [Choice(_SEQUENCE_QUESTION.format(face=face, number=n), options) for n in range(1, len(frames) + 1)]
        self._usages.append(likely_usage(self._judge, [frame.image.size for frame in frames], choices))

        @cache
        def read() -> Readings:
            readings = []
            for segment, odds in zip(segments, ask(self._judge, frames, choices, self._transcript), strict=True):
                if odds[_CANNOT_TELL] + odds[_ANOTHER] <= 0.5:
                    shares = dict(zip(EMOTIONS, (odds[option] for option in emotions), strict=True))
                    shares["neutral"] += odds[_SPEAKING]
                    readings.append((segment, _normalised_emotions(list(shares.values()))))
            return readings

        return read

    def _enqueue_visibility(self, picture: Image) -> Callable[[], bool]:
        """Queue the question whether the picture shows a face, and return the function that answers it."""
        choice = _VISIBLE_AS_CAPTIONS if self._judge.profile.captions else _VISIBLE
        odds = self.batcher.enqueue(picture, choice)
        return lambda: odds()[choice.options[0]] == max(odds().values())

    def _enqueue_single_face(self, picture: Image, whose: str | None) -> Callable[[], Emotions]:
        """Queue the question which emotion one picture shows, and return the function that answers it."""
        profile, adjectives = self._judge.profile, tuple(info.adjective for info in EMOTIONS.values())
        choice = Choice(_SINGLE_FACE_QUESTION.format(face=f"the face of {whose}" if whose else "this face"), adjectives)
        if profile.captions:
            choice = Choice("", tuple(_CAPTION.format(adjective=adjective) for adjective in adjectives))
        answer: Callable[[], Probabilities]
        if profile.face_method == "contrast":
            answer = cache(partial(self._calibrated_answer, picture, choice, whose or "this person"))
        else:
            answer = self.batcher.enqueue(picture, choice)
        return lambda: _normalised_emotions(list(answer().values()))

    def _calibrated_answer(self, picture: Image, choice: Choice, who: str) -> Probabilities:
        """Return each emotion's probability, corrected for the judge's answers on a blank image.

        It combines the multiple-choice question with a yes/no question on each emotion. Neutral is a no to them all.
        """
        adjectives = [info.adjective for emotion, info in EMOTIONS.items() if emotion != "neutral"]
        choices = (choice, *(Choice(_YES_NO_QUESTION.format(who=who, adjective=adjective)) for adjective in adjectives))

        def evidence(answers: Answers) -> np.ndarray:
            """Return a score in log space for each option of `choice`."""
            multiple_choice, *yes_no = answers
            yes_log_odds = dict(zip(adjectives, log_odds([yes for yes, _ in yes_no]), strict=True))
            return combined_evidence(dict(zip(choice.options, multiple_choice, strict=True)), yes_log_odds)

        on_face = self._judge.choose([Frame(picture)], choices, self._transcript)
        shares = softmax(evidence(on_face) - evidence(_answers_on_blank_image(self._judge, choices)))
        return dict(zip(choice.options, shares.tolist(), strict=True))


def _answers_on_blank_image(judge: Judge, choices: tuple[Choice, ...]) -> Answers:
    """Return the judge's answers about a plain grey image, which show its bias. They are cached for each judge."""
    cached = _BLANK_ANSWERS.setdefault(judge, {})
    if (answers := cached.get(choices)) is None:
        if len(cached) >= _MAX_CACHED:
            cached.clear()
        cached[choices] = answers = judge.choose([_BLANK], choices, Transcript())
    return answers


def _normalised_emotions(shares: Sequence[float]) -> Emotions:
    """Map each emotion to its share, with a small floor added and the total scaled to 1."""
    raised = np.array(shares) + _FLOOR
    return dict(zip(EMOTIONS, (raised / raised.sum()).tolist(), strict=True))
