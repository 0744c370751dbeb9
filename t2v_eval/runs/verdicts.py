"""Stores each check's results, and assembles them into verdicts. The one place that says whether a video is judged."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import Field

from t2v_eval.core import (
    EVENTS,
    EXPRESSIONS,
    CheckResult,
    Exchange,
    Instrument,
    Prompt,
    Status,
    Usage,
    Verdict,
)
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import Item, check_key, verdict_key
from t2v_eval.runs.store import Store

NOT_JUDGED = CheckResult(status="missing", reason="not judged yet")

Reread = Callable[[Prompt, int, str | None], tuple[Verdict, ...]]  # reads votes, by story, seed and the video's hash


class _BriefResult(CheckResult):
    """A `CheckResult` that skips its large fields when parsed, by giving them an alias that no record has."""

    frames: tuple[float, ...] = Field((), validation_alias="-")
    exchanges: tuple[Exchange, ...] = Field((), validation_alias="-")
    usage: Usage = Field(Usage(), validation_alias="-")
    environment: dict[str, Any] = Field(default_factory=dict, validation_alias="-")


class VideoChecks:
    """One video's results under one instrument: for each check that applies to it, by vote."""

    def __init__(self, prompt: Prompt, results: dict[str, dict[int, CheckResult]]) -> None:
        self.prompt, self.results = prompt, results
        self._verdicts: tuple[Verdict, ...] | None = None

    def outcome(self, check: str) -> CheckResult:
        """Return the result of a vote in which this check succeeded, or else the failure to show."""
        return best_result(self.results[check].values())

    @property
    def status(self) -> tuple[Status, str]:
        """The video's status and reason. It is scored once each check that decides events has one good vote."""
        result = self.outcome(EVENTS)
        if result.status == "scored" and EXPRESSIONS in self.results:
            result = _first_failure([result, self.outcome(EXPRESSIONS)])
        return result.status, result.reason

    def pending(self, votes: Mapping[str, int]) -> list[tuple[int, str]]:
        """Return the (vote number, check) pairs still to run, given how many votes each check should have.

        A failed vote is run again, but a refusal is final.
        """
        pending = []
        for check, wanted in votes.items():
            if check not in self.results:
                continue
            results = self.results[check]
            finished = {number for number, result in results.items() if result.status in {"scored", "judge_refused"}}
            if wanted == 1 and finished:  # any one vote will do, whatever its number
                continue
            pending += [(number, check) for number in range(wanted) if number not in finished]
        return sorted(pending, key=lambda pair: pair[0])

    def add(self, check: str, vote: int, result: CheckResult) -> None:
        """Add a check's result for one vote, in memory only."""
        self.results[check][vote] = result
        self._verdicts = None

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """A verdict for each vote in which the events were checked."""
        if self._verdicts is None:
            self._verdicts = tuple(map(self._verdict, sorted(self.results[EVENTS])))
        return self._verdicts

    def _verdict(self, vote: int) -> Verdict:
        """Combine the results of all checks in one vote into a verdict."""
        by_check = {check: results[vote] for check, results in self.results.items() if vote in results}
        events = by_check[EVENTS]
        outcome, findings = events, events.findings
        if EXPRESSIONS in self.results:  # faces are read and not sampled, so one result serves every vote
            faces = best_result([by_check.get(EXPRESSIONS, NOT_JUDGED), *self.results[EXPRESSIONS].values()])
            outcome = _first_failure([events, faces])
            expressions = self.prompt.expressions
            findings = {index: finding for index, finding in findings.items() if index not in expressions}
            findings |= {index: finding for index, finding in faces.findings.items() if index in expressions}
        is_scored = outcome.status == "scored"
        return Verdict(
            status=outcome.status,
            reason=outcome.reason,
            vote=vote,
            findings=tuple(findings[index] for index in sorted(findings)) if is_scored else (),
            partial={} if is_scored else findings,
            answers=tuple(answer for result in by_check.values() for answer in result.answers),
            scores={check: result.score for check, result in by_check.items() if result.score is not None},
            frames=events.frames,
            exchanges=tuple(exchange for result in by_check.values() for exchange in result.exchanges),
            usage=Usage.total(result.usage for result in by_check.values()),
            environment=events.environment,
        )


class VerdictStore:
    """The records of an instrument's checks. A check's folder is shared by every instrument that asks it alike."""

    def __init__(self, run: Run, instrument: Instrument, brief: bool = False) -> None:
        """With `brief`, results are read without their frames, exchanges, usage and environment."""
        self._run, self._votes = run, instrument.votes  # the run keeps a temporary copy of its records alive
        kind = _BriefResult if brief else CheckResult
        self.stores = {
            check: Store(run.data / "checks" / check_key(instrument, check), kind) for check in instrument.checks
        }

    def read(self, item: Item, sha256: str | None) -> VideoChecks:
        """Read all stored results for the item's video with this hash. There are none if the hash is None."""
        checks = [check for check in self.stores if check != EXPRESSIONS or item.prompt.expressions]
        video_checks = VideoChecks(item.prompt, {check: {} for check in checks})
        if not sha256:
            return video_checks
        key = verdict_key(item, sha256)
        for vote in range(self._votes):
            for check in checks:
                if result := self.stores[check].get(f"{key}.{vote}"):
                    video_checks.add(check, vote, result)
        return video_checks

    def add(self, item: Item, sha256: str, check: str, vote: int, result: CheckResult) -> None:
        """Write a check's result for one vote on a video."""
        self.stores[check].put(f"{verdict_key(item, sha256)}.{vote}", result)


def best_result(results: Collection[CheckResult]) -> CheckResult:
    """Return a success if there is one, else a failure that can be retried, else a refusal, else `NOT_JUDGED`."""

    def rank(result: CheckResult) -> int:
        if result is NOT_JUDGED:
            return 3
        return {"scored": 0, "judge_refused": 2}.get(result.status, 1)

    return min(results, key=rank, default=NOT_JUDGED)


def _first_failure(results: Sequence[CheckResult]) -> CheckResult:
    """Return the first result that is not scored, or the first of all if every one is."""
    for result in results:
        if result.status != "scored":
            return result
    return results[0]


class StoredVotes(Sequence[Verdict]):
    """A video's votes, read from disk whenever they are looked at, so that a large run fits in memory.

    Only `brief` is kept: each vote's status, answers and scores, which is all that metrics read.
    """

    def __init__(self, votes: Sequence[Verdict], reread: Reread, prompt: Prompt, seed: int, sha256: str | None) -> None:
        self._reread, self._prompt, self._seed, self._sha256 = reread, prompt, seed, sha256
        if any(vote.answers or vote.scores for vote in votes):
            self.brief = tuple(Verdict(status=vote.status, answers=vote.answers, scores=vote.scores) for vote in votes)
        else:
            self.brief = _status_only_votes(*(vote.status for vote in votes))

    def __len__(self) -> int:
        return len(self.brief)

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self._reread(self._prompt, self._seed, self._sha256))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle or copy as a plain tuple of the full votes."""
        return tuple, (tuple(self),)


@cache
def _status_only_votes(*statuses: Status) -> tuple[Verdict, ...]:
    """Return votes that hold only a status. They are cached, so that videos share them."""
    return tuple(Verdict(status=status) for status in statuses)
