"""Prediction-powered inference for a mean (PPI++; Angelopoulos, Duchi and Zrnic, 2023), with clustered errors."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2v_eval.metrics.intervals import Spread

FEWEST_CLUSTERS = 3

Column = NDArray[np.float64]


class Unit(NamedTuple):
    """One video, event or pair."""

    cluster: Hashable
    judged: float | None  # None where it counts as 0, whatever it shows
    labelled: float | None = None
    weight: float = 1.0


class Mean(NamedTuple):
    """An estimate, with each cluster's part in its error. Those give the variance of a difference too."""

    value: float
    errors: dict[Hashable, float]
    clusters: float  # how many of equal size the labelled ones are worth
    n: int  # labelled units

    def spread(self) -> Spread:
        return Spread(self.value, sum(error**2 for error in self.errors.values()), self.clusters, self.n)

    def less(self, other: "Mean") -> Spread:
        errors = {name: self.errors.get(name, 0) - other.errors.get(name, 0) for name in self.errors | other.errors}
        return Mean(self.value - other.value, errors, min(self.clusters, other.clusters), min(self.n, other.n)).spread()


class _PartialMean(NamedTuple):
    mean: float
    errors: Column  # by cluster
    shares: Column


def corrected_mean(units: Sequence[Unit], trust: float | None = None) -> Mean | None:
    """The labels' mean, plus `trust` times the judge's mean on unlabelled units less its mean on labelled ones.

    By default `trust` (the paper's lambda) is that of least variance, from 0 to 1. None if the labels are too few.
    """
    numbers: dict[Hashable, int] = {}
    cluster = np.array([numbers.setdefault(unit.cluster, len(numbers)) for unit in units], dtype=int)
    judged, labels, weight = np.array([unit[1:] for unit in units], dtype=float).reshape(-1, 3).T
    counts = ~np.isnan(judged)
    labelled, unlabelled = counts & ~np.isnan(labels), counts & np.isnan(labels)

    def part(scores: Column, rows: NDArray[np.bool_]) -> _PartialMean:
        share = weight[rows] / weight[rows].sum()
        mean, shares = float(share @ scores[rows]), np.bincount(cluster[rows], share, len(numbers)).astype(float)
        errors = np.bincount(cluster[rows], share * (scores[rows] - mean), len(numbers))
        return _PartialMean(mean, errors / np.sqrt(1 - shares), shares)  # corrected for each cluster's leverage (CR2)

    if (k := len(set(cluster[labelled]))) < FEWEST_CLUSTERS:
        return None
    value, errors, shares = part(labels, labelled)
    if len(set(cluster[unlabelled])) >= FEWEST_CLUSTERS:
        seen, unseen = part(judged, labelled), part(judged, unlabelled)
        shift, cost = seen.errors - unseen.errors, 1.0
        if trust is None:
            trust = float(np.clip(errors @ shift / (shift @ shift), 0, 1)) if shift @ shift > 1e-15 else 0.0
            cost = (k - 1) / (k - 2) if trust else 1.0  # of having fitted it to the same labels
        value += trust * (unseen.mean - seen.mean)
        errors = cost * (errors - trust * seen.errors) + trust * unseen.errors
    if not counts.all():
        counted = part(counts.astype(float), np.full(len(units), True))
        value, errors = counted.mean * value, counted.mean * errors + value * counted.errors
    by_name = dict(zip(numbers, errors.tolist(), strict=True))
    return Mean(min(max(value, 0.0), 1.0), by_name, 1 / float(shares @ shares), int(labelled.sum()))
