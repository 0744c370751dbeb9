"""Reads a run for a report: votes counted, thresholds applied, and a status for every video."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from t2v_eval.core import (
    EVENTS,
    Instrument,
    Prompt,
    Record,
    RunResult,
    Status,
    Unscored,
    Usage,
    Verdict,
    VideoResult,
    VoteRule,
)
from t2v_eval.errors import InputError
from t2v_eval.metrics.correction import as_labelled, corrected_metrics, error_rates
from t2v_eval.metrics.sequential import repeated_intervals
from t2v_eval.metrics.summary import summarise
from t2v_eval.metrics.votes import count_votes, settled
from t2v_eval.runs.calibration import Audited, audited, benchmark_of
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import all_labels, people_labels
from t2v_eval.runs.label_results import answers_by_video, random_sample, with_labels
from t2v_eval.runs.notes import NOT_DRAWN_AT_RANDOM, STOPPED_EARLY, RunNote, VideoTally, label_notes, run_notes
from t2v_eval.runs.purchases import other_costs, unreceipted_costs
from t2v_eval.runs.records import Item, Manifest, VideoRecord, check_key, common_format, items_of
from t2v_eval.runs.stopping import read_stopping
from t2v_eval.runs.store import read_record
from t2v_eval.runs.verdicts import NOT_JUDGED, StoredVotes, VerdictStore, VideoChecks
from t2v_eval.runs.video_files import has_changed_shot, may_use

PEOPLE = "people"
VOTES_KEPT = 500  # the votes of this many videos are held in memory


class _PaidReply(Record):
    """The part of a stored reply that says what it cost."""

    usage: Usage = Usage()


def results_of(
    run: Run, vote: VoteRule = "unanimous", unscored: Unscored = "skip", panel: bool = False
) -> list[RunResult]:
    """Return a result for each of the run's instruments or, with `panel`, one in which they all vote together."""
    instruments = run.instruments.all()
    if panel or not instruments:
        return [result_of(run, _distinct_voters(run, instruments), vote, unscored)]
    return [result_of(run, [instrument], vote, unscored) for instrument in instruments]


def result_of(
    run: Run, judges: Sequence[Instrument], vote: VoteRule = "unanimous", unscored: Unscored = "skip"
) -> RunResult:
    """Return the run's scores and notes, with the votes of all `judges` counted together."""
    reader = _VideoResultReader(run, judges, vote)
    videos = tuple(map(reader.read, run.each_item()))
    judge_names = {instrument.judge for instrument in judges}
    # A judge that stands in for people does not correct itself.
    labels = [label for label in all_labels(run) if not (label.source == "judge" and label.labeller in judge_names)]
    sample = random_sample(run.path, labels, [video for video in videos if video.events] if labels else ())
    videos = with_labels(videos, sample.answers)
    stopping = read_stopping(run.path)
    looks = stopping.looks if stopping else ()
    corrected = repeated_intervals(corrected_metrics(videos, unscored), looks)
    benchmark = benchmark_of(run, judges[0]) if len(judges) == 1 else None

    instrument = _combined_instrument(judges)
    if instrument and reader.tally.by_vote_count and not reader.stopped_early:
        # A few videos with further votes do not make another method.
        usual_votes = reader.tally.by_vote_count.most_common(1)[0][0]
        instrument = instrument.model_copy(update={"votes": usual_votes})

    notes = list(run_notes(run, judges, videos, reader.tally, reader.audit))
    if corrected:
        notes += label_notes(videos, sample)
    notes.append(RunNote(sample.why_not_all, names_command=True))
    if stopping:
        notes.append(RunNote(STOPPED_EARLY))
    if benchmark:
        notes.append(RunNote(str(benchmark)))
    notes = [note for note in notes if note.text]

    return RunResult(
        folder=run.path,
        model=run.manifest.model,
        suite=run.manifest.suite,
        suite_name=run.manifest.suite_name,
        terms=run.manifest.terms,
        format=common_format(reader.formats),
        instrument=instrument,
        vote=vote,
        unscored=unscored,
        videos=videos,
        counts=_count_statuses(videos),
        metrics=repeated_intervals(summarise(videos, unscored), looks),
        stopping=stopping,
        unused_labels=sample.why_not_all,
        calibration=reader.audit.calibration,
        generation_cost=(reader.cost + other_costs(run, reader.record_count)).cost,
        judging=_judging_usage(run, judges),
        notes=tuple(dict.fromkeys(note.text for note in notes)),
        command_notes=tuple(note.text for note in notes if note.names_command),
        corrected=corrected,
        errors=error_rates(videos),
        given_folder=run.given_path,
        suite_files=run.suite_files,
        generator_settings=run.manifest.generator.settings if run.manifest.generator else None,
        benchmark=benchmark,
        may_rewrite=reader.may_rewrite,
        unfit=_why_unfit(run, judges),
    )


def _why_unfit(run: Run, judges: Sequence[Instrument]) -> str:
    """Return why these judges' scores must name no winner, or an empty string if they may name one."""
    if any(instrument.is_small for instrument in judges):
        return "is small"
    for instrument in judges:
        result = benchmark_of(run, instrument)
        if result and result.fails(with_faces=any(prompt.expressions for prompt in run.prompts)):
            return "has failed the people benchmark"
    return ""


def people_result(run: Run, unscored: Unscored = "skip") -> RunResult:
    """Return the run's result as scored by people's labels alone, without any judge."""
    unjudged = result_of(run, [], "majority")
    labels = people_labels(run.path)
    answers = answers_by_video(labels, unjudged.videos)
    labelled = with_labels(unjudged.videos, answers)
    videos = tuple(as_labelled(video) if video.file or video.labels else video for video in labelled)
    if unscored == "zero" and any(video.file and not video.scored for video in videos):
        raise InputError(f"--unscored zero would count the unlabelled videos of {run.path} as 0. Leave it out.")
    notes = unjudged.notes
    if random_sample(run.path, labels, [video for video in unjudged.videos if video.file]).why_not_all:
        notes += (NOT_DRAWN_AT_RANDOM,)
    return replace(
        unjudged,
        instrument=Instrument(judge=PEOPLE, protocol="labels"),
        unscored=unscored,
        videos=videos,
        counts=_count_statuses(videos),
        metrics=repeated_intervals(summarise(videos, unscored), unjudged.looks),
        notes=notes,
        corrected={},
        errors={},
    )


class _VideoResultReader:
    """Reads a run's videos one at a time, and adds up their costs, formats and the counts for the run's notes."""

    def __init__(self, run: Run, judges: Sequence[Instrument], rule: VoteRule) -> None:
        self._run, self._rule = run, rule
        self._stores = [VerdictStore(run, instrument) for instrument in judges]
        self._brief_stores = [VerdictStore(run, instrument, brief=True) for instrument in judges]
        # For each judge, the votes that were asked for if it may have stopped early, and otherwise 0.
        self._early_stop_votes = [judge.votes if run.instruments.stops_early(judge) else 0 for judge in judges]
        self._shared_statuses: dict[tuple[tuple[str, Status], ...], dict[str, Status]] = {}
        self._read_votes = partial(_read_votes, self._stores, run.manifest)
        self.audit = audited(run, judges[0]) if len(judges) == 1 else Audited(None, ())
        self._threshold = self.audit.threshold
        self.tally = VideoTally()
        self.stopped_early = False  # on any video
        self.may_rewrite = False
        self.record_count = 0
        self.cost = Usage()
        self.formats = Counter[tuple[int, int, float, float]]()  # by width, height, frame rate and length

    def read(self, item: Item) -> VideoResult:
        """Return the status of an item's video, and its events with the votes counted."""
        prompt, seed, record = item.prompt, item.seed, self._run.videos.get(item.key)
        if record is None:
            return VideoResult(prompt, seed, "missing", "not generated yet" if self._run.made_here else "no video")
        self._add_to_totals(record)
        if record.status != "ready":
            return VideoResult(prompt, seed, record.status, record.reason)
        file, stamp = self._run.locate(record), self._run.stamp_of(record)
        if stamp and has_changed_shot(record):
            return VideoResult(prompt, seed, "missing", "one of its shots has changed: score their folder again", file)
        if stamp and record.sha256:
            current_hash = self._run.hash_of(record, stamp)
            if current_hash != record.sha256:
                what = "the run" if may_use(self._run, record, current_hash) else "its folder"
                return VideoResult(prompt, seed, "missing", f"the file has changed: score {what} again", file)
        return self._read_verdicts(item, record, file, file_exists=bool(stamp))

    def _add_to_totals(self, record: VideoRecord) -> None:
        self.record_count += 1
        self.tally.add_record(record)
        if any(clip.may_be_rewritten for clip in record.clips):
            self.may_rewrite = True
        for cost in unreceipted_costs(record):
            self.cost += Usage(cost=cost)
        if info := record.info:
            self.formats[info.width, info.height, round(info.fps, 2), info.duration] += 1

    def _read_verdicts(self, item: Item, record: VideoRecord, file: Path | None, file_exists: bool) -> VideoResult:
        """Return the result of a video that is ready and unchanged, from each judge's stored votes."""
        prompt, seed = item.prompt, item.seed
        keeps_votes = self.record_count <= VOTES_KEPT
        stores = self._stores if keeps_votes else self._brief_stores
        judge_results = [store.read(item, record.sha256) for store in stores]
        status, reason = _panel_status(judge_results)
        if status == "missing" and file and not file_exists:
            reason = "the file is gone"
        elif status == "missing" and file_exists and not record.sha256 and not may_use(self._run, record, ""):
            reason = "not judged yet: score its folder again"
        stopped_early = self._check_early_stop(prompt, judge_results)
        votes = tuple(verdict for judge_result in judge_results for verdict in judge_result.verdicts)
        panel_is_waiting = status == "missing" and len(judge_results) > 1
        events = () if panel_is_waiting else count_votes(prompt, votes, self._rule, self._threshold)
        checks = self._check_statuses(judge_results)
        self.tally.add_votes(votes)
        if status == "scored":
            self.tally.add_scored(votes, checks, stopped_early)
        kept_votes = votes if keeps_votes else StoredVotes(votes, self._read_votes, prompt, seed, record.sha256)
        return VideoResult(
            prompt, seed, status, reason, file, record.sha256, events, kept_votes, checks, seconds=self._seconds(record)
        )

    def _check_early_stop(self, prompt: Prompt, judge_results: Sequence[VideoChecks]) -> bool:
        """Return whether a judge stopped voting early on a video. Raise if the vote rule needs the other votes."""
        stopped_early = any(
            len(judge_result.verdicts) < asked and settled(prompt, judge_result.verdicts, self._threshold)
            for judge_result, asked in zip(judge_results, self._early_stop_votes, strict=True)
        )
        if not stopped_early:
            return False
        if self._rule != "unanimous":
            raise InputError(
                f"--vote {self._rule} is unavailable for {self._run.path}: voting stopped early where the unanimous "
                "result was settled. Run score again without --early-stop to cast the rest."
            )
        self.stopped_early = True
        return True

    def _check_statuses(self, judge_results: Sequence[VideoChecks]) -> dict[str, Status]:
        """Return each check's status: "scored" if any judge scored it. Videos share equal dicts, to save memory."""
        outcomes = tuple(
            (name, judge_result.outcome(name).status) for judge_result in judge_results for name in judge_result.results
        )
        if outcomes not in self._shared_statuses:
            scored: dict[str, Status] = {name: status for name, status in outcomes if status == "scored"}
            self._shared_statuses[outcomes] = dict(outcomes) | scored
        return self._shared_statuses[outcomes]

    def _seconds(self, record: VideoRecord) -> float | None:
        """Return the video's length, or None if it is unknown or the generator is not a model."""
        generator = self._run.manifest.generator
        if generator and generator.kind != "model":  # a drawing takes the time that it needs
            return None
        return record.info.duration if record.info else None


def _panel_status(judge_results: Sequence[VideoChecks]) -> tuple[Status, str]:
    """Return a video's status and reason over all judges.

    It is missing until each judge has a result. After that, one success is enough.
    """
    if not judge_results:
        return NOT_JUDGED.status, NOT_JUDGED.reason
    precedence = {"missing": 0, "scored": 1, "judge_refused": 3}  # any other status is 2
    statuses = [judge_result.status for judge_result in judge_results]
    return min(statuses, key=lambda status_and_reason: precedence.get(status_and_reason[0], 2))


def _count_statuses(videos: Sequence[VideoResult]) -> dict[Status, int]:
    counts = Counter(video.status for video in videos)
    return {status: counts[status] for status in get_args(Status)}


def _read_votes(
    stores: Sequence[VerdictStore], manifest: Manifest, prompt: Prompt, seed: int, sha256: str | None
) -> tuple[Verdict, ...]:
    """Read a video's complete votes from the run's folder."""
    (item,) = (item for item in items_of(prompt, manifest) if item.seed == seed)
    return tuple(verdict for store in stores for verdict in store.read(item, sha256).verdicts)


def _distinct_voters(run: Run, instruments: Sequence[Instrument]) -> list[Instrument]:
    """Return the instruments of a panel, so that no stored vote counts twice.

    Of instruments that share their verdicts on events, the one that has scored most videos is kept.
    """
    by_events_key: dict[str, list[Instrument]] = {}
    for instrument in instruments:
        by_events_key.setdefault(check_key(instrument, EVENTS), []).append(instrument)
    voters = []
    for sharing in by_events_key.values():
        if len(sharing) == 1:
            voters.append(sharing[0])
        else:
            voters.append(max(sharing, key=lambda instrument: result_of(run, [instrument]).counts["scored"]))
    return voters


def _combined_instrument(judges: Sequence[Instrument]) -> Instrument | None:
    """Return one instrument that describes all the judges, or None if there are none."""
    if len(judges) < 2:
        return judges[0] if judges else None
    return Instrument(
        judge=" + ".join(instrument.judge for instrument in judges),
        protocol=" + ".join(dict.fromkeys(instrument.protocol for instrument in judges)),
        settings={"panel": [instrument.as_dict() for instrument in judges]},
        votes=sum(instrument.votes for instrument in judges),
    )


def _judging_usage(run: Run, judges: Sequence[Instrument]) -> Usage:
    """Return all that the judges have cost in this run, under any protocol, unusable replies included."""
    folders = {run.instruments.replies(instrument.judge, instrument.server) for instrument in judges}
    return Usage.total(map(_usage_of_replies, folders))


def _usage_of_replies(folder: Path) -> Usage:
    replies = (read_record(file, _PaidReply) for file in folder.rglob("[!.]*.json"))
    return Usage.total(reply.usage for reply in replies if reply)
