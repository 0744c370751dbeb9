"""How well yes-or-no verdicts agree with labels."""

from collections.abc import Callable, Hashable, Sequence
from math import hypot
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2v_eval.core import Estimate
from t2v_eval.metrics.intervals import estimate

RESAMPLES = 1000
FOLDS = 10
FEWEST_OF_EACH = 10  # true and false labels needed to fit a threshold

Column = NDArray[np.float64]


class Rated(NamedTuple):
    cluster: Hashable
    truth: bool
    said: bool
    p: float


def agreement(rows: Sequence[Rated]) -> dict[str, Estimate]:
    """Balanced accuracy, AUC, kappa and true- and false-yes rates. Any that the labels cannot give is left out."""
    found = estimate((row.cluster, float(row.said)) for row in rows if row.truth)
    false_yes = estimate((row.cluster, float(row.said)) for row in rows if not row.truth)
    figures = {"true_yes_rate": found, "false_yes_rate": false_yes}
    if found.n and false_yes.n:
        both = {"balanced_accuracy": _balanced(found, false_yes), "auc": _resampled(rows, _auc, 0)}
        figures = both | {"kappa": kappa(rows)} | figures
    return {name: figure for name, figure in figures.items() if figure.value is not None}


def kappa(rows: Sequence[Rated]) -> Estimate:
    """Cohen's kappa, from -1 to 1, with a bootstrap interval."""
    return _resampled(rows, _kappa, -1)


def fit_threshold(rows: Sequence[Rated]) -> tuple[float, list[Rated]] | None:
    """The threshold with the best balanced accuracy, and each row as decided by one fitted without its cluster.

    None if the labels are too few, or the judge gives no graded probabilities.
    """
    clusters = {cluster: number for number, cluster in enumerate(dict.fromkeys(row.cluster for row in rows))}
    true = sum(row.truth for row in rows)
    if min(true, len(rows) - true) < FEWEST_OF_EACH or len(clusters) < 2 or all(row.p in {0, 1} for row in rows):
        return None
    folds = range(min(FOLDS, len(clusters)))
    without = [_best_threshold([row for row in rows if clusters[row.cluster] % FOLDS != fold]) for fold in folds]
    return _best_threshold(rows), [row._replace(said=row.p > without[clusters[row.cluster] % FOLDS]) for row in rows]


def _best_threshold(rows: Sequence[Rated]) -> float:
    true, false = (np.sort([row.p for row in rows if row.truth == side]) for side in (True, False))
    values = np.unique([row.p for row in rows])
    if not (true.size and false.size and values.size > 1):
        return 0.5
    cuts = (values[1:] + values[:-1]) / 2
    gain = np.searchsorted(false, cuts) / false.size - np.searchsorted(true, cuts) / true.size
    return float(cuts[gain.argmax()])


def _balanced(found: Estimate, false_yes: Estimate) -> Estimate:
    """Balanced accuracy, with an interval that combines the two rates' (the MOVER method) and keeps their skew."""
    (hit, hit_low, hit_high), (miss, miss_low, miss_high) = (
        (one.value or 0, one.low or 0, one.high or 0) for one in (found, false_yes)
    )
    value = (hit + 1 - miss) / 2
    low, high = value - hypot(hit - hit_low, miss_high - miss) / 2, value + hypot(hit_high - hit, miss - miss_low) / 2
    return Estimate(value, low, high, found.n + false_yes.n)


def _resampled(
    rows: Sequence[Rated], figure: Callable[[Column, Column, Column, Column], float], least: int
) -> Estimate:
    """`figure` with a cluster-bootstrap interval or, if that has no width, the interval of a rate that never varied."""
    numbers: dict[Hashable, int] = {}
    cluster = np.array([numbers.setdefault(row.cluster, len(numbers)) for row in rows], dtype=int)
    truth, said, p = np.array([row[1:] for row in rows], dtype=float).reshape(-1, 3).T
    if np.isnan(value := figure(truth, said, p, np.ones(len(rows)))):
        return Estimate(None, None, None, 0)
    draws = np.random.default_rng(0).multinomial(len(numbers), [1 / len(numbers)] * len(numbers), RESAMPLES)
    low, high = np.nanquantile([value, *(figure(truth, said, p, draw[cluster]) for draw in draws)], (0.025, 0.975))
    if high - low < 1e-9:
        margin = (1 - least) * (estimate((row.cluster, 0.0) for row in rows).high or 1)
        low, high = max(least, value - margin), min(1, value + margin)
    return Estimate(value, min(float(low), value), max(float(high), value), len(rows))


def _auc(truth: Column, said: Column, p: Column, weight: Column) -> float:
    level = np.unique(p, return_inverse=True)[1]
    true, false = np.bincount(level, weight * truth), np.bincount(level, weight * (1 - truth))
    pairs = true.sum() * false.sum()
    return float(true @ (false.cumsum() - false / 2) / pairs) if pairs else np.nan


def _kappa(truth: Column, said: Column, p: Column, weight: Column) -> float:
    if not weight.sum():
        return np.nan
    agreed, first, second = (float(np.average(one, weights=weight)) for one in (truth == said, truth, said))
    chance = first * second + (1 - first) * (1 - second)
    return (agreed - chance) / (1 - chance) if chance < 1 else np.nan
