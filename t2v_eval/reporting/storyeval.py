"""One run in the form of StoryEval's result files."""

import json
from statistics import fmean
from typing import Any

from t2v_eval.checks.written.complete_list import MARKER
from t2v_eval.core import RunResult, Verdict, VideoResult
from t2v_eval.errors import InputError
from t2v_eval.metrics.sequence import required
from t2v_eval.reporting import words
from t2v_eval.reporting.privacy import without_paths
from t2v_eval.runs.storyeval_import import NO_VIDEO


def render(results: list[RunResult]) -> str:
    """Return the text of a StoryEval result file. It holds every vote, so its reader applies the vote rules."""
    if len(results) != 1:
        raise InputError(
            f"A StoryEval file holds one model and one judge, and this report has {len(results)}. "
            "Name one run, and pick its judge with --judge."
        )
    (run,) = results
    if run.instrument is None:
        raise InputError(f"{run.folder} has not been judged. Run: t2v-eval score {run.folder}")
    with_seeds = words.has_seeds(run)
    entries = {}
    for video in run.videos:
        stem = f"{video.prompt.id}-{video.seed}" if with_seeds else video.prompt.id
        entries[f"{stem}.mp4"] = _video_entry(video, run.instrument.votes)
    return json.dumps(entries, indent=4) + "\n"


def _video_entry(video: VideoResult, votes_asked: int) -> dict[str, Any]:
    """Return a video's entry, with an `outputN` for each vote. The votes of an unscored video are all errors."""
    votes = video.votes
    if not video.scored and (not votes or any(vote.status == "scored" for vote in votes)):
        has_no_file = video.status == "missing" and video.file is None  # otherwise it is unjudged, or judged in part
        votes = (Verdict(status=video.status, reason=NO_VIDEO if has_no_file else video.reason),) * votes_asked
    events = required(video.events) if video.scored else []  # the format has no events that must not happen
    shares = [fmean(event.ballots) for event in events]
    entry: dict[str, Any] = {
        "prompt": video.prompt.text,
        "event_list": [event.text for event in video.prompt.events if not event.absent],
        "class": list(video.prompt.tags),
        "completion_list_avg": shares,
        "completion_score_avg": fmean(shares) if shares else None,
    }
    ballots_by_vote = zip(*(event.ballots for event in events), strict=True)  # of the successful votes only
    for number, vote in enumerate(votes):
        flags = [int(ballot) for ballot in next(ballots_by_vote)] if vote.status == "scored" else []
        entry[f"output{number}"] = _vote_output(vote, flags, number)
    return entry


def _vote_output(vote: Verdict, flags: list[int], number: int) -> dict[str, Any]:
    """Return one vote as StoryEval stores it. `flags` has a 0 or 1 for each event, and is empty if the vote failed.

    The format itself marks a scoring request with `MARKER`, and a failure with "Error:".
    """
    scoring_turns = [index for index, exchange in enumerate(vote.exchanges) if MARKER in exchange.sent]
    reply = description = ""
    if scoring_turns:
        reply = vote.exchanges[scoring_turns[-1]].received
        if scoring_turns[0] > 0:
            description = vote.exchanges[scoring_turns[0] - 1].received
    if flags and not reply:  # another protocol
        reasons = [f"{n}. {finding.reason}" for n, finding in enumerate(vote.findings, 1) if finding.reason]
        reply = "\n".join([*reasons, f"{MARKER}: {', '.join(map(str, flags))}"])
    elif not flags and not reply.startswith("Error:"):
        why = NO_VIDEO if vote.reason == NO_VIDEO else f"{vote.status}: {without_paths(vote.reason)}"
        reply = f"Error: {why}"
    return {
        "completion_list": flags,
        "completion_score": fmean(flags) if flags else None,
        "description": description,
        "scoring_output": reply,
        "seed": number,
    }
