"""How well yes-or-no verdicts agree with labels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from math import hypot
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from t2v_eval.core import Estimate
from t2v_eval.metrics.intervals import estimate, number_clusters

RESAMPLES = 1000
FOLDS = 10
FEWEST_OF_EACH = 10  # true and false labels needed to fit a threshold

Column = NDArray[np.float64]


class Rated(NamedTuple):
    """One event's label (`truth`), with the judge's yes or no (`said`) and its probability."""

    cluster: Hashable
    truth: bool
    said: bool
    p: float


def agreement(rows: Sequence[Rated]) -> dict[str, Estimate]:
    """Estimate balanced accuracy, AUC, kappa and the error rates. Any that the labels cannot give is left out."""
    true_yes = estimate((row.cluster, float(row.said)) for row in rows if row.truth)
    false_yes = estimate((row.cluster, float(row.said)) for row in rows if not row.truth)
    false_no = estimate((row.cluster, float(not row.said)) for row in rows if row.truth)
    figures = {"true_yes_rate": true_yes, "false_yes_rate": false_yes, "false_no_rate": false_no}
    if true_yes.n and false_yes.n:
        both = {
            "balanced_accuracy": _balanced_accuracy(true_yes, false_yes),
            "auc": _bootstrap([row.cluster for row in rows], [row[1:] for row in rows], _auc, 0),
        }
        figures = both | {"kappa": kappa(rows)} | figures
    return {name: figure for name, figure in figures.items() if figure.value is not None}


def kappa(rows: Sequence[Rated]) -> Estimate:
    """Cohen's kappa, from -1 to 1, with a bootstrap interval."""
    return kappa_of_answers([(row.cluster, None, row.truth, row.said) for row in rows])


def kappa_of_answers(rows: Sequence[tuple[Hashable, Hashable, Hashable, Hashable]]) -> Estimate:
    """Cohen's kappa for rows of (cluster, kind of question, one answer, the other). Chance is taken within a kind."""
    kind_codes: dict[Hashable, int] = {}
    answer_codes: dict[Hashable, int] = {}
    coded = []
    for _, kind, first, second in rows:
        first_code = answer_codes.setdefault((kind, first), len(answer_codes))
        second_code = answer_codes.setdefault((kind, second), len(answer_codes))
        coded.append((first_code, second_code, kind_codes.setdefault(kind, len(kind_codes))))
    return _bootstrap([row[0] for row in rows], coded, _kappa, -1)


def rank_agreement(scores: Column, clusters: Sequence[Hashable], items: Iterable[int]) -> Estimate:
    """Kendall's tau-b between two columns of scores, each averaged by item, with a bootstrap interval."""
    from scipy.stats import kendalltau

    def tau(ours: Column, theirs: Column, item: Column, weight: Column) -> float:
        index = item.astype(int)
        totals = np.bincount(index, weight)
        drawn = totals > 0
        if drawn.sum() < 2:
            return np.nan
        our_means = np.bincount(index, weight * ours)[drawn] / totals[drawn]
        their_means = np.bincount(index, weight * theirs)[drawn] / totals[drawn]
        return float(kendalltau(our_means.round(9), their_means.round(9)).statistic)

    return _bootstrap(clusters, np.column_stack([scores, list(items)]).tolist(), tau, -1)


def fit_threshold(rows: Sequence[Rated]) -> tuple[float, list[Rated]] | None:
    """Return the threshold with the best balanced accuracy, and the rows as decided under cross-validation.

    Each row is decided by a threshold fitted without its cluster. Returns None if the labels are too few, or the judge
    gives no graded probabilities.
    """
    clusters = {cluster: number for number, cluster in enumerate(dict.fromkeys(row.cluster for row in rows))}
    true = sum(row.truth for row in rows)
    if min(true, len(rows) - true) < FEWEST_OF_EACH or len(clusters) < 2 or all(row.p in {0, 1} for row in rows):
        return None
    folds = range(min(FOLDS, len(clusters)))
    fold_thresholds = [
        _best_threshold([row for row in rows if clusters[row.cluster] % FOLDS != fold]) for fold in folds
    ]
    return _best_threshold(rows), [
        row._replace(said=row.p > fold_thresholds[clusters[row.cluster] % FOLDS]) for row in rows
    ]


def _best_threshold(rows: Sequence[Rated]) -> float:
    """Return the cut between two probabilities that maximises balanced accuracy, or 0.5 if there is none."""
    true, false = (np.sort([row.p for row in rows if row.truth == side]) for side in (True, False))
    values = np.unique([row.p for row in rows])
    if not (true.size and false.size and values.size > 1):
        return 0.5
    cuts = (values[1:] + values[:-1]) / 2
    gain = np.searchsorted(false, cuts) / false.size - np.searchsorted(true, cuts) / true.size
    return float(cuts[gain.argmax()])


def _balanced_accuracy(true_yes: Estimate, false_yes: Estimate) -> Estimate:
    """Balanced accuracy, with an interval that combines the two rates' (the MOVER method) and keeps their skew."""
    hit, hit_low, hit_high = true_yes.value or 0, true_yes.low or 0, true_yes.high or 0
    miss, miss_low, miss_high = false_yes.value or 0, false_yes.low or 0, false_yes.high or 0
    value = (hit + 1 - miss) / 2
    low, high = value - hypot(hit - hit_low, miss_high - miss) / 2, value + hypot(hit_high - hit, miss - miss_low) / 2
    return Estimate(value, low, high, true_yes.n + false_yes.n)


def _bootstrap(
    clusters: Sequence[Hashable],
    rows: Sequence[Sequence[float]],
    statistic: Callable[[Column, Column, Column, Column], float],
    lowest: int,
) -> Estimate:
    """Estimate a statistic, which ranges from `lowest` to 1, with an interval from resampling the clusters.

    `statistic` takes the three columns of `rows` and a weight for each row. If all resamples agree, the interval is
    that of a rate which never varied.
    """
    cluster, names = number_clusters(clusters)
    first, second, third = np.array(rows, dtype=float).reshape(-1, 3).T
    value = statistic(first, second, third, np.ones(len(rows)))
    if np.isnan(value):
        return Estimate(None, None, None, 0)
    draws = np.random.default_rng(0).multinomial(len(names), [1 / len(names)] * len(names), RESAMPLES)
    resampled = [statistic(first, second, third, draw[cluster]) for draw in draws]
    low, high = np.nanquantile([value, *resampled], (0.025, 0.975))
    if high - low < 1e-9:
        margin = (1 - lowest) * (estimate((name, 0.0) for name in clusters).high or 1)
        low, high = max(lowest, value - margin), min(1, value + margin)
    return Estimate(value, min(float(low), value), max(float(high), value), len(rows))


def _auc(truth: Column, said: Column, p: Column, weight: Column) -> float:
    """Return the weighted area under the ROC curve of `p` against `truth`, or NaN if one class is absent."""
    level = np.unique(p, return_inverse=True)[1]
    true, false = np.bincount(level, weight * truth), np.bincount(level, weight * (1 - truth))
    pairs = true.sum() * false.sum()
    return float(true @ (false.cumsum() - false / 2) / pairs) if pairs else np.nan


def _kappa(first: Column, second: Column, kind: Column, weight: Column) -> float:
    """Return the weighted Cohen's kappa of two columns of answer codes, with chance taken within each kind."""
    if not weight.sum():
        return np.nan
    share, answers = weight / weight.sum(), int(max(first.max(), second.max())) + 1
    of_kind = np.bincount(kind.astype(int), share)[kind.astype(int)]
    within = np.divide(share, of_kind, out=np.zeros_like(share), where=of_kind > 0)
    chance = float(np.bincount(first.astype(int), share, answers) @ np.bincount(second.astype(int), within, answers))
    return (float(share @ (first == second)) - chance) / (1 - chance) if chance < 1 - 1e-12 else np.nan
