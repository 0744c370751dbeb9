"""What a judge made of one video in one vote. Thresholds and vote rules come later, at report time."""

from typing import Any, Literal

from pydantic import Field

from t2v_eval.core.emotions import Emotion
from t2v_eval.core.record import Record
from t2v_eval.core.usage import Usage
from t2v_eval.errors import ItemError, Refused, Unreadable

Status = Literal["scored", "missing", "unreadable", "refused", "judge_refused", "failed"]
EVENTS, EXPRESSIONS = "events", "expressions"  # the checks that decide events
SMALL_JUDGE = "This is a small judge"  # opens the note of one
_NOT_OPTIONAL = ("judge", "decoder", "panel", EVENTS, EXPRESSIONS)


def is_small_judge(name: str, note: str) -> bool:
    """Return whether a judge is only good for a first look, going by its name and note: all that runs store."""
    return name.startswith("clip:") or note.startswith(SMALL_JUDGE)


def status_of(error: ItemError) -> Status:
    """Return the status of a video whose judging raised this error."""
    if isinstance(error, Unreadable):
        return "unreadable"
    if isinstance(error, Refused):
        return "judge_refused"
    return "failed"


Box = tuple[float, float, float, float]  # left, top, right, bottom, from 0 to 1


class FaceReading(Record):
    """What a face showed at one time."""

    time: float
    probabilities: dict[Emotion, float]
    box: Box | None = None


class Face(Record):
    """What the named character's face showed. `observed` is None if no face was visible."""

    observed: Emotion | None = None
    probabilities: dict[Emotion, float] = {}
    before: Emotion | None = None  # the same face, earlier
    right_person: bool | None = None  # False if the emotion was seen on someone else only
    time: float | None = None  # of the peak
    box: Box | None = None
    onset: float | None = None  # when the face changed to it
    strength: float | None = None  # how far its probability rose from the baseline
    baseline: FaceReading | None = None  # the same face, before the peak, when it showed this least
    held: bool = False  # it was there from the start, so it is no reaction
    unsure: bool = False  # no emotion had half of the reader's probability
    timeline: tuple[FaceReading, ...] = ()


class Observation(Record):
    """What a judge saw in one frame."""

    time: float
    seen: str


class Finding(Record):
    """One event: how likely it is to be shown, and when."""

    p: float
    start: float | None = None
    end: float | None = None
    reason: str = ""
    face: Face | None = None
    change: tuple[Observation, Observation] | None = None  # the frames before and after


class Answer(Record):
    """The probability of each option of one of the prompt's questions, from a judge that has not seen the prompt."""

    question: int
    way: Literal["direct", "verbalized", "blind"]
    probabilities: tuple[float, ...]


class Exchange(Record):
    """One request as sent, less the images, and its reply."""

    sent: str
    received: str


class CheckResult(Record):
    """What one check made of one video in one vote. This is the record that a run stores."""

    status: Status = "scored"
    reason: str = ""
    findings: dict[int, Finding] = {}  # by the event's index
    answers: tuple[Answer, ...] = ()
    score: float | None = Field(default=None, ge=0, le=1)  # of the video as a whole; reported under the check's name
    frames: tuple[float, ...] = ()  # the times of the frames shown
    exchanges: tuple[Exchange, ...] = ()
    usage: Usage = Usage()
    environment: dict[str, Any] = {}


class Verdict(Record):
    """One vote on one video, assembled from its checks' results. The status is that of its events."""

    status: Status = "scored"
    reason: str = ""
    vote: int = 0
    findings: tuple[Finding, ...] = ()  # one per event when scored
    partial: dict[int, Finding] = {}  # otherwise, by index, those of the checks that did succeed
    answers: tuple[Answer, ...] = ()
    scores: dict[str, float] = {}  # by check
    frames: tuple[float, ...] = ()
    exchanges: tuple[Exchange, ...] = ()
    usage: Usage = Usage()
    environment: dict[str, Any] = {}


class Instrument(Record):
    """A judge together with how it is asked. Scores are comparable only under one instrument."""

    judge: str
    revision: str = ""
    server: str = ""  # where a name alone does not say which weights answer
    protocol: str  # name@version
    settings: dict[str, Any] = {}  # of the judge, the decoder and each check, by name
    votes: int = 1
    note: str = ""  # a caveat to print with its scores

    @property
    def is_small(self) -> bool:
        return is_small_judge(self.judge, self.note)

    @property
    def optional(self) -> dict[str, Any]:
        """The settings of the checks that add scores of their own, and decide no event."""
        return {name: settings for name, settings in self.settings.items() if name not in _NOT_OPTIONAL}

    @property
    def checks(self) -> list[str]:
        """The names of its checks, those that decide events first."""
        deciding = [EVENTS, EXPRESSIONS] if EXPRESSIONS in self.settings else [EVENTS]
        return [*deciding, *self.optional]

    def without_optional(self) -> "Instrument":
        """Return a copy without the optional checks."""
        kept = {name: settings for name, settings in self.settings.items() if name in _NOT_OPTIONAL}
        return self.model_copy(update={"settings": kept})

    def with_settings(self, changed: dict[str, Any]) -> "Instrument":
        return self.model_copy(update={"settings": self.settings | changed})


class Calibration(Record):
    """An instrument's measured error, and the threshold on action events fitted to labels."""

    threshold: float | None = None
    figures: dict[str, tuple[float, float, float]] = {}  # value, low, high
    basis: str = ""  # what it was measured on


PASS_MARK = 0.8  # on each part of the people benchmark, where a judge that never looks gets 0.5


class BenchmarkScore(Record):
    """A judge's balanced accuracy on one part of the people benchmark, with its 95% interval."""

    value: float
    low: float
    high: float
    n: int  # pairs, or faces

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


class BenchmarkResult(Record):
    """What an instrument got on the people benchmark."""

    pairs: BenchmarkScore | None = None
    faces: BenchmarkScore | None = None

    def fails(self, with_faces: bool = True) -> bool:
        """Return whether the score on pairs or, if `with_faces`, on faces is below the pass mark."""
        parts = [self.pairs, self.faces] if with_faces else [self.pairs]
        return any(part.value < PASS_MARK for part in parts if part)

    def __str__(self) -> str:
        parts = {"pairs of clips": self.pairs, "faces": self.faces}
        scores = " and ".join(f"{part} on {part.n} {name}" for name, part in parts.items() if part)
        return (
            f"On the people benchmark, whose clips are generated and model-labelled, the judge's balanced accuracy was "
            f"{scores}. A judge that never looks gets 0.50."
        )
