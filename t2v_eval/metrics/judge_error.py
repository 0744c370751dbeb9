"""A judge's error on each model's videos, and whether it differs between models."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from t2v_eval.core import Estimate, RunResult, VideoResult
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.metrics.paired import ALPHA, holm, t_test
from t2v_eval.metrics.ppi import Unit, corrected_mean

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
