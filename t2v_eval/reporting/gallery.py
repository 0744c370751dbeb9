"""The gallery's index: the stories in groups, and all that the page filters videos by."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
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

_OUTCOME_BITS = {outcome: 1 << place for place, outcome in enumerate(OUTCOMES)}


def groups(runs: Sequence[RunResult]) -> list[list[StoryVideos]]:
    """Return the stories in the suite's order, in groups: a story alone, or two twins with the true belief first."""
    stories: dict[Hashable, StoryVideos] = defaultdict(list)
    for number, run in enumerate(runs):
        for video in run.videos:
            prompt = video.prompt
            stories[prompt.story_key, prompt.tags, prompt.source and prompt.source.name].append((number, video))
    # A story without a twin is the first side of a pair of its own. Runs may hold several versions of each side.
    pairs: dict[Hashable, tuple[list[StoryVideos], list[StoryVideos]]] = defaultdict(lambda: ([], []))
    for key, story_videos in stories.items():
        twin = prompt_of(story_videos).twin
        true_side, false_side = pairs[twin.pair if twin else key]
        if twin and twin.belief == "false":
            false_side.append(story_videos)
        else:
            true_side.append(story_videos)
    story_groups = []
    for true_side, false_side in pairs.values():
        for pair in zip_longest(true_side, false_side):
            story_groups.append([story_videos for story_videos in pair if story_videos])
    return story_groups


def prompt_of(story_videos: StoryVideos) -> Prompt:
    """Return the prompt of a story's first video."""
    return story_videos[0][1].prompt


def index(runs: Sequence[RunResult], story_groups: Sequence[Sequence[StoryVideos]]) -> Json:
    """Return the data that the page filters and sorts videos by.

    To keep the page small, a video is a list: see `videoOf` in pages/index.js.
    """
    metrics = in_report_order({name for run in runs for name in run.metrics})
    scores_by_run = [_scores_by_video(run) for run in runs]
    reason_numbers: dict[str, int] = {"": 0}

    def video_row(run_number: int, video: VideoResult) -> list[object]:
        reason_number = reason_numbers.setdefault(cause_of(video), len(reason_numbers))
        scores = scores_by_run[run_number][id(video)]
        totals = [
            _compact_total(scores[name]) if name in scores and name in runs[run_number].metrics else None
            for name in metrics
        ]
        return [run_number, video.seed, video.status, reason_number, *_outcomes_and_emotions(video), totals]

    def story_record(story_videos: StoryVideos) -> Json:
        videos = [video_row(run_number, video) for run_number, video in story_videos]
        return _story_fields(prompt_of(story_videos)) | {"videos": videos}

    stories = [[story_record(story_videos) for story_videos in group] for group in story_groups]
    return {
        "groups": stories,
        "reasons": list(reason_numbers),
        "outcomes": list(OUTCOMES.items()),
        "metrics": [(name, describe(name).title, describe(name).unit) for name in metrics],
    }


def _outcomes_and_emotions(video: VideoResult) -> tuple[list[int | None], list[str | int]]:
    """Return each event's outcomes as a bit mask (None if unjudged), and the emotion seen (0 if no face was read)."""
    outcomes: list[int | None] = [None] * len(video.prompt.events)
    emotions: list[str | int] = [0] * len(video.prompt.events)
    for result in video.events:
        outcomes[result.index] = sum(_OUTCOME_BITS[name] for name in outcomes_of(result, video))
        if result.face:
            emotions[result.index] = result.observed or "none"
    return outcomes, emotions


def _story_fields(prompt: Prompt) -> Json:
    """Return what the page searches and filters a story by."""
    return {
        "id": prompt.id,
        "text": prompt.text,
        "source": prompt.source and prompt.source.name,
        "tags": prompt.tags,
        "belief": prompt.twin and prompt.twin.belief,
        "events": [_event_fields(prompt, event) for event in prompt.events],
    }


def _event_fields(prompt: Prompt, event: Event) -> Json:
    """Return what the page filters an event by: its kind, its wanted emotion and its actor's traits."""
    fields = {"kind": kind_of(event)}
    if event.emotion:
        fields["emotion"] = event.emotion
    return fields | traits(prompt, event)


def _scores_by_video(run: RunResult) -> dict[int, dict[str, list[float]]]:
    """Return the single scores that each video adds to each metric, by its `id`. A pair's score goes to both twins."""
    by_video: dict[int, dict[str, list[float]]] = {id(video): defaultdict(list) for video in run.videos}

    def add(video: VideoResult, scores: Iterable[tuple[str, float]]) -> None:
        for metric, score in scores:
            by_video[id(video)][metric].append(score)

    for video in run.videos:
        add(video, check_scores(video, run.unscored))
    counted_videos = counted(run.videos, run.unscored)
    timed = is_timed(counted_videos)
    for video in counted_videos:
        add(video, video_scores(video, timed))
    for pair in twin_pairs(run.videos, run.unscored):
        for video in pair:
            add(video, twin_scores(*pair))
    return by_video


def _compact_total(scores: Sequence[float]) -> object:
    """Return a single score as a short number, and several as their sum and their count."""
    total = round(float(sum(scores)), 3)
    total = int(total) if total.is_integer() else total
    return [total, len(scores)] if len(scores) > 1 else total
