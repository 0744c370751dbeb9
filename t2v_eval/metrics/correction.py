"""Scores and differences corrected for the judge's errors, by labels on a random part of the videos."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from t2v_eval.core import Estimate, Prompt, RunResult, Unscored, VideoResult
from t2v_eval.metrics.beliefs import twin_pairs, twin_scores
from t2v_eval.metrics.catalog import in_report_order
from t2v_eval.metrics.intervals import Sample, estimate, interval, spread
from t2v_eval.metrics.paired import ALPHA, Difference, baselines_of, corrected, holm, looks_of, t_test
from t2v_eval.metrics.ppi import Unit, corrected_mean
from t2v_eval.metrics.summary import completion, counted, video_scores

Scored = tuple[Prompt, float | None, float | None]  # what the judge gives it, and what the labels give it
StoryOf = Callable[[Prompt], Hashable]  # what two prompts share if they are to be paired

_UNLIKELY = 3.0  # standard errors


def corrected_metrics(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, Estimate]:
    """Each metric that follows from which events are shown, where enough stories have labels."""
    scores = _scores(videos, unscored) if any(video.labels for video in videos) else {}
    means = {name: corrected_mean([Unit(one.cluster, f, y) for one, f, y in rows]) for name, rows in scores.items()}
    return {name: interval(mean.spread()) for name in in_report_order(means) if (mean := means[name])}


def corrected_differences(
    runs: Sequence[RunResult], metric: str = "completion", story: StoryOf = attrgetter("story_key")
) -> list[Difference]:
    """Every two runs, on the stories that they share. Empty unless all of them have enough labels."""
    if not all(metric in run.corrected for run in runs):
        return []
    scores, found = [_scores(run.videos, run.unscored)[metric] for run in runs], []
    for (first, ours), (second, theirs) in combinations(enumerate(scores), 2):
        shared = {story(row[0]) for row in ours} & {story(row[0]) for row in theirs}
        one, other = (corrected_mean(_by_story(rows, shared, story)) for rows in (ours, theirs))
        if one and other:
            test = t_test(first, second, one.less(other), looks_of(runs[first], runs[second]))
            found.append(replace(test, n=len(shared)))
        elif shared:
            return []
    return corrected(found, baselines_of(runs))


def looks_chosen(videos: Sequence[VideoResult]) -> bool:
    """Whether the judge scores the labelled videos too unlike the others for them to be a random draw."""
    scored = [video for video in videos if video.scored]
    ours, others = (
        spread((video.prompt.cluster, completion(video)) for video in scored if bool(video.labels) == side)
        for side in (True, False)
    )
    whole = spread((video.prompt.cluster, completion(video)) for video in scored)
    if not (ours and others and whole):
        return False
    variance = whole.variance * whole.clusters * (1 / ours.clusters + 1 / others.clusters)
    return bool((ours.mean - others.mean) ** 2 > _UNLIKELY**2 * variance + 1e-12)


def as_labelled(video: VideoResult) -> VideoResult:
    """The video with its labels in the place of its verdicts. It is scored if each of its events has one."""
    if len(video.labels) == len(video.prompt.events):
        return replace(video, status="scored", reason="", events=video.labels, votes=(), checks={}, labels=())
    reason = "some events have no label" if video.labels else "not labelled"
    return replace(video, status="missing", reason=reason, events=video.labels, votes=(), checks={}, labels=())


def _by_story(rows: Sequence[Scored], stories: Collection[Hashable], story: StoryOf) -> list[Unit]:
    """The units of these stories, weighted so that each story counts alike however many seeds it has."""
    sizes = Counter(story(row[0]) for row in rows)
    return [Unit(one.cluster, f, y, 1 / sizes[story(one)]) for one, f, y in rows if story(one) in stories]


def _scores(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, list[Scored]]:
    found: dict[str, list[Scored]] = defaultdict(list)
    for video in counted(videos, unscored):
        for name, judged, labelled in _of_video(video):
            found[name].append((video.prompt, judged, labelled))
    for pair in twin_pairs(videos, unscored):
        both = [as_labelled(video) for video in pair]
        judged, labelled = (
            dict(twin_scores(*own))["twin_pairs"] if all(v.scored for v in own) else None for own in (pair, both)
        )
        found["twin_pairs"].append((pair[0].prompt, judged, labelled))
    if "expression" not in found:
        found.pop("action", None)  # completion says it all
    return found


def _of_video(video: VideoResult) -> Iterator[tuple[str, float | None, float | None]]:
    truth = as_labelled(video)
    labelled = dict(video_scores(truth, timed=False)) if truth.scored else {}
    for name, score in video_scores(video, timed=False):
        yield name, score if video.scored else None, labelled.get(name)
    credits = [{one.index: one.credit for one in own.events} for own in (video, truth)]
    for index, event in enumerate(video.prompt.events):
        judged, label = (1 - own[index] if event.absent and index in own else own.get(index) for own in credits)
        yield "avoided" if event.absent else event.kind, judged, label


RATES = {"false_yes_rate": False, "false_no_rate": True}  # each with the label of the events that it is a share of


class UnequalError(NamedTuple):
    rate: str
    higher: int  # the index of a run
    lower: int
    p: float


def error_rates(videos: Sequence[VideoResult]) -> dict[str, Estimate]:
    found = {name: estimate(_mistakes(videos, shown)) for name, shown in RATES.items()}
    return {name: rate for name, rate in found.items() if rate.n}


def unequal_errors(runs: Sequence[RunResult]) -> list[UnequalError]:
    """The rates that differ between two runs by more than chance, after Holm's correction over all of them."""
    tests = []
    for name, shown in RATES.items():
        rates = [
            corrected_mean([Unit(cluster, 0, wrong) for cluster, wrong in _mistakes(run.videos, shown)]) for run in runs
        ]
        for (first, one), (second, other) in combinations(enumerate(rates), 2):
            if one and other:
                order = (first, second) if one.value > other.value else (second, first)
                tests.append(UnequalError(name, *order, t_test(first, second, one.less(other)).p))
    return [test._replace(p=p) for test, p in zip(tests, holm([test.p for test in tests]), strict=True) if p < ALPHA]


def _mistakes(videos: Sequence[VideoResult], shown: bool) -> list[Sample]:
    return [
        (video.prompt.cluster, float(said[label.index] != shown))
        for video in videos
        if video.labels
        for said in [{one.index: one.done for one in video.events}]
        for label in video.labels
        if label.done == shown and label.index in said
    ]
