"""Prediction-powered inference for a mean (PPI++; Angelopoulos, Duchi and Zrnic, 2023), with clustered errors."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2v_eval.metrics.intervals import Spread, number_clusters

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
    clusters: float  # the effective number of labelled clusters (Kish)
    n: int  # labelled units

    def spread(self) -> Spread:
        """Return the mean with its variance, from which an interval is made."""
        return Spread(self.value, sum(error**2 for error in self.errors.values()), self.clusters, self.n)

    def less(self, other: "Mean") -> Spread:
        """Return this mean minus `other`, with a variance that allows for the clusters that they share."""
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
    cluster, names = number_clusters(unit.cluster for unit in units)
    judged, labels, weight = np.array([unit[1:] for unit in units], dtype=float).reshape(-1, 3).T
    is_judged = ~np.isnan(judged)
    labelled, unlabelled = is_judged & ~np.isnan(labels), is_judged & np.isnan(labels)

    def mean_over(scores: Column, rows: NDArray[np.bool_]) -> _PartialMean:
        """Return the weighted mean of these rows, with each cluster's error and share of the weight."""
        share = weight[rows] / weight[rows].sum()
        mean, shares = float(share @ scores[rows]), np.bincount(cluster[rows], share, len(names)).astype(float)
        errors = np.bincount(cluster[rows], share * (scores[rows] - mean), len(names))
        return _PartialMean(mean, errors / np.sqrt(1 - shares), shares)  # corrected for each cluster's leverage (CR2)

    labelled_clusters = len(set(cluster[labelled]))
    if labelled_clusters < FEWEST_CLUSTERS:
        return None
    value, errors, shares = mean_over(labels, labelled)
    if len(set(cluster[unlabelled])) >= FEWEST_CLUSTERS:
        on_labelled, on_unlabelled = mean_over(judged, labelled), mean_over(judged, unlabelled)
        shift, inflation = on_labelled.errors - on_unlabelled.errors, 1.0
        if trust is None:
            trust = float(np.clip(errors @ shift / (shift @ shift), 0, 1)) if shift @ shift > 1e-15 else 0.0
            if trust:  # it was fitted to the same labels, which makes the errors look too small
                inflation = (labelled_clusters - 1) / (labelled_clusters - 2)
        value += trust * (on_unlabelled.mean - on_labelled.mean)
        errors = inflation * (errors - trust * on_labelled.errors) + trust * on_unlabelled.errors
    if not is_judged.all():  # the other units count as 0
        judged_share = mean_over(is_judged.astype(float), np.full(len(units), True))
        value, errors = judged_share.mean * value, judged_share.mean * errors + value * judged_share.errors
    by_name = dict(zip(names, errors.tolist(), strict=True))
    return Mean(min(max(value, 0.0), 1.0), by_name, 1 / float(shares @ shares), int(labelled.sum()))
