"""What a judge sees in a face: a forced choice among all seven emotions, which says nothing of the wanted one."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np
from PIL.Image import Image
from PIL.Image import new as new_image
from scipy.special import softmax

from t2v_eval.checks.asking import TINY, Probabilities, QuestionBatcher, ask, likely_usage, numbered
from t2v_eval.core import EMOTIONS, Emotion, Usage
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.video.faces.tracking import Segment, Track
from t2v_eval.video.frame import Frame

Answers = list[tuple[float, ...]]

_BLANK = Frame(new_image("RGB", (512, 288), "grey"))
_MOST_KEPT = 256  # a training loop meets new stories without end
_KEPT: WeakKeyDictionary[Judge, dict[tuple[Choice, ...], Answers]] = WeakKeyDictionary()


def on_a_blank(judge: Judge, choices: tuple[Choice, ...]) -> Answers:
    kept = _KEPT.setdefault(judge, {})
    if (answers := kept.get(choices)) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        kept[choices] = answers = judge.choose([_BLANK], choices, Transcript())
    return answers


Emotions = dict[Emotion, float]
Readings = list[tuple[Segment, Emotions]]  # in order of time, without the moments at which no face can be read

_OVER_TIME = (
    "The pictures follow {face} through a video, in order. Going by them all, what does it do in picture {number}? "
    "A mouth that moves with speech, a blink and the way a face is built are no emotion."
)
_SPEAKING, _CANNOT_TELL, _ANOTHER = (
    "only speaking, with no clear emotion",
    "cannot tell: no face, or one that is hidden or unclear",
    "another person than in most of the pictures",
)
_ALONE = "What is the expression on {face}?"
_VISIBLE = Choice("Is a face visible in this picture?")
_CAPTION = "a photo of a person who looks {adjective}"
_VISIBLE_AS_CAPTIONS = Choice("", ("a face", "an object", "a place", "a person seen from behind"))
_ABOUT_EACH = "Does {who} look {adjective}?"
_LIST_WEIGHT = 0.5  # of the choice, beside the question about each emotion; see docs/beliefs.md
_FLOOR = 1e-3  # a judge that gives only its answer leaves the others a chance, so that odds can be formed
_MOMENTS_OVER_TIME, _MOMENTS_ALONE, _MOST_MOMENTS = 6, 2, 12  # of one face, and two more for each expression


class FaceReader:
    """Puts one video's faces to the judge. Questions are queued, and asked when their answer is first called for."""

    def __init__(self, judge: Judge, transcript: Transcript) -> None:
        self.batcher = QuestionBatcher(judge, transcript)
        self._judge, self._transcript = judge, transcript
        self._usages: list[Usage] = []

    def later(self, track: Track, expressions: int, whose: str | None, is_cropped: bool) -> Callable[[], Readings]:
        """Queue the reading of a track. `whose` picks a face out of pictures that may hold several."""
        profile = self._judge.profile
        if profile.protocol == "written" and profile.video:
            most = min(_MOMENTS_OVER_TIME + 2 * expressions, _MOST_MOMENTS)
            limit = profile.pictures_per_request if profile.paid else most
            return self._over_time(track.segments(min(most, limit)), whose)
        segments = track.segments(min(_MOMENTS_ALONE + 2 * expressions, _MOST_MOMENTS))
        faces = [segment.detection.face() for segment in segments]
        visible = [self._visible(faces[0] if is_cropped else face) for face in faces]
        emotions = [self._alone(face, whose) for face in faces]
        return lambda: [(one, read()) for one, shows, read in zip(segments, visible, emotions, strict=True) if shows()]

    def likely_usage(self) -> Usage:
        return Usage.total([*self._usages, self.batcher.likely_usage()])

    def _over_time(self, segments: Sequence[Segment], whose: str | None) -> Callable[[], Readings]:
        """One request shows all of a person's crops, since only together do they tell speech from an expression."""
        frames = [
            Frame(numbered(segment.detection.face(), number).image, segment.detection.frame.time)
            for number, segment in enumerate(segments, 1)
        ]
        emotions = [f"{each.adjective}: {each.cues}" for each in EMOTIONS.values()]
        face, options = f"the face of {whose}" if whose else "one face", (*emotions, _SPEAKING, _CANNOT_TELL, _ANOTHER)
        choices = [Choice(_OVER_TIME.format(face=face, number=n), options) for n in range(1, len(frames) + 1)]
        self._usages.append(likely_usage(self._judge, [frame.image.size for frame in frames], choices))

        @cache
        def read() -> Readings:
            readings = []
            for segment, odds in zip(segments, ask(self._judge, frames, choices, self._transcript), strict=True):
                if odds[_CANNOT_TELL] + odds[_ANOTHER] <= 0.5:
                    shares = dict(zip(EMOTIONS, (odds[option] for option in emotions), strict=True))
                    shares["neutral"] += odds[_SPEAKING]
                    readings.append((segment, _as_emotions(list(shares.values()))))
            return readings

        return read

    def _visible(self, picture: Image) -> Callable[[], bool]:
        choice = _VISIBLE_AS_CAPTIONS if self._judge.profile.captions else _VISIBLE
        odds = self.batcher.later(picture, choice)
        return lambda: odds()[choice.options[0]] == max(odds().values())

    def _alone(self, picture: Image, whose: str | None) -> Callable[[], Emotions]:
        """For a judge that cannot reason over several pictures."""
        profile, adjectives = self._judge.profile, tuple(each.adjective for each in EMOTIONS.values())
        choice = Choice(_ALONE.format(face=f"the face of {whose}" if whose else "this face"), adjectives)
        if profile.captions:
            choice = Choice("", tuple(_CAPTION.format(adjective=adjective) for adjective in adjectives))
        answer: Callable[[], Probabilities]
        if profile.face_method == "contrast":
            answer = cache(partial(self._contrast, picture, choice, whose or "this person"))
        else:
            answer = self.batcher.later(picture, choice)
        return lambda: _as_emotions(list(answer().values()))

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


def _as_emotions(shares: Sequence[float]) -> Emotions:
    raised = np.array(shares) + _FLOOR
    return dict(zip(EMOTIONS, (raised / raised.sum()).tolist(), strict=True))
