"""What a scorer needs of a check."""

from abc import ABC, abstractmethod
from typing import Any

from t2v_eval.core.prompt import Prompt
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Verdict
from t2v_eval.judges.base import Transcript
from t2v_eval.video.reader import Video


class Check(ABC):
    """One thing asked of each video. Checks run in turn, and each adds to the verdict of the one before."""

    name: str
    settings: dict[str, Any]  # the wording's version, the sampling, and all else that changes its result

    def look(self, video: Video, prompt: Prompt) -> None:  # noqa: B027
        """Decode ahead what `apply` will need. Runs on another thread while the previous video is judged."""

    @abstractmethod
    def apply(self, video: Video, prompt: Prompt, verdict: Verdict, transcript: Transcript) -> Verdict: ...

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        """The likely usage of one vote. It takes the video to move, since it may be a blank that stands in for one."""
        return Usage()
