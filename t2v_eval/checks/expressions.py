"""The expression check: whether the right face shows the right emotion, and when."""

from typing import Any

from pydantic import Field

from t2v_eval.checks.base import Check
from t2v_eval.checks.faces.blur import BlurTest
from t2v_eval.checks.faces.reading import FaceReader
from t2v_eval.checks.faces.scene import FaceScene
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.checks.motion import BLANK, is_blank
from t2v_eval.core import CheckResult, Face, Finding, Prompt, Usage
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.face_reader import encoder
from t2v_eval.judges.face_reader.plugin import PluggedReader
from t2v_eval.judges.face_reader.reader import TrainedReader
from t2v_eval.video.faces.tracking import Track, whole_frames
from t2v_eval.video.reader import Video


class ExpressionSettings(TrackerSettings):
    face_blur_test: bool = True
    face_reader: Any = Field(None, exclude=True)  # "trained", "judge" or a plug-in


class ExpressionCheck(Check):
    """Finds the faces in a video, reads their emotions over time, and compares those with the story's events."""

    Settings = ExpressionSettings
    version = 5

    def setup(self) -> None:
        """Choose what reads the faces (the trained network, a plug-in or the judge), and record that in `settings`."""
        profile = self.judge.profile
        reader = self.options.face_reader or profile.face_reader
        self._network: TrainedReader | PluggedReader | None
        if reader == "judge":
            self._network, self._judge_reads = None, True
        elif reader == "trained":
            # The judge reads what the network cannot, such as drawings, unless its server may blur faces.
            self._network, self._judge_reads = TrainedReader(self.judge.runs_on), not profile.may_blur_faces
        else:
            self._network, self._judge_reads = PluggedReader(reader), False
        self._tracker = FaceTracker(self.options)
        may_blur = profile.may_blur_faces and self._judge_reads
        self._blur_test = BlurTest(self.judge) if may_blur and self.options.face_blur_test else None
        self.settings = {"version": self.version, **self._tracker.settings}
        if may_blur:
            self.settings["blur_test"] = self.options.face_blur_test
        if self._network:
            self.settings["reader"] = self._network.name
        if reader == "trained":
            self.settings["encoder"] = encoder.REPOSITORY

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        self._tracker.tracks(video)

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        """Queue the questions about the faces without asking them, and return their likely tokens and cost."""
        reader = FaceReader(self.judge, Transcript())
        self._scene(video, prompt, reader, self._tracker.tracks(video))
        return reader.likely_usage()

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        """Return a finding for each expression event of the story."""
        if is_blank(video, self._tracker.frames(video)):
            return CheckResult(findings=dict.fromkeys(prompt.expressions, BLANK.model_copy(update={"face": Face()})))
        if self._blur_test:
            self._blur_test.require_unblurred_faces(transcript)
        reader, tracks = FaceReader(self.judge, transcript), self._tracker.tracks(video)
        scene = self._scene(video, prompt, reader, tracks)
        if not scene.read_faces() and tracks:  # the detector took something else for a face
            scene = self._scene(video, prompt, reader, [])
            scene.read_faces()
        findings = {index: _judge_expression(scene, prompt, index, video.info.duration) for index in prompt.expressions}
        return CheckResult(findings=findings)

    def close(self) -> None:
        if isinstance(self._network, TrainedReader):
            self._network.close()

    def _scene(self, video: Video, prompt: Prompt, reader: FaceReader, tracks: list[Track]) -> FaceScene:
        """Build the scene for these tracks, read by the network if it suits them and otherwise by the judge."""
        # The trained reader was fitted only to human faces that look real.
        if self._network and (not self._judge_reads or (tracks and not tracks[0].is_drawn)):
            return FaceScene(prompt, reader, tracks, True, self._network)
        return FaceScene(prompt, reader, tracks or [whole_frames(self._tracker.frames(video))], bool(tracks))


def _judge_expression(scene: FaceScene, prompt: Prompt, index: int, duration: float) -> Finding:
    """Judge the expression event at `index`, taking the story's events to be spread evenly over the clip."""
    event, order = prompt.events[index], prompt.required
    by_same_actor = [
        other for other in order if other in prompt.expressions and prompt.events[other].actor == event.actor
    ]
    expected_times = [duration * (order.index(other) + 0.5) / len(order) for other in by_same_actor]
    if event.absent or event.first:  # there is room for one expression more than the story has
        return scene.find_any(event, [*expected_times, duration], prompt.is_reaction(index))
    return scene.find(event, expected_times, by_same_actor.index(index), prompt.is_reaction(index))
