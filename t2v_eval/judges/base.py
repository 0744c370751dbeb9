"""The `Judge` base class, and the types that checks and judges exchange."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Exchange
from t2v_eval.errors import InputError
from t2v_eval.judges.profiles import JudgeProfile
from t2v_eval.judges.proof import Proof
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.identity import Pluggable
from t2v_eval.video.frame import Frame

Parsed = TypeVar("Parsed")
YES_NO = ("Yes", "No")
REPLY_MARGIN = 2  # a default cap is at least this many times the likely length of the reply
TOKENS_PER_ANSWER = 8  # to a closed question


@dataclass(frozen=True)
class JudgeOptions:
    """What a judge is built from, beside its name."""

    base_url: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # from --judge-set, less those that checks take
    budget: Budget = field(default_factory=Budget)
    replies: Callable[[str], Path] | None = None  # from a server to the run's folder of its paid replies


@dataclass(frozen=True)
class Choice:
    """A question with a closed set of answers."""

    text: str
    options: tuple[str, ...] = YES_NO


Request = tuple[Frame, tuple[Choice, ...]]


class Written(str):
    """A written reply. `p_true` maps the offset of each "true" or "false" in it to the probability of "true" there."""

    p_true: Mapping[int, float] = {}


@dataclass
class Transcript:
    """Collects what one vote sent, received and cost, also when it fails."""

    vote: int = 0
    exchanges: list[Exchange] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    follows_up: bool = False  # the check shows the same frames in a second request, so they are worth caching
    needs_whole_replies: bool = False  # one that was cut off is of no use, even if it parses
    reply_tokens: int = 0  # the likely length of the longest written reply


class Judge(Pluggable, ABC):
    """Answers questions about frames. Building one checks its settings, but loads no weights and sends nothing.

    Asking raises `Refused` for a content refusal, `ItemError` if no usable answer came, and `Stopped` to end the run.
    """

    name = ""  # as given to --judge
    revision = ""  # of its weights
    server = ""  # set where the name does not say which weights answer
    profile = JudgeProfile()
    settings: dict[str, Any] = {}  # what changes its answers
    reply_cap = ""  # the key of `settings` that limits a reply's length, and so changes none that was finished
    writing: dict[str, Any] = {}  # what changes its written replies alone
    votes = 1  # how often each video will be shown
    parameters = 0  # of a model that runs here, if they are known
    runs_on = "cpu"  # the torch device of a model that runs here, which the trained face reader shares
    batched = False  # its answers come from a batch, within a day
    note = ""
    concurrency = 1

    def identity(self) -> dict[str, Any]:
        """Return the fields that identify this judge in an `Instrument`."""
        return {"judge": self.name, "revision": self.revision, "server": self.server}

    @property
    def is_free(self) -> bool:
        """Whether asking it surely costs no money."""
        return not self.profile.paid

    @property
    def doubt(self) -> str:
        """A warning to show beside its scores if it was used without passing the test clip. Otherwise empty."""
        return ""

    def check(self) -> None:
        """Raise `InputError` if this machine or account cannot run the judge."""

    def load(self) -> None:
        """Load the weights now, and not at first use."""

    def expect(self, requests: Sequence[Request]) -> None:
        """Announce the next calls to `choose`, so that the judge may batch them. It replaces earlier announcements."""

    def prove(self, frames: int) -> Proof | None:
        """Test the judge on a synthetic clip of at most `frames` frames. It does this by itself before first use."""
        return None

    def sharing_fault(self) -> str | None:
        """Compare batched forward passes with separate ones.

        Return how they differ, "" if they agree, or None if this judge shares no work between questions.
        """
        return None

    @abstractmethod
    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        """Return, for each question about the frames, the probability of each option. `frames` may be empty."""

    def write(
        self,
        frames: Sequence[Frame],
        text: str,
        transcript: Transcript,
        *,
        parse: Callable[[str], Parsed],
        schema: dict[str, Any] | None = None,
        temperature: float | None = None,
    ) -> Parsed:
        """Ask for a free-text reply, and return `parse` of it. `parse` raises `ValueError` to have it asked again."""
        raise InputError(f"{self.name} cannot write text. Use an hf:, openai: or azure: judge for this.")

    def estimate(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        """Estimate the tokens and cost of one request that shows frames of these sizes."""
        return Usage(requests=1, cost=None) if self.profile.paid else Usage()

    def estimate_video(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        """Estimate the tokens and cost of one request that sends frames of these sizes as one video."""
        return self.estimate(frames, text, output_tokens)

    def estimate_choices(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        """Estimate the tokens and cost of one request of multiple-choice questions about frames of these sizes."""
        return self.estimate(frames, text, output_tokens)

    def download_bytes(self) -> float:
        """The size of the weights that are still to be fetched."""
        return 0

    def environment(self) -> dict[str, Any]:
        """The device and library versions, for the record."""
        return {}

    def close(self) -> None:
        """Free the weights or connections."""
