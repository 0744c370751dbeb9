"""The identity check: whether the characters keep their looks from event to event and from shot to shot."""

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
from t2v_eval.video.faces.tracking import colour_distances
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
    """Compares crops of the people across a video, with CLIP embeddings or by asking the judge, and gives a score."""

    Settings = IdentitySettings
    version = 3

    def setup(self) -> None:
        """Choose whether CLIP or the judge compares people, and record that in `settings`."""
        profile = self.judge.profile
        self._method = self.options.identity_by or profile.identity_by
        if profile.captions:  # such a judge cannot compare two pictures
            self._method = "clip"
        self._tracker = FaceTracker(self.options, across_cuts=True)
        self._clip = _clip_model(self.judge) if self._method == "clip" else None
        self._blur_test = BlurTest(self.judge) if profile.may_blur_faces and self.options.face_blur_test else None
        by = f"{self._clip.name}@{self._clip.revision}" if self._clip else "judge"
        self.settings = {"version": self.version, "by": by, **self._tracker.settings}

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        self._tracker.tracks(video)

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        """Return the consistency score, or no score if people are found in fewer than two frames."""
        detections = self._sample_detections(video)
        times = [detection.frame.index for detection in detections]
        if len(set(times)) < 2:
            return CheckResult()
        return CheckResult(
            score=consistency(self._same_person_probabilities(detections, transcript), times, len(characters(prompt)))
        )

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if self._clip or len(detections := self._sample_detections(video)) < 2:
            return Usage()
        frames, choices = _pair_questions(detections)
        return likely_usage(self.judge, [frame.image.size for frame in frames], choices)

    def close(self) -> None:
        if self._clip:
            self._clip.close()

    def _sample_detections(self, video: Video) -> list[Detection]:
        """Pick up to four detections of each person, evenly from first to last so that a drifting look shows."""
        tracks = self._tracker.tracks(video)[: _MOST_DETECTIONS[self._method] // 2]
        chosen = []
        for track in tracks:
            indices = np.linspace(0, len(track.detections) - 1, min(_MOST_DETECTIONS[self._method] // len(tracks), 4))
            chosen += [track.detections[index] for index in sorted(set(indices.round().astype(int)))]
        return sorted(chosen, key=lambda detection: detection.frame.index)

    def _same_person_probabilities(self, detections: list[Detection], transcript: Transcript) -> np.ndarray:
        """Return a matrix with the probability that each pair of detections shows the same person."""
        if self._clip:
            vectors = self._clip.embed([detection.figure() for detection in detections])
            gaps = np.array([colour_distances(detection, detections) for detection in detections])
            log_odds = np.minimum((vectors @ vectors.T - EVEN_COSINE) / COSINE_SCALE, (EVEN_GAP - gaps) / GAP_SCALE)
            return np.asarray(expit(log_odds))
        if self._blur_test:
            self._blur_test.require_unblurred_faces(transcript)
        same = np.eye(len(detections))
        answers = ask(self.judge, *_pair_questions(detections), transcript)
        for (first, second), answer in zip(combinations(range(len(detections)), 2), answers, strict=True):
            same[first, second] = same[second, first] = answer[_SAME]
        return same


def consistency(same: np.ndarray, times: list[int], cast: int) -> float | None:
    """Return the mean probability that a detection is of someone already established. None if nobody is seen twice.

    `same` is the matrix of same-person probabilities, `times` each detection's frame, and `cast` the cast's size.
    The cast is established by the first of the fullest frames, and then by the detections least like anyone so far,
    until it has as many people as the story. Whoever comes after that must look like one of them.
    """
    from scipy.optimize import linear_sum_assignment

    fullest = max(times, key=times.count)
    known = [index for index, time in enumerate(times) if time == fullest]
    while len(known) < min(cast, len(times)):
        likeness = same[known].max(axis=0)
        likeness[known] = np.inf
        known.append(int(likeness.argmin()))
    matches = []
    for time in dict.fromkeys(times):
        present = [index for index, when in enumerate(times) if when == time and index not in known]
        chances = same[np.ix_(present, known)]  # nobody is in one frame twice
        matches += chances[linear_sum_assignment(chances, maximize=True)].tolist()
    return float(np.mean(matches)) if matches else None


def _pair_questions(detections: list[Detection]) -> tuple[list[Frame], list[Choice]]:
    """Return a numbered picture of each detection, and a same-or-different question for every pair."""
    frames = [numbered(detection.figure(), number) for number, detection in enumerate(detections, 1)]
    pairs = combinations(range(1, len(frames) + 1), 2)
    return frames, [Choice(f"What do pictures {first} and {second} show?", (_SAME, _OTHER)) for first, second in pairs]


def _clip_model(judge: Judge) -> "ClipJudge":
    """Return the CLIP model that embeds people: the judge itself if it is that model, or else a new one."""
    from t2v_eval.judges.clip import ClipJudge

    return judge if isinstance(judge, ClipJudge) and judge.name == f"clip:{CLIP_MODEL}" else ClipJudge(CLIP_MODEL)
