"""Stores each check's results, and assembles them into verdicts. The one place that says whether a video is judged."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from t2v_eval.core import EVENTS, EXPRESSIONS, CheckResult, Instrument, Prompt, Status, Usage, Verdict
from t2v_eval.runs.folder import Run
from t2v_eval.runs.format1 import StoredVote
from t2v_eval.runs.records import Item, verdict_key
from t2v_eval.runs.store import Store

NOT_JUDGED = CheckResult(status="missing", reason="not judged yet")


class VideoChecks:
    """One video's results under one instrument: for each check that applies to it, by vote."""

    def __init__(self, prompt: Prompt, results: dict[str, dict[int, CheckResult]]) -> None:
        self.prompt, self.results = prompt, results

    def outcome(self, check: str) -> CheckResult:
        """A vote that succeeded, or else the failure to show."""
        return _best(self.results[check].values())

    @property
    def status(self) -> tuple[Status, str]:
        """Scored once each check that decides events has one successful vote, however many were asked for."""
        result = _first_failure(self.outcome(check) for check in (EVENTS, EXPRESSIONS) if check in self.results)
        return result.status, result.reason

    def owed(self, votes: Mapping[str, int]) -> list[tuple[int, str]]:
        """The vote numbers and checks still to run, given the votes wanted of each check. A refusal is final."""
        owed = []
        for check, count in votes.items():
            results = self.results.get(check, {})
            final = {
                n for n, one in results.items() if one.status in {"scored", "judge_refused"} and not one.recoverable
            }
            if check in self.results and not (count == 1 and final):
                owed += [(number, check) for number in range(count) if number not in final]
        return sorted(owed, key=lambda pair: pair[0])

    def add(self, check: str, vote: int, result: CheckResult) -> None:
        self.results[check][vote] = result
        self.__dict__.pop("verdicts", None)

    @cached_property
    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(map(self._verdict, sorted(self.results[EVENTS])))

    def _verdict(self, vote: int) -> Verdict:
        own = {check: results[vote] for check, results in self.results.items() if vote in results}
        deciding, found = [events := own[EVENTS]], events.findings
        if EXPRESSIONS in self.results:  # it is read and not sampled, so one result serves every vote
            deciding.append(faces := _best([own.get(EXPRESSIONS, NOT_JUDGED), *self.results[EXPRESSIONS].values()]))
            wanted = self.prompt.expressions
            found = {at: one for at, one in found.items() if at not in wanted}
            found |= {at: one for at, one in faces.findings.items() if at in wanted}
        result = _first_failure(deciding)
        whole = result.status == "scored"
        return Verdict.model_construct(
            status=result.status,
            reason=result.reason,
            vote=vote,
            findings=tuple(found[at] for at in sorted(found)) if whole else (),
            partial={} if whole else found,
            answers=tuple(answer for one in own.values() for answer in one.answers),
            scores={check: one.score for check, one in own.items() if one.score is not None},
            frames=events.frames,
            exchanges=tuple(exchange for one in own.values() for exchange in one.exchanges),
            usage=Usage.total(one.usage for one in own.values()) if len(own) > 1 else events.usage,
            environment=events.environment,
        )


class VerdictStore:
    """The records of an instrument's checks. A check's folder is shared by every instrument that asks it alike."""

    def __init__(self, run: Run, instrument: Instrument) -> None:
        self._votes, key_of = instrument.votes, run.instruments.check_key
        keys = {check: key_of(instrument, check) for check in instrument.checks}
        self.stores = {check: Store(run.path / "checks" / key, CheckResult) for check, key in keys.items()}
        self._format1 = [
            (Store(folder, StoredVote), old, {check for check in old.checks if key_of(old, check) == keys.get(check)})
            for folder, old, *_ in run.instruments.entries()
            if any(folder.glob("??"))
        ]

    def read(self, item: Item, sha256: str | None) -> VideoChecks:
        checks = [check for check in self.stores if check != EXPRESSIONS or item.prompt.expressions]
        found = VideoChecks(item.prompt, {check: {} for check in checks})
        for vote in range(self._votes) if sha256 else ():
            key = f"{verdict_key(item, sha256)}.{vote}"
            stored = cache(lambda store, key=key: store.get(key)) if self._format1 else None
            for check in checks:
                result = self.stores[check].get(key)
                if stored and not result:
                    olds = [(stored(store), old) for store, old, served in self._format1 if check in served]
                    result = _best(one.result_of(check, old) for one, old in olds if one)
                if result and result is not NOT_JUDGED:
                    found.results[check][vote] = result
        return found

    def add(self, item: Item, sha256: str, check: str, vote: int, result: CheckResult) -> None:
        self.stores[check].put(f"{verdict_key(item, sha256)}.{vote}", result)


def _best(results: Iterable[CheckResult]) -> CheckResult:
    """A success; else a failure that may yet be mended; else a refusal."""
    ranks = {"scored": 0, "judge_refused": 2}
    return min(results, key=lambda one: 3 if one is NOT_JUDGED else ranks.get(one.status, 1), default=NOT_JUDGED)


def _first_failure(results: Iterable[CheckResult]) -> CheckResult:
    return min(results, key=lambda one: one.status == "scored")
