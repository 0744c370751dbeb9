"""Reading a run for a report: votes counted, thresholds applied, and a status for every video."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from t2v_eval.core.record import Record, collector_paused
from t2v_eval.core.result import RunResult, Unscored, VideoResult, VoteRule
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Instrument, Status, Verdict
from t2v_eval.errors import InputError
from t2v_eval.metrics.summary import summarise
from t2v_eval.metrics.votes import EVEN, count_votes, settled
from t2v_eval.runs.folder import Run, find_runs, replies_folder
from t2v_eval.runs.records import Item, VideoRecord, verdict_key
from t2v_eval.runs.store import read_record

NOT_JUDGED = "not judged yet"


class _PaidReply(Record):
    usage: Usage = Usage()


def load_results(
    folder: Path, *, vote: VoteRule = "unanimous", unscored: Unscored = "skip", panel: bool = False
) -> list[RunResult]:
    """Those of a run, or of each run in a sweep's folder."""
    return [result for path in find_runs(folder) for result in results_of(Run.open(path), vote, unscored, panel)]


def results_of(
    run: Run, vote: VoteRule = "unanimous", unscored: Unscored = "skip", panel: bool = False
) -> list[RunResult]:
    """A result per instrument. With `panel`, one in which they all vote together."""
    instruments = run.instruments()
    panels = [instruments] if panel or not instruments else [[instrument] for instrument in instruments]
    return [result_of(run, judges, vote, unscored) for judges in panels]


@collector_paused()
def result_of(run: Run, judges: Sequence[Instrument], vote: VoteRule, unscored: Unscored) -> RunResult:
    reader = _Reader(run, judges, vote)
    records = [run.videos.get(item.key) for item in run.items]
    videos = tuple(reader.video(item, record) for item, record in zip(run.items, records, strict=True))
    counts = Counter(video.status for video in videos)
    costs = [Usage(cost=clip.cost) for record in records if record for clip in record.clips if clip.cost != 0]
    return RunResult(
        folder=run.path,
        model=run.manifest.model,
        suite=run.manifest.suite,
        terms=run.manifest.terms,
        instrument=_as_one(judges),
        vote=vote,
        unscored=unscored,
        videos=videos,
        counts={status: counts[status] for status in get_args(Status)},
        metrics=summarise(videos, unscored),
        calibration=reader.calibration,
        generation_cost=Usage.total(costs).cost,
        judging=Usage.total(_spent(run, instrument) for instrument in judges),
        notes=_notes(run, judges, videos, reader.threshold),
    )


class _Reader:
    def __init__(self, run: Run, judges: Sequence[Instrument], rule: VoteRule) -> None:
        self._run, self._rule = run, rule
        self._stores = [(run.verdicts(instrument), instrument.votes) for instrument in judges]
        self.calibration = run.calibration(judges[0]) if len(judges) == 1 else None
        self.threshold = run.threshold(judges[0]) if len(judges) == 1 else EVEN

    def video(self, item: Item, record: VideoRecord | None) -> VideoResult:
        prompt, seed = item.prompt, item.seed
        if record is None:
            return VideoResult(
                prompt, seed, "missing", "not generated yet" if self._run.manifest.generator else "no video"
            )
        if record.status != "ready":
            return VideoResult(prompt, seed, record.status, record.reason)
        file, now = self._run.locate(record), self._run.stamp_of(record)
        if now and record.stamp and now[0] != record.stamp[0]:
            return VideoResult(prompt, seed, "missing", "the file has changed: score the run again", file)
        key = record.sha256 and verdict_key(item, record.sha256)
        votes = tuple(verdict for store, count in self._stores if key for verdict in store.votes(key, count))
        scored = [verdict for verdict in votes if verdict.status == "scored"]
        status, reason = self._status(votes, scored)
        if status == "missing" and file and not now:
            reason = "the file is gone"
        events = count_votes(prompt, scored, self._rule, self.threshold) if status == "scored" else ()
        return VideoResult(prompt, seed, status, reason, file, record.sha256, events, votes)

    def _status(self, votes: Sequence[Verdict], scored: Sequence[Verdict]) -> tuple[Status, str]:
        if not votes:
            return "missing", NOT_JUDGED
        if not scored:
            worst = next((verdict for verdict in votes if verdict.status != "judge_refused"), votes[0])
            return worst.status, worst.reason
        if len(votes) == sum(count for _, count in self._stores):
            return "scored", ""
        if not settled(scored, self.threshold):
            return "missing", "not all its votes have been cast"
        if self._rule != "unanimous":
            raise InputError(
                f"--vote {self._rule} is unavailable for {self._run.path}: voting stopped early where the unanimous "
                "result was settled. Run score again without --early-stop to cast the rest."
            )
        return "scored", ""


def _as_one(judges: Sequence[Instrument]) -> Instrument | None:
    if len(judges) < 2:
        return judges[0] if judges else None
    return Instrument(
        judge=" + ".join(instrument.judge for instrument in judges),
        protocol=" + ".join(dict.fromkeys(instrument.protocol for instrument in judges)),
        settings={"panel": [instrument.as_dict() for instrument in judges]},
        votes=sum(instrument.votes for instrument in judges),
    )


def _spent(run: Run, instrument: Instrument) -> Usage:
    """All that this judge has cost in this run, under any protocol, unusable replies included."""
    replies = (read_record(file, _PaidReply) for file in replies_folder(run.path, instrument.judge).rglob("[!.]*.json"))
    return Usage.total(reply.usage for reply in replies if reply)


def _notes(run: Run, judges: Sequence[Instrument], videos: Sequence[VideoResult], threshold: float) -> tuple[str, ...]:
    notes = [run.manifest.generator.note if run.manifest.generator else "", *(instrument.note for instrument in judges)]
    scored = [video for video in videos if video.status == "scored"]
    if short := sum(any(verdict.status != "scored" for verdict in video.votes) for video in scored):
        notes.append(f"{short} of the scored videos rest on fewer votes than asked for: others failed or were refused.")
    if threshold != EVEN:
        notes.append(f"Actions count as done above p = {threshold:.3g}, a threshold fitted by audit.")
    return tuple(dict.fromkeys(filter(None, notes)))
