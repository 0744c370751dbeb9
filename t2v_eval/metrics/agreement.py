"""How well yes-or-no verdicts agree with labels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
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
    false_no = estimate((row.cluster, float(not row.said)) for row in rows if row.truth)
    figures = {"true_yes_rate": found, "false_yes_rate": false_yes, "false_no_rate": false_no}
    if found.n and false_yes.n:
        both = {
            "balanced_accuracy": _balanced(found, false_yes),
            "auc": _resampled([row.cluster for row in rows], [row[1:] for row in rows], _auc, 0),
        }
        figures = both | {"kappa": kappa(rows)} | figures
    return {name: figure for name, figure in figures.items() if figure.value is not None}


def kappa(rows: Sequence[Rated]) -> Estimate:
    """Cohen's kappa, from -1 to 1, with a bootstrap interval."""
    return kappa_of_answers([(row.cluster, None, row.truth, row.said) for row in rows])


def kappa_of_answers(rows: Sequence[tuple[Hashable, Hashable, Hashable, Hashable]]) -> Estimate:
    """Kappa for any answers. A row has a cluster, a kind of question and two answers; chance is taken within a kind."""
    kinds: dict[Hashable, int] = {}
    codes: dict[Hashable, int] = {}
    columns = [
        (*(codes.setdefault((kind, one), len(codes)) for one in answers), kinds.setdefault(kind, len(kinds)))
        for _, kind, *answers in rows
    ]
    return _resampled([row[0] for row in rows], columns, _kappa, -1)


def rank_agreement(scores: Column, clusters: Sequence[Hashable], items: Iterable[int]) -> Estimate:
    """Kendall's tau-b between two columns of scores, each averaged by item, with a bootstrap interval."""
    from scipy.stats import kendalltau

    def tau(ours: Column, theirs: Column, item: Column, weight: Column) -> float:
        sums = [np.bincount(item.astype(int), weight * column) for column in (ours, theirs, 1)]
        drawn = sums[2] > 0
        return (
            float(kendalltau(*((own[drawn] / sums[2][drawn]).round(9) for own in sums[:2])).statistic)
            if drawn.sum() > 1
            else np.nan
        )

    return _resampled(clusters, np.column_stack([scores, list(items)]).tolist(), tau, -1)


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
    clusters: Sequence[Hashable],
    rows: Sequence[Sequence[float]],
    figure: Callable[[Column, Column, Column, Column], float],
    least: int,
) -> Estimate:
    """`figure` with a cluster-bootstrap interval or, if that has no width, the interval of a rate that never varied."""
    numbers: dict[Hashable, int] = {}
    cluster = np.array([numbers.setdefault(name, len(numbers)) for name in clusters], dtype=int)
    truth, said, p = np.array(rows, dtype=float).reshape(-1, 3).T
    if np.isnan(value := figure(truth, said, p, np.ones(len(rows)))):
        return Estimate(None, None, None, 0)
    draws = np.random.default_rng(0).multinomial(len(numbers), [1 / len(numbers)] * len(numbers), RESAMPLES)
    low, high = np.nanquantile([value, *(figure(truth, said, p, draw[cluster]) for draw in draws)], (0.025, 0.975))
    if high - low < 1e-9:
        margin = (1 - least) * (estimate((name, 0.0) for name in clusters).high or 1)
        low, high = max(least, value - margin), min(1, value + margin)
    return Estimate(value, min(float(low), value), max(float(high), value), len(rows))


def _auc(truth: Column, said: Column, p: Column, weight: Column) -> float:
    level = np.unique(p, return_inverse=True)[1]
    true, false = np.bincount(level, weight * truth), np.bincount(level, weight * (1 - truth))
    pairs = true.sum() * false.sum()
    return float(true @ (false.cumsum() - false / 2) / pairs) if pairs else np.nan


def _kappa(first: Column, second: Column, kind: Column, weight: Column) -> float:
    if not weight.sum():
        return np.nan
    share, answers = weight / weight.sum(), int(max(first.max(), second.max())) + 1
    of_kind = np.bincount(kind.astype(int), share)[kind.astype(int)]
    within = np.divide(share, of_kind, out=np.zeros_like(share), where=of_kind > 0)
    chance = float(np.bincount(first.astype(int), share, answers) @ np.bincount(second.astype(int), within, answers))
    return (float(share @ (first == second)) - chance) / (1 - chance) if chance < 1 - 1e-12 else np.nan
