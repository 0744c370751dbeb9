"""Whether the right face shows the right emotion, and when."""

from collections.abc import Callable
from typing import NamedTuple

from pydantic import Field

from t2v_eval.checks.base import Check
from t2v_eval.checks.faces.blur import BlurTest
from t2v_eval.checks.faces.matching import ActorMatcher, characters, lead
from t2v_eval.checks.faces.reading import Emotions, FaceReader, Method
from t2v_eval.checks.faces.timeline import Reading, observe
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.core import EMOTIONS, CheckResult, Emotion, Face, Finding, Prompt, Usage
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Transcript
from t2v_eval.video.faces.tracking import Segment, Track, whole_frames
from t2v_eval.video.reader import Video

_BYSTANDERS = 2  # people read beyond twice the cast, which allows for a character whose track broke
_MOST_MOMENTS = 12


class Settings(TrackerSettings):
    expression_clip: str = ""  # ARCH/TAG of an open_clip model that reads each face as well
    face_blur_test: bool = True
    face_method: Method | None = None
    face_moments: int | None = Field(None, ge=1, le=96)  # crops of each face; by default, more for more expressions


class ExpressionCheck(Check):
    Settings = Settings
    version = 3

    def setup(self) -> None:
        profile, own = self.judge.profile, self.options
        if own.face_method == "contrast" and (profile.captions or not profile.exact):
            raise InputError("--judge-set face_method=contrast reads a model's logits. Use it with an hf: judge.")
        self._method: Method = own.face_method or profile.face_method
        self._tracker, self._judges = FaceTracker(own), [self.judge]
        self._blur_test = BlurTest(self.judge) if profile.may_blur_faces and own.face_blur_test else None
        self.settings = {"version": self.version, "method": self._method, "moments": own.face_moments}
        self.settings |= self._tracker.settings | ({"blur_test": own.face_blur_test} if profile.may_blur_faces else {})
        if own.expression_clip:
            from t2v_eval.judges.clip import ClipJudge

            self._judges.append(second := ClipJudge(own.expression_clip.removeprefix("clip:")))
            self.settings["clip"] = f"{second.name}@{second.revision}"

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        self._tracker.tracks(video)

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        reader = FaceReader(self._judges, self._method, Transcript())
        self._scene(video, prompt, reader, self._tracker.tracks(video))
        return reader.batcher.likely_usage()

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        if self._blur_test:
            self._blur_test.require_sight(transcript)
        reader = FaceReader(self._judges, self._method, transcript)
        tracks = self._tracker.tracks(video)
        scene = self._scene(video, prompt, reader, tracks)
        if tracks and not scene.tracks():  # the detector took something else for a face
            scene = self._scene(video, prompt, reader, [])
        findings, wanted = {}, prompt.expressions
        for index in wanted:
            event, order = prompt.events[index], prompt.required
            own = [other for other in order if other in wanted and prompt.events[other].actor == event.actor]
            times = [video.info.duration * (order.index(other) + 0.5) / len(order) for other in own]
            if event.absent:  # there is room for one expression more than the story has
                findings[index] = scene.find_any(event.actor, event.emotions, [*times, video.info.duration])
            else:
                findings[index] = scene.find(event.actor, event.emotions, times, own.index(index))
        return CheckResult(findings=findings)

    def _scene(self, video: Video, prompt: Prompt, reader: FaceReader, tracks: list[Track]) -> "_Scene":
        most = self.options.face_moments or min(2 + 2 * len(prompt.expressions), _MOST_MOMENTS)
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
        actors = dict.fromkeys(prompt.events[index].actor for index in prompt.expressions)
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
        """The tracks in which the judge, too, sees a face."""
        return [
            track
            for track, by_actor in self._crops.items()
            if any(crop.visible() for crops in by_actor.values() for crop in crops)
        ]

    def find_any(self, actor: str | None, sought: tuple[Emotion, ...], times: list[float]) -> Finding:
        """Whether one of the actor's strongest expressions is among these. Neutral is seen only if there is none."""
        found = [self.find(actor, sought, times, number) for number in range(len(times))]
        marked = [one for one in found if one.face and one.face.observed not in (None, "neutral")]
        return max(marked or found, key=lambda one: one.p)

    def find(self, actor: str | None, wanted: tuple[Emotion, ...], times: list[float], number: int) -> Finding:
        """Compare what the face did, in the actor's expression event of this `number`, with what is wanted."""
        matcher, tracks = self._matchers[actor], self.tracks()
        matches = matcher.matches(tracks)
        p, face, span, notes = (
            0.0,
            Face(),
            None,
            [f"No face of {actor} is visible." if tracks else "No face is visible."],
        )
        if readings := self._readings(matches, actor):
            episode = observe(readings, times)[number]
            peak, span = episode.peak, episode.span
            p = min(max(lead(peak.emotions, emotion) for emotion in wanted), peak.confidence)
            notes = [_looks("The face", episode.emotion)]
            face = Face(
                observed=episode.emotion,
                probabilities={emotion: round(share, 4) for emotion, share in peak.emotions.items()},
                before=episode.before,
                time=peak.segment.detection.frame.time,
                box=peak.segment.detection.box if self._cropped else None,
                right_person=True if p > 0.5 and matcher.is_checked and self._cropped else None,
            )
        if p > 0.5 and len(tracks) > 1 and not matcher.is_checked:
            notes.append("Nothing in the description tells whose face is meant, so any counts.")
        if p <= 0.5 and "neutral" not in wanted:
            others = self._readings({track: 1.0 for track in tracks if track not in matches}, actor)
            if others and (theirs := observe(others, times)[number].emotion) in wanted:
                face = face.model_copy(update={"right_person": False})
                notes.append(_looks("Someone else", theirs))
        if readings and not self._cropped:
            notes.append("The detector found no face, so whole frames were read.")
        start, end = span if span and p > 0.5 else (None, None)
        return Finding(p=p, start=start, end=end, reason=" ".join(notes), face=face)

    def _readings(self, matches: dict[Track, float], actor: str | None) -> list[Reading]:
        readings = [
            Reading(crop.segment, crop.emotions(), confidence)
            for track, confidence in matches.items()
            for crop in self._crops[track][actor]
            if crop.visible()
        ]
        return sorted(readings, key=lambda reading: reading.segment.start)


def _looks(who: str, emotion: Emotion) -> str:
    return f"{who} looks {EMOTIONS[emotion].adjective}."
