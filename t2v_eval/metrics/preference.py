"""Win rates, order bias and a Bradley-Terry ranking from pairwise picks."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, stdtrit

from t2v_eval.core import Estimate
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.metrics.paired import ALPHA, Difference, corrected, difference

PRIOR_PRECISION = 0.1  # of a normal prior on strengths, which keeps an unbeaten model's finite


class PairResult(NamedTuple):
    """Two models' clips of one story, and the probability that `first` is better in each showing of them."""

    first: int
    second: int
    cluster: str
    picks: tuple[float, ...]  # from a judge: with `first` shown first, then with it shown second

    @property
    def win(self) -> float:
        """1 if `first` wins and 0 if it loses; a half if the showings cancel out."""
        return _as_win(sum(self.picks) / len(self.picks))


@dataclass(frozen=True)
class WinRate:
    rate: Estimate  # of `test.first` against `test.second`
    test: Difference


def win_rates(results: Sequence[PairResult]) -> list[WinRate]:
    """Estimate each two models' win rate, with a sign-flip test corrected by Holm's method."""
    wins: dict[tuple[int, int], list[Sample]] = defaultdict(list)
    for result in results:
        wins[result.first, result.second].append((result.cluster, result.win))
    gaps = {pair: [(cluster, 2 * win - 1) for cluster, win in won] for pair, won in wins.items()}
    tests = [replace(difference(*pair, pair_gaps), p=sign_flip_p(pair_gaps)) for pair, pair_gaps in gaps.items()]
    return [WinRate(estimate(won), test) for won, test in zip(wins.values(), corrected(tests), strict=True)]


def sign_flip_p(gaps: Sequence[Sample]) -> float:
    """Return the exact two-sided p value of flipping each cluster's sign at random. Gaps are -1, 0 or 1."""
    leads: Counter[Hashable] = Counter()
    for cluster, gap in gaps:
        leads[cluster] += round(gap)
    chances = np.ones(1)  # of each sum of the leads that fall to the first model
    for size in filter(None, map(abs, leads.values())):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    totals = 2 * np.arange(len(chances)) - (len(chances) - 1)
    return min(float(chances[abs(totals) >= abs(sum(leads.values()))].sum()), 1.0)


def first_place_rate(results: Sequence[PairResult]) -> Estimate:
    """How often the judge picks the clip that it is shown first. A half means no order bias."""
    return estimate(
        (result.cluster, (_as_win(result.picks[0]) + 1 - _as_win(result.picks[1])) / 2) for result in results
    )


def consistency(results: Sequence[PairResult]) -> Estimate:
    """How often the judge picks the same clip in both orders."""
    return estimate((result.cluster, _as_win(result.picks[0]) == _as_win(result.picks[1]) != 0.5) for result in results)


def bradley_terry(results: Sequence[PairResult]) -> dict[int, Estimate]:
    """Each model's chance of beating one of average strength, with a cluster-robust interval.

    Empty unless a chain of comparisons links every two of the models that met.
    """
    models = sorted({model for result in results for model in (result.first, result.second)})
    signs = np.array(
        [[(model == result.first) - (model == result.second) for model in models] for result in results],
        float,
    )
    if not results or connected_components(signs.T @ signs != 0)[0] > 1:
        return {}
    wins, prior = np.array([result.win for result in results]), PRIOR_PRECISION * np.eye(len(models))
    strengths = np.zeros(len(models))
    for _ in range(100):  # Newton's method
        chances = expit(signs @ strengths)
        curvature = (signs.T * chances * (1 - chances)) @ signs + prior
        step = np.linalg.solve(curvature, signs.T @ (wins - chances) - prior @ strengths)
        strengths += step / max(1, abs(step).max())
        if abs(step).max() < 1e-9:
            break
    names, cluster = np.unique([result.cluster for result in results], return_inverse=True)
    scores = np.zeros((len(names), len(models)))
    np.add.at(scores, cluster, signs * (wins - chances)[:, None])
    # As for a mean, one imaginary cluster keeps unanimous picks from giving an empty interval.
    scatter = scores.T @ scores + prior + signs.T @ signs / 4 / len(names)
    centred = (np.eye(len(models)) - 1 / len(models)) @ np.linalg.inv(curvature)
    halves = stdtrit(max(len(names) - 1, 1), 1 - ALPHA / 2) * np.sqrt(np.diag(centred @ scatter @ centred.T))
    return {
        model: Estimate(float(expit(strength)), float(expit(strength - half)), float(expit(strength + half)), int(n))
        for model, strength, half, n in zip(models, strengths, halves, abs(signs).sum(axis=0), strict=True)
    }


def _as_win(p: float) -> float:
    """Turn a probability of winning into 1, 0, or 0.5 for a tie."""
    return 0.5 if abs(p - 0.5) < 1e-9 else float(p > 0.5)
