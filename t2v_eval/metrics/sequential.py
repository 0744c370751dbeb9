"""Group-sequential tests with Pocock's boundary, and the repeated intervals and p values that go with them.

A study that looks at its results several times, and may stop at any look, needs a stricter level at each. At that level
an interval covers the truth at all looks at once, so it holds wherever the study stops (Jennison and Turnbull, 1989).
"""

from dataclasses import replace
from functools import cache
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from t2v_eval.core import Estimate
from t2v_eval.metrics.intervals import Z

Looks = tuple[int, ...]  # how many clusters there are at each

FIRST_LOOK = 20  # with fewer clusters, a t test rests too much on the shape of the scores
MOST_LOOKS = 10
_GROWTH = sqrt(2)
_BOUNDARIES = np.linspace(0, 7, 71)
_GRID = 160  # points for the integration
# The boundary assumes normal scores. Coarse ones cross it up to a tenth more often, so part of the level is held back.
LEVEL_USED = 0.8


def looks_for(clusters: int) -> Looks:
    """Return the numbers of clusters at which to look at the results, of which the last is all of them.

    They are evenly spaced on a log scale, about 40% apart or more.
    """
    first = max(FIRST_LOOK, 1.7 * sqrt(clusters))
    if clusters < first * sqrt(_GROWTH):
        return (clusters,)
    steps = min(MOST_LOOKS - 1, max(1, round(log(clusters / first, _GROWTH))))
    return tuple(round(first * (clusters / first) ** (step / steps)) for step in range(steps + 1))


def repeated_p(p: float, looks: Looks) -> float:
    """Adjust `p` for repeated looks: return the chance, with no true difference, that some look gives one as small."""
    if len(looks) < 2:
        return p
    nominal, overall = _level_table(looks)
    if p <= nominal[0]:
        return p * len(looks) / LEVEL_USED
    return min(float(np.exp(np.interp(log(p), np.log(nominal), np.log(overall)))) / LEVEL_USED, 1.0)


def nominal_level(level: float, looks: Looks) -> float:
    """The level at each look that keeps the chance of an error at any of them to `level`."""
    if len(looks) < 2:
        return level
    nominal, overall = _level_table(looks)
    return float(np.exp(np.interp(log(level * LEVEL_USED), np.log(overall), np.log(nominal))))


def repeated_interval(estimate: Estimate, looks: Looks) -> Estimate:
    """A score's Wilson interval, made as wide as it must be to hold at every look."""
    from scipy.special import ndtri

    mean, low, high = estimate.value, estimate.low, estimate.high
    if len(looks) < 2 or mean is None or low is None or high is None or not 0 <= low < high <= 1:
        return estimate
    bound = high if mean < 0.5 else low
    size = Z**2 * bound * (1 - bound) / (bound - mean) ** 2  # which the interval was made for
    z = float(ndtri(1 - nominal_level(0.05, looks) / 2))
    centre = (mean * size + z**2 / 2) / (size + z**2)
    half = z * sqrt(size * mean * (1 - mean) + z**2 / 4) / (size + z**2)
    return replace(estimate, low=max(min(centre - half, low), 0.0), high=min(max(centre + half, high), 1.0))


def repeated_intervals(estimates: dict[str, Estimate], looks: Looks) -> dict[str, Estimate]:
    """Widen each estimate's interval so that it holds at every look."""
    return {name: repeated_interval(estimate, looks) for name, estimate in estimates.items()}


@cache
def _level_table(looks: Looks) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return a rising grid of significance levels for one look, and the level over all looks that each gives."""
    from scipy.special import ndtr

    boundaries = _BOUNDARIES[::-1]
    return 2 * ndtr(-boundaries), np.array([_crossing_chance(boundary, looks) for boundary in boundaries])


def _crossing_chance(boundary: float, looks: Looks) -> float:
    """The chance that a z score passes the boundary at some look, by the recursion of Armitage, McPherson and Rowe."""
    from scipy.special import ndtr

    sums, weights = np.zeros(1), np.ones(1)  # where the running sum may be, if it has not crossed yet
    chance, before = 0.0, 0
    for look in looks:
        limit, step = boundary * sqrt(look), sqrt(look - before)
        chance += float(weights @ (ndtr((sums - limit) / step) + ndtr((-limit - sums) / step)))
        width = 2 * limit / _GRID
        points = -limit + width * (np.arange(_GRID) + 0.5)
        density = np.exp(-(((points[:, None] - sums) / step) ** 2) / 2) / (step * sqrt(2 * np.pi))
        sums, weights, before = points, density @ weights * width, look
    return min(chance, 1.0)
