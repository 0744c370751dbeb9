"""What a judge made of one video in one vote. Thresholds and vote rules come later, at report time."""

from typing import Any, Literal

from t2v_eval.core.emotions import Emotion
from t2v_eval.core.record import Record
from t2v_eval.core.usage import Usage

Status = Literal["scored", "missing", "unreadable", "refused", "judge_refused", "failed"]


class Face(Record):
    """What the named character's face showed. `observed` is None if no face was visible."""

    observed: Emotion | None = None
    probabilities: dict[Emotion, float] = {}
    before: Emotion | None = None  # the same face, earlier
    right_person: bool | None = None  # False if the emotion was seen on someone else only
    time: float | None = None
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom, from 0 to 1


class Finding(Record):
    """One event: how likely it is to be shown, and when."""

    p: float
    start: float | None = None
    end: float | None = None
    reason: str = ""
    face: Face | None = None


class Answer(Record):
    """The probability of each option of one of the prompt's questions, from a judge that has not seen the prompt."""

    question: int
    way: Literal["direct", "verbalized", "blind"]
    probabilities: tuple[float, ...]


class Exchange(Record):
    """One request as sent, less the images, and its reply."""

    sent: str
    received: str


class Verdict(Record):
    status: Status = "scored"
    reason: str = ""
    vote: int = 0
    findings: tuple[Finding, ...] = ()  # one per event when scored
    answers: tuple[Answer, ...] = ()
    identity: float | None = None  # how far the characters keep their looks, from 0 to 1
    frames: tuple[float, ...] = ()  # the times of the frames shown
    exchanges: tuple[Exchange, ...] = ()
    usage: Usage = Usage()
    environment: dict[str, Any] = {}


class Instrument(Record):
    """A judge together with how it is asked. Scores are comparable only under one instrument."""

    judge: str
    revision: str = ""
    protocol: str  # name@version
    settings: dict[str, Any] = {}  # everything else that changes a verdict
    votes: int = 1
    note: str = ""  # a caveat to print with its scores


class Calibration(Record):
    """An instrument's measured error, and the threshold on action events fitted to labels."""

    threshold: float | None = None
    figures: dict[str, tuple[float, float, float]] = {}  # value, low, high
    basis: str = ""  # what it was measured on
