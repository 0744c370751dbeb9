"""Writes a run's notes: the caveats that a report prints beside its scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from t2v_eval.checks.motion import BLANK, STILL
from t2v_eval.core import Finding, Instrument, Status, Verdict, VideoResult
from t2v_eval.generators.base import CHAIN
from t2v_eval.metrics.correction import labels_look_nonrandom
from t2v_eval.metrics.ranking import ranked_metric
from t2v_eval.metrics.sequence import without_times
from t2v_eval.metrics.summary import is_timed
from t2v_eval.metrics.votes import DEFAULT_THRESHOLD, successful
from t2v_eval.runs.calibration import Audited
from t2v_eval.runs.folder import Run
from t2v_eval.runs.label_results import Sample
from t2v_eval.runs.records import Manifest, VideoRecord
from t2v_eval.staging.lint_twins import keyword_fault
from t2v_eval.staging.timing import SLACK, seconds_needed

STOPPED_EARLY = (
    "Videos were made in rounds, until the comparisons were settled, so a score may rest on a random part of the "
    "stories. Intervals and p values allow for that. A difference that led to a stop tends to look too large."
)
NOT_DRAWN_AT_RANDOM = "Some labelled videos were not drawn at random, so these scores may not hold for the rest."


class RunNote(NamedTuple):
    """A caveat on a run's scores."""

    text: str
    names_command: bool = False  # it is about a command's options, so it stays out of a paper's captions


@dataclass
class VideoTally:
    """Counts of a run's videos that its notes report. They are added up while the videos are read."""

    rewritten: int = 0  # their prompt is known to have been reworded
    multi_clip: int = 0
    still: int = 0
    blank: int = 0
    with_failed_votes: int = 0  # of the scored ones
    by_vote_count: Counter[int] = field(default_factory=Counter)  # of the scored ones whose voting ran to its end
    by_unscored_check: Counter[tuple[str, Status]] = field(default_factory=Counter)  # of the scored ones

    def add_record(self, record: VideoRecord) -> None:
        """Count how a video was generated."""
        if any(clip.rewritten and clip.may_be_rewritten for clip in record.clips):
            self.rewritten += 1
        if len(record.clips) > 1:
            self.multi_clip += 1

    def add_votes(self, votes: Sequence[Verdict]) -> None:
        """Count a video as still or blank, if the motion rule found it so."""
        if _decided_by_motion_rule(votes, STILL):
            self.still += 1
        if _decided_by_motion_rule(votes, BLANK):
            self.blank += 1

    def add_scored(self, votes: Sequence[Verdict], checks: dict[str, Status], stopped_early: bool) -> None:
        """Count a scored video's number of votes, and its failed votes and checks."""
        if len(votes) > 1 and len(successful(votes)) < len(votes):
            self.with_failed_votes += 1
        if not stopped_early:
            self.by_vote_count[len(votes)] += 1
        if len(checks) > 1:
            self.by_unscored_check.update((name, status) for name, status in checks.items() if status != "scored")


def run_notes(
    run: Run, judges: Sequence[Instrument], videos: Sequence[VideoResult], tally: VideoTally, audit: Audited
) -> Iterator[RunNote]:
    """Yield the notes on how a run was generated and judged. Some may be empty or repeated."""
    yield RunNote(run.part, names_command=True)
    yield from map(RunNote, _generation_notes(run, videos, tally))
    yield from map(RunNote, _story_notes(run))
    for instrument in judges:
        yield RunNote(instrument.note)
        yield from map(RunNote, run.instruments.doubts(instrument))
    yield from _vote_notes(tally)
    yield from map(RunNote, _verdict_notes(videos, tally))
    yield from map(RunNote, _audit_notes(audit))


def label_notes(videos: Sequence[VideoResult], sample: Sample) -> Iterator[RunNote]:
    """Yield the notes on whose labels correct the scores, and on what the correction assumes."""
    labelled = [(video, sample.answers[video.prompt.id, video.seed]) for video in videos if video.labels]
    yield RunNote(f"Corrected scores use labels on {len(labelled):,} of {len(videos):,} videos.")
    if sample.skipped:
        yield RunNote(f"{sample.skipped:,} of the drawn videos were skipped, and are assumed to be like the rest.")
    if sample.is_stated:
        yield RunNote(
            "Imported labels are assumed to be of videos drawn at random, as was stated with --random.",
            names_command=True,
        )
    stand_ins = {answer.labeller for _, answers in labelled for answer in answers if answer.is_judge}
    for name in sorted(stand_ins):
        yield RunNote(f"The judge {name} stands in for people. Its own errors remain.")
    unanswered = undecided = 0
    for video, answers in labelled:
        marks_by_event = zip(*(answer.marks for answer in answers), strict=True)
        if not all(any(marks) for marks in marks_by_event):
            unanswered += 1
        elif len(video.labels) < len(video.prompt.events):
            undecided += 1
    for count, what in ((unanswered, "an unanswered"), (undecided, "an unsure or tied")):
        if count:
            yield RunNote(
                f"{count:,} of the labelled videos have {what} event, and correct only scores of single events."
            )
    if labels_look_nonrandom(videos):
        yield RunNote(
            "The judge scores the labelled videos unlike the rest. They do not look random: distrust the correction."
        )


def _decided_by_motion_rule(votes: Sequence[Verdict], rule_finding: Finding) -> bool:
    """Return whether a vote holds the finding that the motion rule gives to a still or a blank video.

    Stored findings have no field that says so, so this compares their reason's text. Rewording `STILL` or `BLANK`
    would stop the videos of existing runs from being counted.
    """
    return any(finding.reason == rule_finding.reason for vote in votes for finding in vote.findings)


def _generation_notes(run: Run, videos: Sequence[VideoResult], tally: VideoTally) -> Iterator[str]:
    """Yield the notes on how the videos were made."""
    generator = run.manifest.generator
    if generator:
        yield generator.note
    yield from _length_notes(run.manifest, videos)
    if pictured := sum(bool(prompt.image) for prompt in run.prompts):
        yield f"{pictured} of the stories start from a given picture."
    if tally.multi_clip and generator and generator.settings.get(CHAIN):
        yield "Each shot starts from the last frame of the one before."
    if tally.rewritten:
        yield f"The prompts of {tally.rewritten} videos were rewritten before the model saw them. The run records how."


def _length_notes(manifest: Manifest, videos: Sequence[VideoResult]) -> Iterator[str]:
    """Yield the notes on stories that need more time than the videos have."""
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


def _story_notes(run: Run) -> Iterator[str]:
    """Yield the notes on events that were read from prose, and on twins that a model could guess."""
    for reader_name, count in Counter(prompt.read_by for prompt in run.prompts if prompt.prose).items():
        yield f"{count} of the stories list no events. Theirs were found by {reader_name or 'rules, which are rough'}."
    if ranked_metric(run.prompts) == "right_inference" and any(prompt.twin for prompt in run.prompts):
        yield "No pair of twins is whole here, so a model that always shows one stock ending could get every inference."
    if fault := keyword_fault(run.prompts):
        yield f"A model could get these twins right without any belief: {fault}."


def _vote_notes(tally: VideoTally) -> Iterator[RunNote]:
    """Yield the notes on failed votes, and on videos with different numbers of votes."""
    if count := tally.with_failed_votes:
        yield RunNote(
            f"{count} of the scored videos rest on fewer votes than asked for: others failed or were refused."
        )
    if len(tally.by_vote_count) > 1:
        spread = ", ".join(f"{count} with {votes}" for votes, count in sorted(tally.by_vote_count.items()))
        most = max(tally.by_vote_count)
        yield RunNote(
            f"The videos have different numbers of votes ({spread}). To even them: score with --votes {most}.",
            names_command=True,
        )


def _verdict_notes(videos: Sequence[VideoResult], tally: VideoTally) -> Iterator[str]:
    """Yield the notes on incomplete verdicts, and on blank and still videos."""
    if partly_judged := sum(bool(video.events) for video in videos if not video.scored):
        yield (
            f"{partly_judged} of the unscored videos have verdicts on some events. Those count in scores of single "
            "events, such as actions shown, and not in scores of whole videos."
        )
    for (name, status), count in sorted(tally.by_unscored_check.items()):
        yield f"The {name} check has no result for {count} of the scored videos ({status})."
    scored = [video for video in videos if video.scored]
    untimed_events = [len(without_times(video.events)) for video in scored]
    untimed_videos = sum(count > 0 for count in untimed_events)
    if untimed_videos and is_timed(scored):
        yield (
            f"The judge gave no usable time for {sum(untimed_events)} shown events in {untimed_videos} videos. They "
            "are left out of the score for order, as is a video with fewer than two timed events left."
        )
    if tally.blank:
        yield (
            f"{tally.blank} of the videos are blank for most of their length, so none of their events counts as "
            "shown. Look for a fault in how they were made or saved."
        )
    if tally.still:
        yield (
            f"Nothing moves in {tally.still} of the videos, so their actions count as not shown, whatever the judge "
            "would say. If a prompt asks for a still scene, word its events as states."
        )


def _audit_notes(audit: Audited) -> Iterator[str]:
    """Yield the notes on audits that no longer hold, and on a fitted threshold."""
    if audit.outdated:
        yield (
            f"The audit by {' and '.join(audit.outdated)} is left out, with any threshold from it: the labels, videos "
            "or votes that it was measured on have changed. Run audit again."
        )
    if audit.threshold != DEFAULT_THRESHOLD:
        yield f"Actions count as done above p = {audit.threshold:.3g}, a threshold fitted by audit."
