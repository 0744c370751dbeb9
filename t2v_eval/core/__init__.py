"""The vocabulary: stories, prompts, verdicts and results."""

from t2v_eval.core.emotions import EMOTIONS, Emotion
from t2v_eval.core.prompt import Event, Mode, Prompt, Shot, Suite, group_repeats, with_stored_events, with_twin_events
from t2v_eval.core.record import Record, digest
from t2v_eval.core.result import (
    Estimate,
    EventResult,
    RunResult,
    Stopping,
    Unscored,
    VideoFormat,
    VideoResult,
    VoteRule,
)
from t2v_eval.core.story import (
    LEFT_OUT,
    Action,
    Age,
    Beat,
    Character,
    Dropped,
    Gender,
    Gesture,
    Look,
    Opening,
    Place,
    Question,
    Sightline,
    Source,
    Story,
    Twin,
)
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import (
    EVENTS,
    EXPRESSIONS,
    PASS_MARK,
    Answer,
    BenchmarkResult,
    BenchmarkScore,
    Calibration,
    CheckResult,
    Exchange,
    Face,
    FaceReading,
    Finding,
    Instrument,
    Observation,
    Status,
    Verdict,
    status_of,
)
