"""Means of scores from 0 to 1, with 95% intervals that respect clusters."""

from collections.abc import Hashable, Iterable
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2v_eval.core import Estimate

Z = 1.959963984540054  # the normal quantile for a 95% interval

Sample = tuple[Hashable, float]  # a cluster, and one score from it


class Spread(NamedTuple):
    """A mean, with what is needed for its interval."""

    mean: float
    variance: float  # of the mean
    clusters: float  # the effective number of clusters (Kish)
    n: int


def spread(samples: Iterable[Sample]) -> Spread | None:
    """Return the mean and its cluster-robust variance, corrected for leverage (CR2). None if there are no samples."""
    rows = list(samples)
    if not rows:
        return None
    cluster, names = number_clusters(name for name, _ in rows)
    scores = np.array([score for _, score in rows], dtype=float)
    mean = float(scores.mean())
    weights = np.bincount(cluster) / len(rows)
    residuals = np.bincount(cluster, scores - mean) / len(rows)
    variance = float((residuals**2 / (1 - weights)).sum()) if len(names) > 1 else 0.0
    return Spread(mean, variance, 1 / float((weights**2).sum()), len(rows))


def number_clusters(clusters: Iterable[Hashable]) -> tuple[NDArray[np.int_], list[Hashable]]:
    """Number clusters from 0 in order of first appearance. Return each row's number, and the distinct clusters."""
    numbers: dict[Hashable, int] = {}
    by_row = np.array([numbers.setdefault(cluster, len(numbers)) for cluster in clusters], dtype=int)
    return by_row, list(numbers)


def estimate(samples: Iterable[Sample]) -> Estimate:
    """Return the mean of the scores with its 95% interval, or an empty estimate if there are none."""
    stats = spread(samples)
    return Estimate(None, None, None, 0) if stats is None else interval(stats)


def interval(stats: Spread) -> Estimate:
    """Return the mean with Wilson's interval, at the effective sample size that the clusters give.

    The spread is pooled with one imaginary cluster of the widest spread possible. So few clusters, or clusters
    that all agree, give a wide interval and never an empty one.
    """
    mean, variance, clusters, n = stats
    widest = mean * (1 - mean) / clusters
    dispersion = min(variance / widest, 1.0) if widest > 1e-15 else 1.0
    size = clusters**2 / ((clusters - 1) * dispersion + 1)
    centre = (mean * size + Z**2 / 2) / (size + Z**2)
    half = Z * sqrt(max(size * mean * (1 - mean), 0) + Z**2 / 4) / (size + Z**2)
    return Estimate(mean, min(max(centre - half, 0.0), mean), max(min(centre + half, 1.0), mean), n)
