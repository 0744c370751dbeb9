"""Whether the characters keep their looks from event to event and from shot to shot."""

from itertools import combinations
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import expit

from t2v_eval.checks.asking import ask, likely_usage, numbered
from t2v_eval.checks.base import Check
from t2v_eval.checks.faces.blur import BlurTest
from t2v_eval.checks.faces.matching import characters
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.core import CheckResult, Prompt, Usage
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.video.faces.detection import Detection
from t2v_eval.video.faces.tracking import colour_gaps
from t2v_eval.video.frame import Frame
from t2v_eval.video.reader import Video

if TYPE_CHECKING:
    from t2v_eval.judges.clip import ClipJudge

CLIP_MODEL = "ViT-B-16-SigLIP2/webli"
# This model's cosine at which two figures are as likely one person as two, and how fast the odds change around it.
EVEN_COSINE, COSINE_SCALE = 0.90, 0.015
# The model heeds framing more than colour, so a change of colour beyond what light explains also tells people apart.
EVEN_GAP, GAP_SCALE = 2.0, 0.3

_MOST_DETECTIONS = {"clip": 24, "judge": 8}  # a judge is asked about every pair
_SAME = "the same person, with the same hair and clothes"
_OTHER = "different people, or different hair or clothes"


class IdentitySettings(TrackerSettings):
    identity_by: Literal["clip", "judge"] | None = None
    face_blur_test: bool = True


class IdentityCheck(Check):
    Settings = IdentitySettings
    version = 2

    def setup(self) -> None:
        profile = self.judge.profile
        self._by = "clip" if profile.captions else self.options.identity_by or profile.identity_by
        self._tracker = FaceTracker(self.options, across_cuts=True)
        self._clip = _clip(self.judge) if self._by == "clip" else None
        self._blur_test = BlurTest(self.judge) if profile.may_blur_faces and self.options.face_blur_test else None
        by = f"{self._clip.name}@{self._clip.revision}" if self._clip else "judge"
        self.settings = {"version": self.version, "by": by, **self._tracker.settings}

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        self._tracker.tracks(video)

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        detections = self._detections(video)
        times = [one.frame.index for one in detections]
        if len(set(times)) < 2:
            return CheckResult()
        return CheckResult(score=consistency(self._sameness(detections, transcript), times, len(characters(prompt))))

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if self._clip or len(detections := self._detections(video)) < 2:
            return Usage()
        frames, choices = _pairs(detections)
        return likely_usage(self.judge, [frame.image.size for frame in frames], choices)

    def _detections(self, video: Video) -> list[Detection]:
        """Each person's detections, evenly from first to last, so that a look that drifts shows too."""
        tracks = self._tracker.tracks(video)[: _MOST_DETECTIONS[self._by] // 2]
        chosen = []
        for track in tracks:
            places = np.linspace(0, len(track.detections) - 1, min(_MOST_DETECTIONS[self._by] // len(tracks), 4))
            chosen += [track.detections[place] for place in sorted(set(places.round().astype(int)))]
        return sorted(chosen, key=lambda one: one.frame.index)

    def _sameness(self, detections: list[Detection], transcript: Transcript) -> np.ndarray:
        if self._clip:
            vectors = self._clip.embed([one.figure() for one in detections])
            gaps = np.array([colour_gaps(one, detections) for one in detections])
            odds = np.minimum((vectors @ vectors.T - EVEN_COSINE) / COSINE_SCALE, (EVEN_GAP - gaps) / GAP_SCALE)
            return np.asarray(expit(odds))
        if self._blur_test:
            self._blur_test.require_sight(transcript)
        same = np.eye(len(detections))
        answers = ask(self.judge, *_pairs(detections), transcript)
        for (one, other), odds in zip(combinations(range(len(detections)), 2), answers, strict=True):
            same[one, other] = same[other, one] = odds[_SAME]
        return same


def consistency(same: np.ndarray, times: list[int], cast: int) -> float | None:
    """The mean chance that a detection is of someone already established. None if nobody is seen twice.

    The cast is established by the first of the fullest frames, and then by the detections least like anyone so far,
    until it has as many people as the story. Whoever comes after that must look like one of them.
    """
    from scipy.optimize import linear_sum_assignment

    fullest = max(times, key=times.count)
    known = [place for place, time in enumerate(times) if time == fullest]
    while len(known) < min(cast, len(times)):
        likeness = same[known].max(axis=0)
        likeness[known] = np.inf
        known.append(int(likeness.argmin()))
    matches = []
    for time in dict.fromkeys(times):
        present = [place for place, when in enumerate(times) if when == time and place not in known]
        chances = same[np.ix_(present, known)]  # nobody is in one frame twice
        matches += chances[linear_sum_assignment(chances, maximize=True)].tolist()
    return float(np.mean(matches)) if matches else None


def _pairs(detections: list[Detection]) -> tuple[list[Frame], list[Choice]]:
    frames = [numbered(one.figure(), number) for number, one in enumerate(detections, 1)]
    pairs = combinations(range(1, len(frames) + 1), 2)
    return frames, [Choice(f"What do pictures {one} and {other} show?", (_SAME, _OTHER)) for one, other in pairs]


def _clip(judge: Judge) -> "ClipJudge":
    from t2v_eval.judges.clip import ClipJudge

    return judge if isinstance(judge, ClipJudge) and judge.name == f"clip:{CLIP_MODEL}" else ClipJudge(CLIP_MODEL)
