"""The generator interface, and the records that pass through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from t2v_eval.core import Prompt, Record, Usage
from t2v_eval.staging.timing import seconds_needed
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.identity import Pluggable

if TYPE_CHECKING:
    from PIL.Image import Image

CHAIN = "chain"  # the setting that starts each shot from the last frame of the one before
CODE = "code"  # the setting that holds the hash of a plug-in's code
SAME_CODE = "same_code"  # the key of --set that names the hash to record in its place


class GeneratorInfo(Record):
    """A generator's name and settings, as recorded in a run."""

    name: str
    kind: Literal["model", "drawing", "storyboard"] = "model"  # only a model is limited to the prompt's text
    settings: dict[str, Any] = {}  # everything that changes the video, and nothing else
    note: str = ""  # a caveat to print with its scores
    assumed: dict[str, Any] = Field(default={}, exclude=True)  # the value of a setting in a run that does not record it


@dataclass(frozen=True)
class GeneratorOptions:
    """The user's options with which a generator is created."""

    checkpoint: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # from --set
    budget: Budget = field(default_factory=Budget)
    resend: bool = False  # the user accepts that a request of unknown fate may be paid for again


@dataclass(frozen=True)
class ModelListing:
    """A row of `t2v-eval list models`."""

    name: str
    about: str
    needs: str
    tested: str  # whether it has been run with real weights or the live service


@dataclass(frozen=True)
class ClipRequest:
    """Everything that a generator is given to make one clip."""

    prompt: Prompt
    text: str  # one of the texts that `plan` returned
    seed: int
    workdir: Path  # this clip's own folder in the run; it outlives a crash, and may not exist yet
    progress: Callable[[float], None] = lambda share: None
    image: "Image | None" = None  # to start from: the story's first frame, or the last frame of the shot before
    shot: int = 1  # the clip's number in its video

    @property
    def seconds(self) -> float:
        """Return the seconds needed to show this clip's part of the story: all of it, or one shot."""
        is_whole_story = not self.prompt.shots or self.text in (self.prompt.text, self.prompt.short)
        if is_whole_story:
            return seconds_needed(self.prompt, None)
        return seconds_needed(self.prompt, self.prompt.shots[self.shot - 1].events)

    @property
    def segments(self) -> list[dict[str, Any]]:
        """Return the `start`, `end` and `text` of each timed event, except those that are withheld or unwanted."""
        stated = (event for event in self.prompt.events if not (event.withheld or event.absent))
        return [event.model_dump(include={"start", "end", "text"}) for event in stated if event.start is not None]


@dataclass(frozen=True)
class Workload:
    """The estimated compute, disk space and memory that one clip takes. Zero where it is not known."""

    flop: float = 0
    video_bytes: float = 0
    download_bytes: float = 0  # once, before the first clip
    parameters: float = 0  # of the denoiser
    memory_bytes: float = 0  # of the weights, once they are loaded


class Clip(Record):
    """The record of how one clip was made: the text that was sent, details and cost."""

    sent: str
    rewritten: str | None = None  # what the model saw in its place, if the service or plug-in says
    details: dict[str, Any] = {}
    cost: float | None = 0.0

    @property
    def may_be_rewritten(self) -> bool:
        """Whether a language model may have reworded the prompt, and so have drawn an inference for the video model."""
        is_rewritten = self.rewritten is not None and self.rewritten.split() != self.sent.split()
        return is_rewritten or self.details.get("rewriting", "off") != "off"


class Generator(Pluggable, ABC):
    """Makes video clips from prompts. The constructor checks the settings, but loads no weights and sends nothing."""

    info: GeneratorInfo
    concurrency = 1
    paid = False
    takes_image = False  # whether a clip can start from a picture
    unavailable = ""  # why it can plan here but not generate

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the text to send for each clip of the prompt's video. Raises `Refused` if it cannot be sent whole."""
        return tuple(shot.text for shot in prompt.shots) or (prompt.text,)

    def check(self) -> None:
        """Raise `InputError` if this machine or account cannot do the job. Called only where clips are made."""

    def estimate(self, prompt: Prompt) -> Usage:
        """Return the number and cost of the paid requests that one video takes, with all its clips."""
        return Usage(requests=len(self.plan(prompt)), cost=None) if self.paid else Usage()

    def workload(self) -> Workload:
        """Return the estimated resources for one clip. By default they are unknown."""
        return Workload()

    def short_clip(self) -> dict[str, Any]:
        """Return the settings that make a clip short, for a quick test."""
        return {}

    def continue_from(self, stored: GeneratorInfo | None) -> None:
        """Adopt, from an existing run, the settings that cannot be determined here. `stored` is None for a new run."""

    def expect(self, texts: Sequence[str]) -> None:
        """Receive the texts that may be requested next, in order, to prepare them in advance. Optional."""

    @abstractmethod
    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Write one MP4 to `path`. Raises `Refused`, `ItemError` or `Stopped`."""

    def close(self) -> None:
        """Free the weights."""
