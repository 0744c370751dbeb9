"""Whether the right face shows the right emotion, and when."""

from typing import Any

from pydantic import Field

from t2v_eval.checks.base import Check
from t2v_eval.checks.faces.blur import BlurTest
from t2v_eval.checks.faces.reading import FaceReader
from t2v_eval.checks.faces.scene import FaceScene
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.checks.motion import BLANK, is_blank
from t2v_eval.core import CheckResult, Face, Prompt, Usage
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.face_reader.network import FaceNetwork
from t2v_eval.judges.face_reader.plugin import BUILT_IN, PluggedReader
from t2v_eval.video.faces.tracking import Track, whole_frames
from t2v_eval.video.reader import Video


class ExpressionSettings(TrackerSettings):
    face_blur_test: bool = True
    face_reader: Any = Field(None, exclude=True)  # "trained", "judge" or a plug-in


class ExpressionCheck(Check):
    Settings = ExpressionSettings
    version = 4

    def setup(self) -> None:
        profile, own = self.judge.profile, self.options
        reader = own.face_reader or profile.face_reader
        plugged = None if reader in BUILT_IN else PluggedReader(reader)
        self._network: FaceNetwork | PluggedReader | None = FaceNetwork() if reader == "trained" else plugged
        self._tracker = FaceTracker(own)
        # Beside the trained reader, a judge that may not see faces is never asked what one shows.
        self._judge_reads = not (plugged or (self._network and profile.may_blur_faces))
        may_blur = profile.may_blur_faces and self._judge_reads
        self._blur_test = BlurTest(self.judge) if may_blur and own.face_blur_test else None
        self.settings = {"version": self.version, **self._tracker.settings}
        if may_blur:
            self.settings["blur_test"] = own.face_blur_test
        if self._network:
            self.settings["reader"] = self._network.name

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        self._tracker.tracks(video)

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        reader = FaceReader(self.judge, Transcript())
        self._scene(video, prompt, reader, self._tracker.tracks(video))
        return reader.likely_usage()

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        if is_blank(video, self._tracker.frames(video)):
            return CheckResult(findings=dict.fromkeys(prompt.expressions, BLANK.model_copy(update={"face": Face()})))
        if self._blur_test:
            self._blur_test.require_sight(transcript)
        reader, tracks = FaceReader(self.judge, transcript), self._tracker.tracks(video)
        scene = self._scene(video, prompt, reader, tracks)
        if not scene.look() and tracks:  # the detector took something else for a face
            scene = self._scene(video, prompt, reader, [])
            scene.look()
        findings, wanted = {}, prompt.expressions
        for index in wanted:
            event, order, is_reaction = prompt.events[index], prompt.required, prompt.is_reaction(index)
            own = [other for other in order if other in wanted and prompt.events[other].actor == event.actor]
            times = [video.info.duration * (order.index(other) + 0.5) / len(order) for other in own]
            if event.absent or event.first:  # there is room for one expression more than the story has
                findings[index] = scene.find_any(event, [*times, video.info.duration], is_reaction)
            else:
                findings[index] = scene.find(event, times, own.index(index), is_reaction)
        return CheckResult(findings=findings)

    def _scene(self, video: Video, prompt: Prompt, reader: FaceReader, tracks: list[Track]) -> FaceScene:
        # The trained reader knows only photographs of human faces. It takes a drawing's wide eyes for surprise.
        if self._network and (not self._judge_reads or (tracks and not tracks[0].is_drawn)):
            return FaceScene(prompt, reader, tracks, True, self._network)
        return FaceScene(prompt, reader, tracks or [whole_frames(self._tracker.frames(video))], bool(tracks))
