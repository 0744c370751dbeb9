"""A run as a report sees it: votes counted, thresholds applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from t2v_eval.core.emotions import Emotion
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.record import Record
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import BenchmarkResult, Calibration, Face, Instrument, Observation, Status, Verdict

VoteRule = Literal["unanimous", "majority", "mean"]
Unscored = Literal["skip", "zero"]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A score from 0 to 1 with its 95% interval, over `n` videos, events or pairs. All None when `n` is 0."""

    value: float | None
    low: float | None
    high: float | None
    n: int


@dataclass(frozen=True, slots=True)
class EventResult:
    """The verdict on one event of a video, after its votes are counted."""

    event: Event
    done: bool
    credit: float  # 0 or 1, but the share of yes votes under the mean rule
    p: float
    start: float | None
    end: float | None
    face: Face | None
    ballots: tuple[bool, ...] = ()  # each successful vote's yes or no
    index: int = 0  # among the prompt's events
    change: tuple[Observation, Observation] | None = None  # of the first vote that agrees with `done`

    @property
    def observed(self) -> Emotion | None:
        """The emotion that was seen, or None if no face was."""
        return self.face.observed if self.face else None


@dataclass(frozen=True, slots=True)
class VideoResult:
    """One video of a run: its status, and the verdicts on its events."""

    prompt: Prompt
    seed: int
    status: Status
    reason: str = ""
    file: Path | None = None
    sha256: str | None = None
    events: tuple[EventResult, ...] = ()  # all if scored; otherwise those that a check did decide
    votes: Sequence[Verdict] = ()  # of a large run, they are read from its folder when they are looked at
    checks: dict[str, Status] = field(default_factory=dict)
    labels: tuple[EventResult, ...] = ()  # what labellers said of its events, if it was drawn for them at random
    seconds: float | None = None  # its length, if it is known and is a model's video
    drawn_when_told: bool = False  # of an implied twin: the same model got its pair right from the told prompts

    @property
    def scored(self) -> bool:
        return self.status == "scored"

    @property
    def brief_votes(self) -> Sequence[Verdict]:
        """The votes without reading from disk. Only their status, answers and scores are sure to be filled in."""
        return getattr(self.votes, "brief", self.votes)


@dataclass(frozen=True, slots=True)
class VideoFormat:
    """The usual size, frame rate and length of a run's videos."""

    width: int
    height: int
    fps: float
    seconds: float  # the median; a story of several shots counts whole
    shortest: float
    longest: float
    mixed: bool  # whether some videos have another size or rate


class Stopping(Record):
    """The settings of the early-stopping sweep that made a run, which its statistics have to allow for."""

    looks: tuple[int, ...]  # the number of clusters after each round
    metric: str
    margin: float | None = None
    baseline: str | None = None  # that run's path, from the sweep's folder


@dataclass(frozen=True)
class RunResult:
    """The scores of one run under one instrument, or under a panel of them."""

    folder: Path
    model: str
    suite: str
    instrument: Instrument | None  # None if nothing has been judged
    vote: VoteRule
    unscored: Unscored
    videos: tuple[VideoResult, ...]
    counts: dict[Status, int]
    metrics: dict[str, Estimate]
    calibration: Calibration | None
    generation_cost: float | None
    judging: Usage
    notes: tuple[str, ...]  # caveats that belong beside the scores
    terms: str = ""  # the suite's credit and licence
    format: VideoFormat | None = None
    corrected: dict[str, Estimate] = field(default_factory=dict)  # those of `metrics` that labels can correct
    errors: dict[str, Estimate] = field(default_factory=dict)  # the judge's false-yes and false-no rates on this run
    generator_settings: dict[str, Any] | None = None  # None if the videos were made elsewhere
    given_folder: Path | None = None  # `folder` as the user named it
    suite_files: tuple[Path, ...] = ()  # the user's file or folder that the stories were read from
    benchmark: BenchmarkResult | None = None  # of its instrument
    stopping: Stopping | None = None
    unused_labels: str = ""  # why some labels correct no score; it is among the notes too
    may_rewrite: bool = False  # whether a language model may have reworded its prompts
    unfit: str = ""  # why its judge names no winner, such as "is small"; empty if it may
    command_notes: tuple[str, ...] = ()  # those of `notes` that mention a command or option; not for a paper's caption
    suite_name: str = ""  # `suite` without the mode that an implied run adds to it; empty stands for `suite`

    @property
    def judge(self) -> str | None:
        return self.instrument.judge if self.instrument else None

    @property
    def looks(self) -> tuple[int, ...]:
        """The numbers of clusters at which the run might have stopped. Empty if its size was fixed beforehand."""
        return self.stopping.looks if self.stopping else ()

    def score(self, metric: str) -> Estimate:
        """Return a metric's score, or an empty estimate if the run lacks that metric."""
        return self.metrics.get(metric) or Estimate(None, None, None, 0)
