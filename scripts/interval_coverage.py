"""How often the 95% intervals hold the truth, in seeded simulations with correlated seeds and twins."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from t2v_eval.metrics.intervals import estimate
from t2v_eval.metrics.paired import difference

TWINS, SEEDS, EVENTS = 2, 3, 4
PAIR_SD, STORY_SD, MODEL_SD, VIDEO_SD = 0.8, 0.4, 0.4, 0.5  # on the probit scale, where an event's own noise is 1
TOTAL_SD = float(np.sqrt(1 + PAIR_SD**2 + STORY_SD**2 + MODEL_SD**2 + VIDEO_SD**2))
GAP = 0.05  # how much better the second model truly is


class Coverage(NamedTuple):
    completion: float
    difference: float
    unclustered: float  # of completion, were every video taken as independent


def simulate(rng: np.random.Generator, pairs: int, truth: float) -> Iterator[np.ndarray]:
    """Two models' completion by pair, twin and seed. Both find the same stories hard."""
    stories = rng.normal(0, PAIR_SD, (pairs, 1, 1)) + rng.normal(0, STORY_SD, (pairs, TWINS, 1))
    for mean in (truth, truth + GAP):
        videos = stories + rng.normal(0, MODEL_SD, (pairs, 1, 1)) + rng.normal(0, VIDEO_SD, (pairs, TWINS, SEEDS))
        yield rng.binomial(EVENTS, ndtr(ndtri(mean) * TOTAL_SD + videos)) / EVENTS


def coverage(pairs: int, truth: float, trials: int, seed: int = 0) -> Coverage:
    """Simulate `trials` studies, and return the share in which each interval holds the truth."""
    rng, covered = np.random.default_rng(seed), []
    for _ in range(trials):
        worse, better = simulate(rng, pairs, truth)
        scores, gaps = worse.ravel().tolist(), (better - worse).mean(axis=2).ravel().tolist()
        clustered = estimate((number // (TWINS * SEEDS), score) for number, score in enumerate(scores))
        paired = difference(0, 1, [(number // TWINS, gap) for number, gap in enumerate(gaps)])
        intervals = ((clustered, truth), (paired, GAP), (estimate(enumerate(scores)), truth))
        covered.append([(interval.low or 0) <= value <= (interval.high or 0) for interval, value in intervals])
    return Coverage(*np.mean(covered, axis=0).tolist())


if __name__ == "__main__":
    print("pairs  truth  completion  difference  unclustered")
    for pairs in (3, 10, 30, 100):
        for truth in (0.1, 0.4, 0.8):
            print(f"{pairs:5}  {truth:5}", *(f"{share:11.1%}" for share in coverage(pairs, truth, trials=4000)))
