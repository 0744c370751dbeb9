"""Differences between runs on the stories that they share."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import sqrt
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from t2v_eval.core import RunResult
from t2v_eval.metrics.intervals import Sample, Spread, spread
from t2v_eval.metrics.sequential import Looks, nominal_level, repeated_p
from t2v_eval.metrics.summary import samples

ALPHA = 0.05
BASELINE_SHARE = 0.9  # of ALPHA, for the comparisons with a baseline
MOST_CHANGES = 5
PRIOR_VARIANCE = 0.25**2  # of one added cluster, so that differences which all agree still leave doubt

StoryScores = dict[Hashable, tuple[Hashable, float]]  # by story: its cluster, and its mean over seeds


@dataclass(frozen=True)
class Difference:
    """Run `first` minus run `second`, over `n` shared stories. The interval is for this one comparison."""

    first: int
    second: int
    value: float
    low: float
    high: float
    n: int
    p: float
    adjusted_p: float  # by Holm's method, over all the comparisons made together
    may_decide: bool = True  # False if the judge is not fit to name a winner

    @property
    def is_tie(self) -> bool:
        return self.may_decide and self.winner is None

    @property
    def winner(self) -> int | None:
        """The better run, or None where the stories or the judge cannot show which it is."""
        if self.adjusted_p >= ALPHA or not self.may_decide:
            return None
        return self.first if self.value > 0 else self.second


def differences(runs: Sequence[RunResult], metric: str = "completion") -> list[Difference]:
    """Compare every two runs on `metric`, if they share a story to which it applies."""
    if len(runs) < 2:
        return []
    return story_differences([story_scores(run, metric) for run in runs], runs)


def story_differences(scores: Sequence[StoryScores], runs: Sequence[RunResult] = ()) -> list[Difference]:
    """Compare every two sets of story scores. `runs` are those that they come from, if they are a judge's."""
    unfit = {index for index, run in enumerate(runs) if run.unfit}
    helped = {index for index, run in enumerate(runs) if may_have_help(run)}
    tests = []
    for first, second in combinations(range(len(scores)), 2):
        if gaps := gaps_between(scores[first], scores[second]):
            may_decide = unfit.isdisjoint((first, second)) and (first in helped) == (second in helped)
            looks = looks_of(runs[first], runs[second]) if runs else ()
            tests.append(replace(difference(first, second, gaps, looks), may_decide=may_decide))
    return corrected(tests, baselines_of(runs))


def gaps_between(ours: StoryScores, theirs: StoryScores) -> list[Sample]:
    """Return (cluster, our score minus theirs) for each story that both have."""
    return [(cluster, score - theirs[story][1]) for story, (cluster, score) in ours.items() if story in theirs]


def looks_of(first: RunResult, second: RunResult) -> Looks:
    """Return the sample sizes at which either run could have stopped early."""
    return tuple(sorted({*first.looks, *second.looks}))


def baselines_of(runs: Sequence[RunResult]) -> set[int]:
    """Return the indices of the runs that are the baseline of a sweep which stops early."""
    folders = {
        (run.folder.parent / run.stopping.baseline).resolve() for run in runs if run.stopping and run.stopping.baseline
    }
    return {index for index, run in enumerate(runs) if run.folder.resolve() in folders}


def may_have_help(run: RunResult) -> bool:
    """Whether a prompt rewriter may have drawn the inferences that the run is scored on."""
    return run.may_rewrite and any(video.prompt.mode == "implied" for video in run.videos)


def corrected(tests: Sequence[Difference], baselines: Collection[int] = ()) -> list[Difference]:
    """Return the differences with `adjusted_p` set by Holm's method, weighted towards those with a baseline."""
    adjusted = holm([test.p for test in tests], shares([(test.first, test.second) for test in tests], baselines))
    return [replace(test, adjusted_p=p) for test, p in zip(tests, adjusted, strict=True)]


def shares(pairs: Sequence[tuple[int, int]], baselines: Collection[int]) -> list[float]:
    """Split the significance level among comparisons. Those with a baseline get most, as the others do not count."""
    has_baseline = [first in baselines or second in baselines for first, second in pairs]
    if all(has_baseline) or not any(has_baseline):
        return [1 / len(pairs) for _ in pairs]
    with_baseline = BASELINE_SHARE / has_baseline.count(True)
    without = (1 - BASELINE_SHARE) / has_baseline.count(False)
    return [with_baseline if flag else without for flag in has_baseline]


def difference(first: int, second: int, gaps: Sequence[Sample], looks: Looks = ()) -> Difference:
    """A cluster-robust t interval and test on gaps from -1 to 1. Both hold at every one of `looks`."""
    stats = spread(gaps)
    assert stats is not None
    return t_test(first, second, stats, looks)


def t_test(first: int, second: int, stats: Spread, looks: Looks = ()) -> Difference:
    """Test whether a mean difference is 0, and give its t interval. Both hold at every one of `looks`."""
    from scipy.special import stdtr, stdtrit

    mean, variance, clusters, n = stats
    if clusters < 1 + 1e-6:
        return Difference(first, second, mean, -1.0, 1.0, n, 1.0, 1.0)
    error = sqrt(((clusters - 1) * variance + PRIOR_VARIANCE / clusters) / clusters)
    half_width = float(stdtrit(clusters - 1, 1 - nominal_level(ALPHA, looks) / 2)) * error
    all_one_way = 2.0 ** (1 - clusters)  # no outcome is less likely by chance than this
    p = repeated_p(max(2 * float(stdtr(clusters - 1, -abs(mean) / error)), all_one_way), looks)
    return Difference(first, second, mean, max(mean - half_width, -1.0), min(mean + half_width, 1.0), n, p, p)


def holm(p_values: Sequence[float], weights: Sequence[float] = ()) -> list[float]:
    """Holm's adjusted p values. A test with a greater weight is held to a milder level."""
    weights = weights if len(set(weights)) > 1 else [1] * len(p_values)
    adjusted, highest, left = [0.0] * len(p_values), 0.0, sum(weights)
    for index in sorted(range(len(p_values)), key=lambda index: p_values[index] / weights[index]):
        adjusted[index] = highest = min(max(highest, left / weights[index] * p_values[index]), 1.0)
        left -= weights[index]
    return adjusted


def rank(run: int, tests: Sequence[Difference]) -> int | None:
    """Return 1 plus the number of runs that beat this one, or None if no comparison with it can be decided."""
    decided = [test for test in tests if run in (test.first, test.second) and test.may_decide]
    return 1 + sum(test.winner not in (None, run) for test in decided) if decided else None


def story_scores(run: RunResult, metric: str) -> StoryScores:
    """Return each story's cluster, and its mean score on `metric` over its seeds."""
    clusters: dict[Hashable, str] = {video.prompt.story_key: video.prompt.cluster for video in run.videos}
    scores = defaultdict(list)
    for story, score in samples(run.videos, run.unscored, attrgetter("story_key"))[metric]:
        scores[story].append(score)
    return {story: (clusters[story], fmean(values)) for story, values in scores.items()}


class StoryDifference(NamedTuple):
    id: str
    first: float  # the story's score in each run, over its seeds
    second: float


def largest_changes(runs: Sequence[RunResult], tests: Sequence[Difference], metric: str) -> list[list[StoryDifference]]:
    """Return, for each test, the few stories whose scores differ most between its two runs."""
    scores = [story_scores(run, metric) for run in runs]
    ids = [{video.prompt.story_key: video.prompt.id for video in run.videos} for run in runs]
    return [_largest_changes(ids[test.first], scores[test.first], scores[test.second]) for test in tests]


def _largest_changes(ids: dict[Hashable, str], ours: StoryScores, theirs: StoryScores) -> list[StoryDifference]:
    """Return the largest differences first. Among equals, those in the direction of the overall one come first."""
    changes = [
        StoryDifference(story, ours[key][1], theirs[key][1])
        for key, story in ids.items()
        if key in ours and key in theirs
    ]
    changes = [change for change in changes if abs(change.first - change.second) > 1e-9]
    direction = 1 if sum(change.first - change.second for change in changes) >= 0 else -1
    changes.sort(
        key=lambda change: (-round(abs(change.first - change.second), 9), direction * (change.second - change.first))
    )
    return changes[:MOST_CHANGES]
