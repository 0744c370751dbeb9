"""The base classes of checks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from t2v_eval.core import CheckResult, Prompt, Record, Usage
from t2v_eval.judges.base import Judge, Request, Transcript
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.identity import Pluggable
from t2v_eval.video.frame import Frame
from t2v_eval.video.reader import Video


class Check(Pluggable, ABC):
    """One thing asked of each video. It has its own key and records, and fails alone."""

    name = ""  # of a plug-in's records and metric; by default its entry point's or its class's
    Settings: type[Record] = Record  # the keys of --judge-set that it takes
    version = 1  # raise it with any change that can move a result; tests/goldens fails until you do
    repeats = False  # whether its replies are sampled, so that each vote asks again

    def __init__(
        self, judge: Judge | None = None, given: Mapping[str, Any] = {}, events: "ProtocolCheck | None" = None
    ) -> None:
        if judge:
            self.attach(judge, given, events)

    def attach(self, judge: Judge, given: Mapping[str, Any], events: "ProtocolCheck | None") -> None:
        """Give the check its judge and settings, and call `setup`. A plug-in is built without them."""
        self.judge, self.events = judge, events
        self.options: Any = read_settings(self.Settings, given, "--judge-set", others=True)
        self.settings = {"version": self.version, **self.options.model_dump(mode="json")}  # its part of the key
        self.setup()

    def setup(self) -> None:
        """Check the options against the judge, and put all else that changes a result into `settings`."""

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        """Decode what `run` will need. Runs on another thread while the previous video is judged."""

    def sure_requests(self, video: Video, prompt: Prompt) -> list[Request]:
        """Return the single-frame questions that `run` will certainly ask, so that a judge can batch them."""
        return []

    @abstractmethod
    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        """Judge one video. Requests to the judge are recorded in `transcript`."""

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        """Estimate the tokens and cost of one `run`. The video may be a placeholder, so assume that it moves."""
        return Usage()

    def close(self) -> None:
        """Free the weights that a built-in check has loaded. It is not called on a plug-in."""


class ProtocolCheck(Check):
    """The check that decides whether a story's events happen."""

    protocol: str  # name@version
    default_votes = 1
    reads_faces = False  # whether it decides expression events too, in place of the expression check

    @abstractmethod
    def frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        """Return the frames of the video that the judge is shown."""

    def prefetch(self, video: Video, prompt: Prompt) -> None:
        self.frames(video, prompt)
