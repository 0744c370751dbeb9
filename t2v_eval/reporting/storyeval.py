"""One run in the form of StoryEval's result files."""

import json
from statistics import fmean
from typing import Any

from t2v_eval.checks.written.complete_list import MARKER
from t2v_eval.core import RunResult, Verdict, VideoResult
from t2v_eval.errors import InputError
from t2v_eval.metrics.sequence import required
from t2v_eval.reporting.privacy import without_paths
from t2v_eval.runs.storyeval_import import NO_VIDEO


def render(results: list[RunResult]) -> str:
    """The file's text. It holds every vote, so vote rules and the rule for unscored videos are the reader's."""
    if len(results) != 1:
        raise InputError(
            f"A StoryEval file holds one model and one judge, and this report has {len(results)}. "
            "Name one run, and pick its judge with --judge."
        )
    (run,) = results
    if run.instrument is None:
        raise InputError(f"{run.folder} has not been judged. Run: t2v-eval score {run.folder}")
    several_seeds = len({video.seed for video in run.videos}) > 1
    entries = {
        f"{video.prompt.id}{f'-{video.seed}' if several_seeds else ''}.mp4": _entry(video, run.instrument.votes)
        for video in run.videos
    }
    return json.dumps(entries, indent=4) + "\n"


def _entry(video: VideoResult, asked: int) -> dict[str, Any]:
    votes = video.votes
    if video.status != "scored" and (not votes or any(vote.status == "scored" for vote in votes)):
        absent = video.status == "missing" and video.file is None  # otherwise it is unjudged, or judged in part
        votes = (Verdict(status=video.status, reason=NO_VIDEO if absent else video.reason),) * asked
    events = required(video.events) if video.scored else []  # the format has no events that must not happen
    ballots = zip(*(event.ballots for event in events), strict=True)
    shares = [fmean(event.ballots) for event in events]
    return {
        "prompt": video.prompt.text,
        "event_list": [event.text for event in video.prompt.events if not event.absent],
        "class": list(video.prompt.tags),
        "completion_list_avg": shares,
        "completion_score_avg": fmean(shares) if shares else None,
        **{
            f"output{number}": _output(vote, list(map(int, next(ballots))) if vote.status == "scored" else [], number)
            for number, vote in enumerate(votes)
        },
    }


def _output(vote: Verdict, flags: list[int], number: int) -> dict[str, Any]:
    scoring = [index for index, exchange in enumerate(vote.exchanges) if MARKER in exchange.sent]
    said = vote.exchanges[scoring[-1]].received if scoring else ""
    if flags and not said:  # another protocol
        reasons = [f"{n}. {finding.reason}" for n, finding in enumerate(vote.findings, 1) if finding.reason]
        said = "\n".join([*reasons, f"{MARKER}: {', '.join(map(str, flags))}"])
    elif not flags and not said.startswith("Error:"):
        said = (
            f"Error: {NO_VIDEO}" if vote.reason == NO_VIDEO else f"Error: {vote.status}: {without_paths(vote.reason)}"
        )
    return {
        "completion_list": flags,
        "completion_score": fmean(flags) if flags else None,
        "description": vote.exchanges[scoring[0] - 1].received if scoring and scoring[0] else "",
        "scoring_output": said,
        "seed": number,
    }
