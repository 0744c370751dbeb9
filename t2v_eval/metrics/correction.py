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

_MOST_STANDARD_ERRORS = 3.0  # by which a random draw may differ from the other videos
RATES = {"false_yes_rate": False, "false_no_rate": True}  # each with the label of the events that it is a share of


def corrected_metrics(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, Estimate]:
    """Estimate each metric on events, corrected by the labels, where enough stories have labels."""
    if not any(video.labels for video in videos):
        return {}
    scores = _judged_and_labelled(videos, unscored)
    estimates = {}
    for name in in_report_order(scores):
        units = [Unit(prompt.cluster, judged, labelled) for prompt, judged, labelled in scores[name]]
        if mean := corrected_mean(units):
            estimates[name] = interval(mean.spread())
    return estimates


def corrected_differences(
    runs: Sequence[RunResult], metric: str = "completion", story: StoryOf = attrgetter("story_key")
) -> list[Difference]:
    """Compare every two runs on their shared stories, corrected by labels. Empty unless all have enough."""
    if not all(metric in run.corrected for run in runs):
        return []
    scores, tests = [_judged_and_labelled(run.videos, run.unscored)[metric] for run in runs], []
    for (first, ours), (second, theirs) in combinations(enumerate(scores), 2):
        shared = {story(row[0]) for row in ours} & {story(row[0]) for row in theirs}
        our_mean, their_mean = (corrected_mean(_story_weighted_units(rows, shared, story)) for rows in (ours, theirs))
        if our_mean and their_mean:
            test = t_test(first, second, our_mean.less(their_mean), looks_of(runs[first], runs[second]))
            tests.append(replace(test, n=len(shared)))
        elif shared:
            return []
    return corrected(tests, baselines_of(runs))


def labels_look_nonrandom(videos: Sequence[VideoResult]) -> bool:
    """Return whether the judge scores the labelled videos too unlike the others for them to be a random draw."""
    scored = [video for video in videos if video.scored]
    ours, others = (
        spread((video.prompt.cluster, completion(video)) for video in scored if bool(video.labels) == side)
        for side in (True, False)
    )
    whole = spread((video.prompt.cluster, completion(video)) for video in scored)
    if not (ours and others and whole):
        return False
    variance = whole.variance * whole.clusters * (1 / ours.clusters + 1 / others.clusters)
    return bool((ours.mean - others.mean) ** 2 > _MOST_STANDARD_ERRORS**2 * variance + 1e-12)


def as_labelled(video: VideoResult) -> VideoResult:
    """Return the video with its labels in place of its verdicts. It is scored if each event has a label."""
    if len(video.labels) == len(video.prompt.events):
        return replace(video, status="scored", reason="", events=video.labels, votes=(), checks={}, labels=())
    reason = "some events have no label" if video.labels else "not labelled"
    return replace(video, status="missing", reason=reason, events=video.labels, votes=(), checks={}, labels=())


def _story_weighted_units(rows: Sequence[Scored], stories: Collection[Hashable], story: StoryOf) -> list[Unit]:
    """The units of these stories, weighted so that each story counts alike however many seeds it has."""
    sizes = Counter(story(row[0]) for row in rows)
    return [
        Unit(prompt.cluster, judged, labelled, 1 / sizes[story(prompt)])
        for prompt, judged, labelled in rows
        if story(prompt) in stories
    ]


def _judged_and_labelled(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, list[Scored]]:
    """Return, by metric, each single score as the judge gives it and as the labels do. Either may be None."""
    scores: dict[str, list[Scored]] = defaultdict(list)
    for video in counted(videos, unscored):
        for name, judged, labelled in _video_judged_and_labelled(video):
            scores[name].append((video.prompt, judged, labelled))
    for first, second in twin_pairs(videos, unscored):
        judged, labelled = _pair_score(first, second), _pair_score(as_labelled(first), as_labelled(second))
        scores["twin_pairs"].append((first.prompt, judged, labelled))
    if "expression" not in scores:
        scores.pop("action", None)  # completion says it all
    return scores


def _pair_score(first: VideoResult, second: VideoResult) -> float | None:
    """Return the `twin_pairs` score of two twins, or None unless both are scored."""
    return dict(twin_scores(first, second))["twin_pairs"] if first.scored and second.scored else None


def _video_judged_and_labelled(video: VideoResult) -> Iterator[tuple[str, float | None, float | None]]:
    """Yield (metric, the judge's score, the labels' score) for the video as a whole, and for each of its events."""
    truth = as_labelled(video)
    labelled = dict(video_scores(truth, timed=False)) if truth.scored else {}
    for name, score in video_scores(video, timed=False):
        yield name, score if video.scored else None, labelled.get(name)
    for index, event in enumerate(video.prompt.events):
        yield "avoided" if event.absent else event.kind, _event_score(video, index), _event_score(truth, index)


def _event_score(video: VideoResult, index: int) -> float | None:
    """Return an event's credit, inverted if it must not happen. None if it has no result."""
    for result in video.events:
        if result.index == index:
            return 1 - result.credit if result.event.absent else result.credit
    return None


class UnequalError(NamedTuple):
    """An error rate of the judge that is higher on one run than on another."""

    rate: str
    higher: int  # the index of a run
    lower: int
    p: float


def error_rates(videos: Sequence[VideoResult]) -> dict[str, Estimate]:
    """Estimate the judge's false-yes and false-no rates on the labelled events."""
    rates = {name: estimate(_mistakes(videos, shown)) for name, shown in RATES.items()}
    return {name: rate for name, rate in rates.items() if rate.n}


def unequal_errors(runs: Sequence[RunResult]) -> list[UnequalError]:
    """Return the error rates that differ between two runs by more than chance, after Holm's correction."""
    tests = []
    for name, shown in RATES.items():
        rates = [
            corrected_mean([Unit(cluster, 0, wrong) for cluster, wrong in _mistakes(run.videos, shown)]) for run in runs
        ]
        for (first, first_rate), (second, second_rate) in combinations(enumerate(rates), 2):
            if first_rate and second_rate:
                order = (first, second) if first_rate.value > second_rate.value else (second, first)
                tests.append(UnequalError(name, *order, t_test(first, second, first_rate.less(second_rate)).p))
    return [test._replace(p=p) for test, p in zip(tests, holm([test.p for test in tests]), strict=True) if p < ALPHA]


def _mistakes(videos: Sequence[VideoResult], shown: bool) -> list[Sample]:
    """Return a sample for each judged event whose label is `shown`: 1 if the judge disagrees, and else 0."""
    mistakes: list[Sample] = []
    for video in videos:
        said = {result.index: result.done for result in video.events}
        for label in video.labels:
            if label.done == shown and label.index in said:
                mistakes.append((video.prompt.cluster, float(said[label.index] != shown)))
    return mistakes
