"""Scores inference apart from drawing skill, on the pairs that a model gets right when it is told the endings."""

from collections.abc import Sequence
from dataclasses import replace

from t2v_eval.core import RunResult
from t2v_eval.metrics.beliefs import twin_pairs, twin_scores
from t2v_eval.metrics.sequential import repeated_intervals
from t2v_eval.metrics.summary import summarise


def with_told_runs(runs: Sequence[RunResult]) -> list[RunResult]:
    """Return the runs, adding `inference_if_drawn` to each implied one that has exactly one told counterpart."""
    updated = []
    for run in runs:
        told = [other for other in runs if _is_told_run_of(other, run)]
        updated.append(_with_drawn_pairs(run, told[0]) if len(told) == 1 else run)
    return updated


def _is_told_run_of(told: RunResult, implied: RunResult) -> bool:
    """Return whether `told` has the model, settings and judge of `implied`, and its suite in told mode."""
    if implied.suite != f"{told.suite} (implied)" or told.model != implied.model:
        return False
    return (told.generator_settings, told.instrument) == (implied.generator_settings, implied.instrument)


def _with_drawn_pairs(implied: RunResult, told: RunResult) -> RunResult:
    """Mark the pairs in `implied` that are right in `told`, and compute its metrics again."""
    drawn = set()
    for true, false in twin_pairs(told.videos, "skip"):
        if dict(twin_scores(true, false))["twin_pairs"] > 0.5:
            drawn.add((true.prompt.story_key, true.seed))
    videos = tuple(
        replace(video, drawn_when_told=True) if (video.prompt.story_key, video.seed) in drawn else video
        for video in implied.videos
    )
    return replace(
        implied, videos=videos, metrics=repeated_intervals(summarise(videos, implied.unscored), implied.looks)
    )
