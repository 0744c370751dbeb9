"""The gallery's index: the stories in groups, and all that the page filters videos by."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import zip_longest
from typing import Any

from t2v_eval.core import Event, Prompt, RunResult, VideoResult
from t2v_eval.metrics.beliefs import twin_pairs, twin_scores
from t2v_eval.metrics.breakdowns import traits
from t2v_eval.metrics.catalog import describe, in_report_order
from t2v_eval.metrics.summary import check_scores, counted, is_timed, video_scores
from t2v_eval.reporting.outcomes import OUTCOMES, cause_of, kind_of, outcomes_of

Json = dict[str, Any]
StoryVideos = list[tuple[int, VideoResult]]  # one story's videos, each with the number of its run

_BITS = {outcome: 1 << place for place, outcome in enumerate(OUTCOMES)}


def groups(runs: Sequence[RunResult]) -> list[list[StoryVideos]]:
    """The stories in the suite's order, twins together with the true belief first."""
    stories: dict[Hashable, StoryVideos] = defaultdict(list)
    for number, run in enumerate(runs):
        for video in run.videos:
            prompt = video.prompt
            stories[prompt.story_key, prompt.tags, prompt.source and prompt.source.name].append((number, video))
    sides: dict[Hashable, tuple[list[StoryVideos], list[StoryVideos]]] = defaultdict(lambda: ([], []))
    for key, told in stories.items():
        twin = prompt_of(told).twin
        sides[twin.pair if twin else key][twin is not None and twin.belief == "false"].append(told)
    return [[told for told in pair if told] for true, false in sides.values() for pair in zip_longest(true, false)]


def prompt_of(told: StoryVideos) -> Prompt:
    return told[0][1].prompt


def index(runs: Sequence[RunResult], grouped: Sequence[Sequence[StoryVideos]]) -> Json:
    """A video is a list, to keep the page small: see `videoOf` in pages/index.js."""
    metrics = in_report_order({name for run in runs for name in run.metrics})
    scores = [_scores(run) for run in runs]
    reasons: dict[str, int] = {"": 0}

    def video_row(run: int, video: VideoResult) -> list[object]:
        results, own = {one.index: one for one in video.events}, scores[run][id(video)]
        judged = [results.get(at) for at in range(len(video.prompt.events))]
        return [
            *(run, video.seed, video.status, reasons.setdefault(cause_of(video), len(reasons))),
            [one and sum(_BITS[name] for name in outcomes_of(one, video)) for one in judged],
            [(one.observed or "none") if one and one.face else 0 for one in judged],
            [_total(own[name]) if name in own and name in runs[run].metrics else None for name in metrics],
        ]

    stories = [[_story(told) | {"videos": [video_row(*one) for one in told]} for told in group] for group in grouped]
    return {
        "groups": stories,
        "reasons": list(reasons),
        "outcomes": list(OUTCOMES.items()),
        "metrics": [(name, describe(name).title, describe(name).unit) for name in metrics],
    }


def _story(told: StoryVideos) -> Json:
    prompt = prompt_of(told)
    return {
        "id": prompt.id,
        "text": prompt.text,
        "source": prompt.source and prompt.source.name,
        "tags": prompt.tags,
        "belief": prompt.twin and prompt.twin.belief,
        "events": [_event(prompt, event) for event in prompt.events],
    }


def _event(prompt: Prompt, event: Event) -> Json:
    return {"kind": kind_of(event), **({"emotion": event.emotion} if event.emotion else {}), **traits(prompt, event)}


def _scores(run: RunResult) -> dict[int, dict[str, list[float]]]:
    """By video, the single scores that it adds to each metric. A pair's score goes to both twins."""
    found: dict[int, dict[str, list[float]]] = {id(video): defaultdict(list) for video in run.videos}
    videos = counted(run.videos, run.unscored)
    timed = is_timed(videos)
    scored = [
        *((video, check_scores(video, run.unscored)) for video in run.videos),
        *((video, video_scores(video, timed)) for video in videos),
        *((video, twin_scores(*pair)) for pair in twin_pairs(run.videos, run.unscored) for video in pair),
    ]
    for video, own in scored:
        for name, score in own:
            found[id(video)][name].append(score)
    return found


def _total(scores: Sequence[float]) -> object:
    """The one score, or the sum and the count of several."""
    total = round(float(sum(scores)), 3)
    total = int(total) if total.is_integer() else total
    return [total, len(scores)] if scores[1:] else total
