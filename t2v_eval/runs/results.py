"""Reads a run for a report: votes counted, thresholds applied, and a status for every video."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import get_args

from t2v_eval.checks.motion import BLANK, STILL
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
from t2v_eval.generators.base import CHAIN
from t2v_eval.metrics.correction import as_labelled, corrected_metrics, error_rates
from t2v_eval.metrics.ranking import ranked_metric
from t2v_eval.metrics.sequence import without_times
from t2v_eval.metrics.sequential import repeated_intervals
from t2v_eval.metrics.summary import is_timed, summarise
from t2v_eval.metrics.votes import EVEN, count_votes, settled, successful
from t2v_eval.runs.calibration import Audited, audited, benchmark_of
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import all_labels, people_labels
from t2v_eval.runs.label_results import answers_by_video, provenance, random_sample, with_labels
from t2v_eval.runs.purchases import other_costs, unreceipted
from t2v_eval.runs.records import Item, Manifest, VideoRecord, check_key, common_format, items_of
from t2v_eval.runs.stopping import read_stopping
from t2v_eval.runs.store import read_record
from t2v_eval.runs.verdicts import NOT_JUDGED, StoredVotes, VerdictStore, VideoChecks
from t2v_eval.runs.video_files import has_changed_shot, may_use
from t2v_eval.staging.lint_twins import keyword_fault
from t2v_eval.staging.timing import SLACK, seconds_needed

PEOPLE = "people"
VOTES_KEPT = 500  # the votes of this many videos are held in memory


class _PaidReply(Record):
    usage: Usage = Usage()


def results_of(
    run: Run, vote: VoteRule = "unanimous", unscored: Unscored = "skip", panel: bool = False
) -> list[RunResult]:
    """A result per instrument. With `panel`, one in which they all vote together."""
    instruments = run.instruments.all()
    panels = [_without_repeats(run, instruments)] if panel or not instruments else [[one] for one in instruments]
    return [result_of(run, judges, vote, unscored) for judges in panels]


def result_of(
    run: Run, judges: Sequence[Instrument], vote: VoteRule = "unanimous", unscored: Unscored = "skip"
) -> RunResult:
    reader = _VideoResultReader(run, judges, vote)
    videos = tuple(map(reader.video, run.each_item()))
    names = {one.judge for one in judges}  # a judge that stands in for people does not correct itself
    labels = [label for label in all_labels(run) if not (label.source == "judge" and label.labeller in names)]
    sample = random_sample(run.path, labels, [video for video in videos if video.events] if labels else ())
    videos = with_labels(videos, sample.answers)
    stopping = read_stopping(run.path)
    looks = stopping.looks if stopping else ()
    corrected = repeated_intervals(corrected_metrics(videos, unscored), looks)
    counts = Counter(video.status for video in videos)
    instrument = _as_one(judges)
    if (
        instrument and (cast := reader.cast) and not reader.stopped_early
    ):  # a few videos with further votes do not make another method
        instrument = instrument.model_copy(update={"votes": cast.most_common(1)[0][0]})
    notes = [
        *_notes(run, judges, videos, reader),
        *(provenance(videos, sample) if corrected else ()),
        sample.why_not_all,
    ]
    if stopping:
        notes.append(
            "Videos were made in rounds, until the comparisons were settled, so a score may rest on a random part of "
            "the stories. Intervals and p values allow for that. A difference that led to a stop tends to look too "
            "large."
        )
    benchmark = benchmark_of(run, judges[0]) if len(judges) == 1 else None
    if benchmark:
        notes.append(str(benchmark))
    return RunResult(
        folder=run.path,
        model=run.manifest.model,
        suite=run.manifest.suite,
        terms=run.manifest.terms,
        format=common_format(reader.formats),
        instrument=instrument,
        vote=vote,
        unscored=unscored,
        videos=videos,
        counts={status: counts[status] for status in get_args(Status)},
        metrics=repeated_intervals(summarise(videos, unscored), looks),
        stopping=stopping,
        unused_labels=sample.why_not_all,
        calibration=reader.audit.calibration,
        generation_cost=(reader.cost + other_costs(run, reader.records)).cost,
        judging=Usage.total(map(_spent, {run.instruments.replies(one.judge, one.server) for one in judges})),
        notes=tuple(dict.fromkeys(filter(None, notes))),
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
    """Why these judges' scores must name no winner. Empty if they may."""
    if any(instrument.is_small for instrument in judges):
        return "is small"
    for instrument in judges:
        result = benchmark_of(run, instrument)
        if result and result.fails(with_faces=any(prompt.expressions for prompt in run.prompts)):
            return "has failed the people benchmark"
    return ""


def people_result(run: Run, unscored: Unscored = "skip") -> RunResult:
    """The run as people's labels alone have it."""
    plain = result_of(run, [], "majority")
    labels = people_labels(run.path)
    answers = answers_by_video(labels, plain.videos)
    labelled = with_labels(plain.videos, answers)
    videos = tuple(as_labelled(video) if video.file or video.labels else video for video in labelled)
    if unscored == "zero" and any(video.file and not video.scored for video in videos):
        raise InputError(f"--unscored zero would count the unlabelled videos of {run.path} as 0. Leave it out.")
    counts = Counter(video.status for video in videos)
    notes = plain.notes
    if random_sample(run.path, labels, [video for video in plain.videos if video.file]).why_not_all:
        notes += ("Some labelled videos were not drawn at random, so these scores may not hold for the rest.",)
    return replace(
        plain,
        instrument=Instrument(judge=PEOPLE, protocol="labels"),
        unscored=unscored,
        videos=videos,
        counts={status: counts[status] for status in get_args(Status)},
        metrics=repeated_intervals(summarise(videos, unscored), plain.looks),
        notes=notes,
        corrected={},
        errors={},
    )


class _VideoResultReader:
    def __init__(self, run: Run, judges: Sequence[Instrument], rule: VoteRule) -> None:
        self._run, self._rule = run, rule
        self._stores = [VerdictStore(run, instrument) for instrument in judges]
        self._brief_stores = [VerdictStore(run, instrument, brief=True) for instrument in judges]
        self._stops = [instrument.votes if run.instruments.stops_early(instrument) else 0 for instrument in judges]
        self.audit = audited(run, judges[0]) if len(judges) == 1 else Audited(None, ())
        self.threshold = self.audit.threshold
        self.stopped_early: set[tuple[str, int]] = set()
        self.cast = Counter[int]()  # scored videos by their number of votes, unless those stopped early
        self.short = 0  # scored videos of which some vote failed
        self.lacking = Counter[tuple[str, Status]]()  # scored videos by each check that has no result
        self.may_rewrite = False
        self.rewritten = self.chained = 0  # videos whose prompt is known to be reworded, and those of several clips
        self.still = self.blank = 0  # videos in which the rule on motion decided
        self.records, self.cost, self.formats = 0, Usage(), Counter[tuple[int, int, float, float]]()
        self._checks: dict[tuple[tuple[str, Status], ...], dict[str, Status]] = {}
        self._reread = partial(_votes_of, self._stores, run.manifest)

    def video(self, item: Item) -> VideoResult:
        prompt, seed, record = item.prompt, item.seed, self._run.videos.get(item.key)
        if record is None:
            return VideoResult(prompt, seed, "missing", "not generated yet" if self._run.made_here else "no video")
        self.records += 1
        self.may_rewrite = self.may_rewrite or any(clip.may_be_rewritten for clip in record.clips)
        self.rewritten += any(clip.rewritten and clip.may_be_rewritten for clip in record.clips)
        self.chained += len(record.clips) > 1
        for cost in unreceipted(record):
            self.cost += Usage(cost=cost)
        if info := record.info:
            self.formats[info.width, info.height, round(info.fps, 2), info.duration] += 1
        if record.status != "ready":
            return VideoResult(prompt, seed, record.status, record.reason)
        file, now = self._run.locate(record), self._run.stamp_of(record)
        if now and has_changed_shot(record):
            return VideoResult(prompt, seed, "missing", "one of its shots has changed: score their folder again", file)
        if now and record.sha256 and (content := self._run.hash_of(record, now)) != record.sha256:
            what = "the run" if may_use(self._run, record, content) else "its folder"
            return VideoResult(prompt, seed, "missing", f"the file has changed: score {what} again", file)
        keeps = self.records <= VOTES_KEPT
        seats = [store.read(item, record.sha256) for store in (self._stores if keeps else self._brief_stores)]
        status, reason = seats[0].status if len(seats) == 1 else _panel_status(seats)
        if status == "missing" and file and not now:
            reason = "the file is gone"
        elif status == "missing" and now and not record.sha256 and not may_use(self._run, record, ""):
            reason = "not judged yet: score its folder again"
        for seat, asked in zip(seats, self._stops, strict=True) if any(self._stops) else ():
            if len(seat.verdicts) < asked and settled(prompt, seat.verdicts, self.threshold):
                self._note_early_stop(item)
        votes = seats[0].verdicts if len(seats) == 1 else tuple(one for seat in seats for one in seat.verdicts)
        reasons = [one.reason for vote in votes for one in vote.findings]
        self.still += STILL.reason in reasons
        self.blank += BLANK.reason in reasons
        waits = status == "missing" and len(seats) > 1
        events = () if waits else count_votes(prompt, votes, self._rule, self.threshold)
        outcomes = [(name, seat.outcome(name).status) for seat in seats for name in seat.results]
        if (checks := self._checks.get(tuple(outcomes))) is None:
            checks = self._checks[tuple(outcomes)] = dict(outcomes + [one for one in outcomes if one[1] == "scored"])
        if status == "scored":
            self.short += len(votes) > 1 and len(successful(votes)) < len(votes)
            if (prompt.id, seed) not in self.stopped_early:
                self.cast[len(votes)] += 1
            if len(checks) > 1:
                self.lacking.update(pair for pair in checks.items() if pair[1] != "scored")
        kept = votes if keeps else StoredVotes(votes, self._reread, prompt, seed, record.sha256)
        return VideoResult(
            prompt, seed, status, reason, file, record.sha256, events, kept, checks, seconds=self._seconds(record)
        )

    def _seconds(self, record: VideoRecord) -> float | None:
        generator = self._run.manifest.generator
        if generator and generator.kind != "model":  # a drawing takes the time that it needs
            return None
        return record.info.duration if record.info else None

    def _note_early_stop(self, item: Item) -> None:
        if self._rule != "unanimous":
            raise InputError(
                f"--vote {self._rule} is unavailable for {self._run.path}: voting stopped early where the unanimous "
                "result was settled. Run score again without --early-stop to cast the rest."
            )
        self.stopped_early.add((item.prompt.id, item.seed))


def _panel_status(seats: Sequence[VideoChecks]) -> tuple[Status, str]:
    """A panel waits for each of its judges. After that, one success is enough."""
    ranks, unjudged = {"missing": 0, "scored": 1, "judge_refused": 3}, (NOT_JUDGED.status, NOT_JUDGED.reason)
    return min((seat.status for seat in seats), key=lambda one: ranks.get(one[0], 2), default=unjudged)


def _votes_of(
    stores: Sequence[VerdictStore], manifest: Manifest, prompt: Prompt, seed: int, sha256: str | None
) -> tuple[Verdict, ...]:
    (item,) = (one for one in items_of(prompt, manifest) if one.seed == seed)
    return tuple(verdict for store in stores for verdict in store.read(item, sha256).verdicts)


def _without_repeats(run: Run, instruments: Sequence[Instrument]) -> list[Instrument]:
    """Of instruments that share their verdicts on events, keep the one that has scored most, so none votes twice."""
    seats: dict[str, list[Instrument]] = {}
    for instrument in instruments:
        seats.setdefault(check_key(instrument, EVENTS), []).append(instrument)
    return [
        max(alike, key=lambda one: result_of(run, [one]).counts["scored"]) if alike[1:] else alike[0]
        for alike in seats.values()
    ]


def _as_one(judges: Sequence[Instrument]) -> Instrument | None:
    if len(judges) < 2:
        return judges[0] if judges else None
    return Instrument(
        judge=" + ".join(instrument.judge for instrument in judges),
        protocol=" + ".join(dict.fromkeys(instrument.protocol for instrument in judges)),
        settings={"panel": [instrument.as_dict() for instrument in judges]},
        votes=sum(instrument.votes for instrument in judges),
    )


def _spent(replies: Path) -> Usage:
    """All that a judge has cost in this run, under any protocol, unusable replies included."""
    return Usage.total(reply.usage for file in replies.rglob("[!.]*.json") if (reply := read_record(file, _PaidReply)))


def _length_notes(manifest: Manifest, videos: Sequence[VideoResult]) -> Iterator[str]:
    if manifest.too_long:
        yield f"{manifest.too_long} of the suite's stories are left out, as too long for {manifest.seconds:g} s."
    lengths, needs = [], []
    for video in videos:
        if video.seconds and video.seconds + SLACK * max(len(video.prompt.shots), 1) < seconds_needed(video.prompt):
            lengths.append(video.seconds)
            needs.append(seconds_needed(video.prompt))
    if lengths:
        yield (
            f"{len(lengths)} of the videos are shorter than their stories need (a median of {median(lengths):.3g} s "
            f"against {median(needs):.3g} s), so their scores partly measure the lack of time."
        )


def _notes(
    run: Run, judges: Sequence[Instrument], videos: Sequence[VideoResult], reader: _VideoResultReader
) -> Iterator[str]:
    yield run.part
    yield run.manifest.generator.note if run.manifest.generator else ""
    yield from _length_notes(run.manifest, videos)
    if pictured := sum(bool(prompt.image) for prompt in run.prompts):
        yield f"{pictured} of the stories start from a given picture."
    if reader.chained and run.manifest.generator and run.manifest.generator.settings.get(CHAIN):
        yield "Each shot starts from the last frame of the one before."
    if reader.rewritten:
        yield f"The prompts of {reader.rewritten} videos were rewritten before the model saw them. The run records how."
    for reader_name, count in Counter(prompt.read_by for prompt in run.prompts if prompt.prose).items():
        yield f"{count} of the stories list no events. Theirs were found by {reader_name or 'rules, which are rough'}."
    if ranked_metric(run.prompts) == "right_inference" and any(prompt.twin for prompt in run.prompts):
        yield "No pair of twins is whole here, so a model that always shows one stock ending could get every inference."
    if fault := keyword_fault(run.prompts):
        yield f"A model could get these twins right without any belief: {fault}."
    for instrument in judges:
        yield instrument.note
        yield from run.instruments.doubts(instrument)
    scored = [video for video in videos if video.scored]
    if short := reader.short:
        yield f"{short} of the scored videos rest on fewer votes than asked for: others failed or were refused."
    if len(cast := reader.cast) > 1:
        spread = ", ".join(f"{count} with {votes}" for votes, count in sorted(cast.items()))
        yield f"The videos have different numbers of votes ({spread}). To even them: score with --votes {max(cast)}."
    if partly := sum(bool(video.events) for video in videos if not video.scored):
        yield (
            f"{partly} of the unscored videos have verdicts on some events. Those count in scores of single events, "
            "such as actions shown, and not in scores of whole videos."
        )
    for (name, status), count in sorted(reader.lacking.items()):
        yield f"The {name} check has no result for {count} of the scored videos ({status})."
    if (untimed := [count for video in scored if (count := len(without_times(video.events)))]) and is_timed(scored):
        yield (
            f"The judge gave no usable time for {sum(untimed)} shown events in {len(untimed)} videos. They are left "
            "out of the score for order, as is a video with fewer than two timed events left."
        )
    if reader.blank:
        yield (
            f"{reader.blank} of the videos are blank for most of their length, so none of their events counts as "
            "shown. Look for a fault in how they were made or saved."
        )
    if reader.still:
        yield (
            f"Nothing moves in {reader.still} of the videos, so their actions count as not shown, whatever the judge "
            "would say. If a prompt asks for a still scene, word its events as states."
        )
    if outdated := reader.audit.outdated:
        yield (
            f"The audit by {' and '.join(outdated)} is left out, with any threshold from it: the labels, videos or "
            "votes that it was measured on have changed. Run audit again."
        )
    if reader.threshold != EVEN:
        yield f"Actions count as done above p = {reader.threshold:.3g}, a threshold fitted by audit."
