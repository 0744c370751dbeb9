"""Whether the right face shows the right emotion, and when."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import Field

from t2v_eval.checks.base import Check
from t2v_eval.checks.faces.blur import BlurTest
from t2v_eval.checks.faces.matching import ActorMatcher, characters
from t2v_eval.checks.faces.reading import Emotions, FaceReader, Method
from t2v_eval.checks.faces.timeline import Reading, find_expression
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.checks.priors import is_known_to_lean
from t2v_eval.core.emotions import EXPRESSIONS, Emotion
from t2v_eval.core.prompt import Prompt
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Face, Finding, Verdict
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Judge, Transcript
from t2v_eval.utils.settings import read_settings
from t2v_eval.video.faces.tracking import Segment, Track, whole_frames
from t2v_eval.video.reader import Video

VERSION = 2  # raise it with any change to wording, tracking or crops that can move a finding

_BYSTANDERS = 2  # people read beyond twice the cast, which allows for a character whose track broke
_MOST_MOMENTS = 12


class Settings(TrackerSettings):
    expression_clip: str = ""  # ARCH/TAG of an open_clip model that reads each face as well
    face_blur_test: bool = True
    face_method: Method | None = None
    face_moments: int | None = Field(None, ge=1, le=96)  # crops of each face; by default, more for more expressions


SETTINGS = tuple(Settings.model_fields)


class ExpressionCheck(Check):
    name = "expressions"

    def __init__(self, judge: Judge, settings: dict[str, Any]) -> None:
        own = read_settings(Settings, settings, "--judge-set")
        if own.face_method == "contrast" and judge.kind != "local":
            raise InputError("--judge-set face_method=contrast reads a model's logits. Use it with an hf: judge.")
        self._method: Method = own.face_method or ("contrast" if is_known_to_lean(judge) else "choice")
        self._tracker = FaceTracker(own)
        self._moments = own.face_moments
        self._judges = [judge]
        self._blur_test = BlurTest(judge) if judge.kind == "hosted" and own.face_blur_test else None
        self.settings = {"version": VERSION, "method": self._method, "moments": self._moments, **self._tracker.settings}
        if judge.kind == "hosted":
            self.settings["blur_test"] = own.face_blur_test
        if own.expression_clip:
            from t2v_eval.judges.clip import ClipJudge

            self._judges.append(second := ClipJudge(own.expression_clip.removeprefix("clip:")))
            self.settings["clip"] = f"{second.name}@{second.revision}"

    def look(self, video: Video, prompt: Prompt) -> None:
        if _wanted(prompt):
            self._tracker.tracks(video)

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not _wanted(prompt) or self._judges[0].kind != "hosted":
            return Usage()
        reader = FaceReader(self._judges, self._method, Transcript())
        self._scene(video, prompt, reader, self._tracker.tracks(video))
        return reader.batcher.likely_usage()

    def apply(self, video: Video, prompt: Prompt, verdict: Verdict, transcript: Transcript) -> Verdict:
        if not (wanted := _wanted(prompt)):
            return verdict
        if self._blur_test:
            self._blur_test.require_sight(transcript)
        reader = FaceReader(self._judges, self._method, transcript)
        tracks = self._tracker.tracks(video)
        scene = self._scene(video, prompt, reader, tracks)
        if tracks and not scene.tracks():  # the detector took something else for a face
            scene = self._scene(video, prompt, reader, [])
        findings = list(verdict.findings or [Finding(p=0)] * len(prompt.events))
        for index, emotion in wanted.items():
            event = prompt.events[index]
            same_actor = [other for other in wanted if prompt.events[other].actor == event.actor]
            earlier = [findings[other] for other in range(index) if other == event.cause or other in same_actor]
            since = max((one.start or 0.0 for one in earlier if one.p > 0.5), default=0.0)
            findings[index] = scene.find(event.actor, emotion, since, is_last=index == same_actor[-1])
        return verdict.model_copy(update={"findings": tuple(findings)})

    def _scene(self, video: Video, prompt: Prompt, reader: FaceReader, tracks: list[Track]) -> "_Scene":
        most = self._moments or min(2 + 2 * len(_wanted(prompt)), _MOST_MOMENTS)
        return _Scene(prompt, reader, tracks or [whole_frames(self._tracker.frames(video))], bool(tracks), most)


class _Crop(NamedTuple):
    segment: Segment
    visible: Callable[[], bool]
    emotions: Callable[[], Emotions]


class _Scene:
    """Every question that one video may need. The judge is asked only when an answer is used."""

    def __init__(
        self, prompt: Prompt, reader: FaceReader, tracks: list[Track], cropped: bool, most_moments: int
    ) -> None:
        cast = characters(prompt)
        actors = dict.fromkeys(prompt.events[index].actor for index in _wanted(prompt))
        tracks = tracks[: 2 * max(len(cast), 1) + _BYSTANDERS]
        # A whole frame may hold several characters, so the question about it names the one that is meant.
        by_name = not cropped and len(cast) > 1
        figures = {} if by_name else {track: track.clearest.figure() for track in tracks}
        self._matchers = {actor: ActorMatcher(actor, cast, figures, reader.batcher) for actor in actors}
        self._cropped = cropped
        self._crops: dict[Track, dict[str | None, list[_Crop]]] = {}
        for track in tracks:
            segments = track.segments(most_moments)
            faces = [segment.detection.face() for segment in segments]
            visible = [reader.visible(faces[0] if cropped else face) for face in faces]
            self._crops[track] = {
                actor: [
                    _Crop(segment, shows, reader.emotions(face, actor if by_name else None))
                    for segment, shows, face in zip(segments, visible, faces, strict=True)
                ]
                for actor in actors
            }

    def tracks(self) -> list[Track]:
        """Those in whom the judge, too, sees a face."""
        return [
            track
            for track, by_actor in self._crops.items()
            if any(crop.visible() for crops in by_actor.values() for crop in crops)
        ]

    def find(self, actor: str | None, emotion: Emotion, since: float, is_last: bool) -> Finding:
        matcher, tracks = self._matchers[actor], self.tracks()
        matches = matcher.matches(tracks)
        if readings := self._readings(matches, actor):
            finding = find_expression(readings, emotion, since, is_last)
        else:
            reason = f"No face of {actor} is visible." if tracks else "No face is visible."
            finding = Finding(p=0, reason=reason, face=Face())
        assert finding.face
        right_person, note = None, ""
        if finding.p > 0.5:
            right_person = True if matcher.is_checked and self._cropped else None
            if len(tracks) > 1 and not matcher.is_checked:
                note = " Nothing in the description tells whose face is meant, so any counts."
        elif emotion != "neutral":
            others = self._readings({track: 1.0 for track in tracks if track not in matches}, actor)
            if any(reading.seen == emotion for reading in others):
                right_person, note = False, f" Someone else looks {EXPRESSIONS[emotion].adjective}."
        box = finding.face.box if self._cropped else None
        face = finding.face.model_copy(update={"right_person": right_person, "box": box})
        if readings and not self._cropped:
            note += " The detector found no face, so whole frames were read."
        return finding.model_copy(update={"face": face, "reason": finding.reason + note})

    def _readings(self, matches: dict[Track, float], actor: str | None) -> list[Reading]:
        readings = [
            Reading(crop.segment, crop.emotions(), confidence)
            for track, confidence in matches.items()
            for crop in self._crops[track][actor]
            if crop.visible()
        ]
        return sorted(readings, key=lambda reading: reading.segment.start)


def _wanted(prompt: Prompt) -> dict[int, Emotion]:
    return {
        index: event.emotion
        for index, event in enumerate(prompt.events)
        if event.kind == "expression" and event.emotion
    }
