"""Stores each check's results, and assembles them into verdicts. The one place that says whether a video is judged."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import Field

from t2v_eval.core import (
    EVENTS,
    EXPRESSIONS,
    Answer,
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


class _BriefResult(CheckResult):
    """No record has a key "-", so these are not read."""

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
        """A vote that succeeded, or else the failure to show."""
        return best_result(self.results[check].values())

    @property
    def status(self) -> tuple[Status, str]:
        """Scored once each check that decides events has one successful vote, however many were asked for."""
        result = self.outcome(EVENTS)
        if result.status == "scored" and EXPRESSIONS in self.results:
            result = _first_failure([result, self.outcome(EXPRESSIONS)])
        return result.status, result.reason

    def owed(self, votes: Mapping[str, int]) -> list[tuple[int, str]]:
        """The vote numbers and checks still to run, given the votes wanted of each check. A refusal is final."""
        owed = []
        for check, count in votes.items():
            results = self.results.get(check, {})
            final = {n for n, one in results.items() if one.status in {"scored", "judge_refused"}}
            if check in self.results and not (count == 1 and final):
                owed += [(number, check) for number in range(count) if number not in final]
        return sorted(owed, key=lambda pair: pair[0])

    def add(self, check: str, vote: int, result: CheckResult) -> None:
        self.results[check][vote] = result
        self._verdicts = None

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        if self._verdicts is None:
            self._verdicts = tuple(map(self._verdict, sorted(self.results[EVENTS])))
        return self._verdicts

    def _verdict(self, vote: int) -> Verdict:
        own = {check: results[vote] for check, results in self.results.items() if vote in results}
        deciding, found = [events := own[EVENTS]], events.findings
        if EXPRESSIONS in self.results:  # it is read and not sampled, so one result serves every vote
            deciding.append(
                faces := best_result([own.get(EXPRESSIONS, NOT_JUDGED), *self.results[EXPRESSIONS].values()])
            )
            wanted = self.prompt.expressions
            found = {at: one for at, one in found.items() if at not in wanted}
            found |= {at: one for at, one in faces.findings.items() if at in wanted}
        result = _first_failure(deciding)
        whole = result.status == "scored"
        answers: tuple[Answer, ...] = ()
        exchanges: tuple[Exchange, ...] = ()
        scores = {}
        for check, one in own.items():
            answers, exchanges = answers + one.answers, exchanges + one.exchanges
            if one.score is not None:
                scores[check] = one.score
        return Verdict(
            status=result.status,
            reason=result.reason,
            vote=vote,
            findings=tuple([found[at] for at in sorted(found)]) if whole else (),
            partial={} if whole else found,
            answers=answers,
            scores=scores,
            frames=events.frames,
            exchanges=exchanges,
            usage=Usage.total(one.usage for one in own.values()) if len(own) > 1 else events.usage,
            environment=events.environment,
        )


class VerdictStore:
    """The records of an instrument's checks. A check's folder is shared by every instrument that asks it alike."""

    def __init__(self, run: Run, instrument: Instrument, brief: bool = False) -> None:
        """With `brief` it serves one quick reading of what exists by now, without what was sent and received."""
        self._run, self._votes = run, instrument.votes  # the run keeps a temporary copy of its records alive
        kind = _BriefResult if brief else CheckResult
        self.stores = {
            check: Store(run.data / "checks" / check_key(instrument, check), kind) for check in instrument.checks
        }
        self._absent = {check for check, store in self.stores.items() if brief and not store.folder.exists()}

    def read(self, item: Item, sha256: str | None) -> VideoChecks:
        checks = [check for check in self.stores if check != EXPRESSIONS or item.prompt.expressions]
        found = VideoChecks(item.prompt, {check: {} for check in checks})
        video = sha256 and verdict_key(item, sha256)
        for vote in range(self._votes) if video else ():
            key = f"{video}.{vote}"
            for check in checks:
                if check not in self._absent and (result := self.stores[check].get(key)):
                    found.results[check][vote] = result
        return found

    def add(self, item: Item, sha256: str, check: str, vote: int, result: CheckResult) -> None:
        self.stores[check].put(f"{verdict_key(item, sha256)}.{vote}", result)


def best_result(results: Collection[CheckResult]) -> CheckResult:
    """A success; else a failure that may yet be mended; else a refusal."""
    if len(results) == 1:
        return next(iter(results))
    ranks = {"scored": 0, "judge_refused": 2}
    return min(results, key=lambda one: 3 if one is NOT_JUDGED else ranks.get(one.status, 1), default=NOT_JUDGED)


def _first_failure(results: Sequence[CheckResult]) -> CheckResult:
    for result in results:
        if result.status != "scored":
            return result
    return results[0]


Reread = Callable[[Prompt, int, str | None], tuple[Verdict, ...]]  # by story, seed and the video's hash


class StoredVotes(Sequence[Verdict]):
    """`brief` has each vote's status, answers and scores, which is all that metrics read."""

    __slots__ = ("_prompt", "_reread", "_seed", "_sha256", "brief")

    def __init__(self, votes: Sequence[Verdict], reread: Reread, prompt: Prompt, seed: int, sha256: str | None) -> None:
        self._reread, self._prompt, self._seed, self._sha256 = reread, prompt, seed, sha256
        if any(vote.answers or vote.scores for vote in votes):
            self.brief = tuple(Verdict(status=one.status, answers=one.answers, scores=one.scores) for one in votes)
        else:
            self.brief = _bare(*(vote.status for vote in votes))

    def __len__(self) -> int:
        return len(self.brief)

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self._reread(self._prompt, self._seed, self._sha256))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)


@cache
def _bare(*statuses: Status) -> tuple[Verdict, ...]:
    return tuple(Verdict(status=status) for status in statuses)
