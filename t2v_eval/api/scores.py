"""What a `Scorer` returns."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from t2v_eval.core import EVENTS, EXPRESSIONS, Emotion, EventResult, Status, Usage, VideoResult, VoteRule
from t2v_eval.metrics.summary import check_scores, is_timed, reward, video_scores
from t2v_eval.metrics.votes import count_votes
from t2v_eval.runs.verdicts import VideoChecks


@dataclass(frozen=True)
class EventScore:
    """One event, as in the JSON report."""

    text: str
    kind: str
    absent: bool
    done: bool
    p: float
    start: float | None
    end: float | None
    observed: Emotion | None

    @classmethod
    def of(cls, result: EventResult) -> "EventScore":
        return cls(
            result.event.text,
            result.event.kind,
            result.event.absent,
            result.done,
            result.p,
            result.start,
            result.end,
            result.observed,
        )


@dataclass(frozen=True)
class Score:
    """One video against one story. Unless `status` is "scored", the numbers are NaN and `reason` says why."""

    status: Status
    reason: str = ""
    completion: float = math.nan
    reward: float = math.nan
    events: tuple[EventScore, ...] = ()
    metrics: dict[str, float] = field(default_factory=dict)  # those of a report that apply, and each check's score
    cost: float | None = 0.0  # in US dollars; None if the price is unknown

    @classmethod
    def of(cls, checks: VideoChecks, rule: VoteRule) -> "Score":
        """Count one video's votes by `rule`, and compute its metrics as a report would."""
        status, reason = checks.status
        cost = Usage.total(result.usage for votes in checks.results.values() for result in votes.values()).cost
        if status != "scored":
            return cls(status, reason, cost=cost)
        events = count_votes(checks.prompt, checks.verdicts, rule)
        video = VideoResult(checks.prompt, 0, status, events=events, votes=checks.verdicts)
        values_by_metric = defaultdict(list)
        for name, value in (*video_scores(video, is_timed([video])), *check_scores(video, "skip")):
            values_by_metric[name].append(value)
        metrics = {name: sum(values) / len(values) for name, values in values_by_metric.items()}
        optional = {name: checks.outcome(name) for name in checks.results if name not in (EVENTS, EXPRESSIONS)}
        failed = {name: result.reason for name, result in optional.items() if result.status != "scored"}
        reason = " ".join(f"The check {name} failed: {why}" for name, why in failed.items())
        metrics |= dict.fromkeys(failed, math.nan)
        event_scores = tuple(map(EventScore.of, events))
        return cls(status, reason, metrics["completion"], reward(events), event_scores, metrics, cost)


class Rewards(list[float]):
    """A reward for each video, or NaN. `reasons` has the cause of each NaN, by the video's place in the list."""

    def __init__(self, scores: Iterable[Score] = ()) -> None:
        listed = list(scores)
        super().__init__(score.reward for score in listed)
        self.reasons = {number: score.reason for number, score in enumerate(listed) if score.status != "scored"}

    def filled(self, prompts: Sequence[object]) -> list[float]:
        """Return the rewards with each NaN replaced by the mean of its prompt's other videos, which gives it no
        advantage.

        Where its prompt has no reward, the mean of the batch is taken, or else 0.
        """
        known = [(prompt, value) for prompt, value in zip(prompts, self, strict=True) if not math.isnan(value)]
        result = []
        for prompt, value in zip(prompts, self, strict=True):
            if math.isnan(value):
                others = [other for other_prompt, other in known if other_prompt == prompt] or [
                    other for _, other in known
                ]
                value = sum(others) / len(others) if others else 0.0
            result.append(value)
        return result
