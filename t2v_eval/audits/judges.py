"""Two judges of the same videos against each other."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

import numpy as np

from t2v_eval.audits.measurement import Measurement
from t2v_eval.core import Estimate, RunResult, VideoResult
from t2v_eval.metrics.agreement import Rated, kappa, rank_agreement
from t2v_eval.metrics.intervals import estimate
from t2v_eval.metrics.summary import completion

Both = tuple[Hashable, VideoResult, VideoResult]  # a run, and one of its videos under each judge


def between_judges(judges: Sequence[tuple[str, Sequence[RunResult]]]) -> Iterator[Measurement]:
    """`judges` has each one's name, and its results for the runs that it has judged."""
    for (name, ours), (other, theirs) in combinations(judges, 2):
        by_run = {run.folder: run.videos for run in theirs}
        both = [
            (run.folder, one, two)
            for run in ours
            for one, two in zip(run.videos, by_run.get(run.folder, ()), strict=False)
            if one.scored and two.scored
        ]
        if both:
            figures = {key: one for key, one in (_by_event(both) | _by_rank(both)).items() if one.n}
            yield Measurement(name, f"the verdicts of {other} on {len(both):,} videos", figures)


def _by_event(both: Sequence[Both]) -> dict[str, Estimate]:
    rows = [
        Rated(one.prompt.cluster, ours.done, theirs.done, 0)
        for _, one, two in both
        for ours, theirs in zip(one.events, two.events, strict=True)
    ]
    return {"agreement": estimate((row.cluster, float(row.truth == row.said)) for row in rows), "kappa": kappa(rows)}


def _by_rank(both: Sequence[Both]) -> dict[str, Estimate]:
    scores = np.array([(completion(one), completion(two)) for _, one, two in both])
    clusters, runs = [one.prompt.cluster for _, one, _ in both], dict[Hashable, int]()
    models = [runs.setdefault(folder, len(runs)) for folder, _, _ in both]
    return {
        "tau_of_videos": rank_agreement(scores, clusters, range(len(both))),
        "tau_of_models": rank_agreement(scores, clusters, models),
    }
