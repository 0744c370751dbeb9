"""Whether the right face shows the right emotion, and when."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from pydantic import Field

from t2v_eval.checks.base import Check
from t2v_eval.checks.faces.blur import BlurTest
from t2v_eval.checks.faces.evidence import describe, remarks
from t2v_eval.checks.faces.matching import ActorMatcher, characters, lead
from t2v_eval.checks.faces.reading import Emotions, FaceReader, Method
from t2v_eval.checks.faces.timeline import Episode, Reading, observe_change
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.checks.faces.trained import read_track
from t2v_eval.core import EMOTIONS, CheckResult, Emotion, Face, Finding, Prompt, Usage
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.face_reader.network import FaceNetwork
from t2v_eval.judges.face_reader.plugin import BUILT_IN, PluggedReader
from t2v_eval.video.faces.tracking import Segment, Track, whole_frames
from t2v_eval.video.reader import Video

_BYSTANDERS = 2  # people read beyond twice the cast, which allows for a character whose track broke
_MOST_MOMENTS = 12
_FOR_THE_JUDGE = ("expression_clip", "face_method", "face_moments")


class Settings(TrackerSettings):
    expression_clip: str = ""  # ARCH/TAG of an open_clip model that reads each face as well
    face_blur_test: bool = True
    face_method: Method | None = None
    face_moments: int | None = Field(None, ge=1, le=96)  # crops of each face; by default, more for more expressions
    face_reader: Any = Field(None, exclude=True)  # "trained", "judge" or a plug-in


class ExpressionCheck(Check):
    Settings = Settings
    version = 3

    def setup(self) -> None:
        profile, own = self.judge.profile, self.options
        if own.face_method == "contrast" and (profile.captions or not profile.exact):
            raise InputError("--judge-set face_method=contrast reads a model's logits. Use it with an hf: judge.")
        tuned = [name for name in _FOR_THE_JUDGE if getattr(own, name)]
        if tuned and own.face_reader not in (None, "judge"):
            raise InputError(f"--judge-set {tuned[0]} is for face_reader=judge. Leave it out with another reader.")
        reader = own.face_reader or ("judge" if tuned else profile.face_reader)
        plugged = None if reader in BUILT_IN else PluggedReader(reader)
        self._network: FaceNetwork | PluggedReader | None = FaceNetwork() if reader == "trained" else plugged
        self._method: Method = own.face_method or profile.face_method
        self._tracker, self._judges = FaceTracker(own), [self.judge]
        # Beside the trained reader, a judge that may not see faces is never asked what one shows.
        self._judge_reads = not (plugged or (self._network and profile.may_blur_faces))
        may_blur = profile.may_blur_faces and self._judge_reads
        self._blur_test = BlurTest(self.judge) if may_blur and own.face_blur_test else None
        self.settings = {"version": self.version, "method": self._method, "moments": own.face_moments, "rule": "change"}
        self.settings |= self._tracker.settings | ({"blur_test": own.face_blur_test} if may_blur else {})
        self.settings |= {"reader": self._network.name} if self._network else {}
        if own.expression_clip:
            from t2v_eval.judges.clip import ClipJudge

            self._judges.append(second := ClipJudge(own.expression_clip.removeprefix("clip:")))
            self.settings["clip"] = f"{second.name}@{second.revision}"

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        self._tracker.tracks(video)

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        reader = FaceReader(self._judges, self._method, Transcript())
        scene = self._scene(video, prompt, reader, self._tracker.tracks(video))
        return reader.batcher.likely_usage() if scene.asks else Usage()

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
            if event.absent or event.first:  # there is room for one expression more than the story has
                findings[index] = scene.find_any(event.actor, event.emotions, [*times, video.info.duration])
            else:
                findings[index] = scene.find(event.actor, event.emotions, times, own.index(index))
        return CheckResult(findings=findings)

    def _scene(self, video: Video, prompt: Prompt, reader: FaceReader, tracks: list[Track]) -> "_Scene":
        most = self.options.face_moments or min(2 + 2 * len(prompt.expressions), _MOST_MOMENTS)
        # The trained reader knows only photographs of human faces. It takes a drawing's wide eyes for surprise.
        if self._network and (not self._judge_reads or (tracks and not tracks[0].is_drawn)):
            return _Scene(prompt, reader, tracks, True, most, self._network)
        cropped, tracks = bool(tracks), tracks or [whole_frames(self._tracker.frames(video))]
        return _Scene(prompt, reader, tracks, cropped, most)


class _Crop(NamedTuple):
    segment: Segment
    visible: Callable[[], bool]
    emotions: Callable[[], Emotions]


class _Scene:
    """Every question that one video may need. The judge is asked only when an answer is used."""

    def __init__(
        self,
        prompt: Prompt,
        reader: FaceReader,
        tracks: list[Track],
        cropped: bool,
        most_moments: int,
        network: FaceNetwork | PluggedReader | None = None,
    ) -> None:
        cast = characters(prompt)
        actors = dict.fromkeys(prompt.events[index].actor for index in prompt.expressions)
        tracks = tracks[: 2 * max(len(cast), 1) + _BYSTANDERS]
        # A whole frame may hold several characters, so the question about it names the one that is meant.
        by_name = not cropped and len(cast) > 1
        figures = {} if by_name else {track: track.clearest.figure() for track in tracks}
        self._matchers = {actor: ActorMatcher(actor, cast, figures, reader.batcher) for actor in actors}
        self._cropped, self._tracks = cropped, tracks
        self._read_track = cache(partial(read_track, network)) if network else None
        self._is_trained = isinstance(network, FaceNetwork)
        self.asks = not network or any(matcher.asks for matcher in self._matchers.values())
        self._crops: dict[Track, dict[str | None, list[_Crop]]] = {}
        for track in [] if network else tracks:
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
        """The tracks in which the judge, too, sees a face. The trained reader goes by the detector."""
        if self._read_track:
            return self._tracks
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
        episodes, readings = self._observe(matches, actor, times)
        if readings:
            episode = episodes[number]
            peak, span = episode.peak, episode.span
            p = min(max(lead(peak.odds, emotion) for emotion in wanted), peak.ceiling)
            face = describe(episode, readings, self._cropped)
            if p > 0.5 and matcher.is_checked and self._cropped:
                face = face.model_copy(update={"right_person": True})
            notes = [_looks("The face", episode.emotion), *remarks(face)]
        if p > 0.5 and len(tracks) > 1 and not matcher.is_checked:
            notes.append("Nothing in the description tells whose face is meant, so any counts.")
        if p <= 0.5 and "neutral" not in wanted:
            others, _ = self._observe({track: 1.0 for track in tracks if track not in matches}, actor, times)
            if others and others[number].is_expression and (theirs := others[number].emotion) in wanted:
                face = face.model_copy(update={"right_person": False})
                notes.append(_looks("Someone else", theirs))
        if readings and self._is_trained and tracks[0].is_drawn:
            notes.append("This is a drawing, which the trained reader often misreads.")
        if readings and not self._cropped:
            notes.append("The detector found no face, so whole frames were read.")
        start, end = span if span and p > 0.5 else (None, None)
        return Finding(p=p, start=start, end=end, reason=" ".join(notes), face=face)

    def _observe(
        self, matches: dict[Track, float], actor: str | None, times: list[float]
    ) -> tuple[list[Episode], list[Reading]]:
        """An episode for each of the times, and the readings that they come from. Both are empty without a face."""
        reading = partial(Reading, slight_smile=FaceNetwork.slight_smile if self._is_trained else 1)
        tracks = {
            track: [reading(segment, emotions, confidence) for segment, emotions in self._read(track, actor)]
            for track, confidence in matches.items()
        }
        if not tracks:
            return [], []
        return observe_change(tracks, times)

    def _read(self, track: Track, actor: str | None) -> list[tuple[Segment, Emotions]]:
        if self._read_track:
            return self._read_track(track)
        return [(crop.segment, crop.emotions()) for crop in self._crops[track][actor] if crop.visible()]


def _looks(who: str, emotion: Emotion) -> str:
    return f"{who} looks {EMOTIONS[emotion].adjective}."
