"""Means of scores from 0 to 1, with 95% intervals that respect clusters."""

from array import array
from collections.abc import Hashable, Iterable, Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from t2v_eval.core import Estimate

Z = 1.959963984540054

Sample = tuple[Hashable, float]  # a cluster, and one score from it


class Samples:
    """A list of samples in a fifth of the memory."""

    def __init__(self) -> None:
        self.clusters: list[Hashable] = []
        self.scores = array("d")

    def add(self, cluster: Hashable, score: float) -> None:
        self.clusters.append(cluster)
        self.scores.append(score)

    def __iter__(self) -> Iterator[Sample]:
        return zip(self.clusters, self.scores, strict=True)


class Spread(NamedTuple):
    mean: float
    variance: float  # of the mean
    clusters: float  # how many of equal size they are worth
    n: int


def spread(samples: Iterable[Sample]) -> Spread | None:
    """The mean and its cluster-robust variance, corrected for each cluster's leverage (CR2)."""
    numbers: dict[Hashable, int] = {}
    names, values = (samples.clusters, samples.scores) if isinstance(samples, Samples) else _columns(samples)
    if not values:
        return None
    cluster = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    scores = np.array(values, dtype=float)
    mean = float(scores.mean())
    weights = np.bincount(cluster) / len(values)
    residuals = np.bincount(cluster, scores - mean) / len(values)
    variance = float((residuals**2 / (1 - weights)).sum()) if len(numbers) > 1 else 0.0
    return Spread(mean, variance, 1 / float((weights**2).sum()), len(values))


def _columns(samples: Iterable[Sample]) -> tuple[list[Hashable], list[float]]:
    rows = list(samples)
    return [name for name, _ in rows], [score for _, score in rows]


def estimate(samples: Iterable[Sample]) -> Estimate:
    found = spread(samples)
    return Estimate(None, None, None, 0) if found is None else interval(found)


def interval(found: Spread) -> Estimate:
    """The mean with Wilson's interval, at the sample size that the spread between clusters is worth.

    The spread is pooled with one imaginary cluster of the widest spread possible. So few clusters, or clusters
    that all agree, give a wide interval and never an empty one.
    """
    mean, variance, clusters, n = found
    widest = mean * (1 - mean) / clusters
    dispersion = min(variance / widest, 1.0) if widest > 1e-15 else 1.0
    size = clusters**2 / ((clusters - 1) * dispersion + 1)
    centre = (mean * size + Z**2 / 2) / (size + Z**2)
    half = Z * sqrt(max(size * mean * (1 - mean), 0) + Z**2 / 4) / (size + Z**2)
    return Estimate(mean, min(max(centre - half, 0.0), mean), max(min(centre + half, 1.0), mean), n)
