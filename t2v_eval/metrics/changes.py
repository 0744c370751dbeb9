"""The stories on which two runs differ most."""

from typing import NamedTuple

from t2v_eval.core import RunResult
from t2v_eval.metrics.paired import story_scores

MOST = 5


class Change(NamedTuple):
    id: str
    first: float  # the story's score in each run, over its seeds
    second: float


def largest_changes(first: RunResult, second: RunResult, metric: str) -> list[Change]:
    """The largest first. Among equals, those in the direction of the overall difference come first."""
    ours, theirs = story_scores(first, metric), story_scores(second, metric)
    ids = {video.prompt.story_key: video.prompt.id for video in first.videos}
    changes = [
        Change(story, ours[key][1], theirs[key][1]) for key, story in ids.items() if key in ours and key in theirs
    ]
    changes = [change for change in changes if abs(change.first - change.second) > 1e-9]
    direction = 1 if sum(change.first - change.second for change in changes) >= 0 else -1
    changes.sort(
        key=lambda change: (-round(abs(change.first - change.second), 9), direction * (change.second - change.first))
    )
    return changes[:MOST]
