"""How often corrected 95% intervals hold the truth, and how wide they are, in seeded simulations with biased judges.

python -m scripts.correction_coverage [STUDIES]
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from t2v_eval.metrics.intervals import interval
from t2v_eval.metrics.paired import t_test
from t2v_eval.metrics.ppi import Unit, corrected_mean

STORIES, SEEDS, EVENTS = 200, 2, 4
STORY_SD, MODEL_SD, VIDEO_SD = 0.8, 0.4, 0.5  # on the probit scale, where an event's own noise is 1
TOTAL_SD = float(np.sqrt(1 + STORY_SD**2 + MODEL_SD**2 + VIDEO_SD**2))
ERROR_SD = 0.5  # a judge errs more on some stories than on others
TRUTHS = (0.38, 0.59)  # the share of events that each of two models shows
# For each model: the rates of false yes and of false no.
JUDGES = {
    "0.9 accuracy": ((0.1, 0.1), (0.1, 0.1)),
    "fooled by one model": ((0.5, 0.05), (0.03, 0.05)),
    "lenient": ((0.4, 0.02), (0.4, 0.02)),
    "useless": ((0.6, 0.4), (0.6, 0.4)),
}


class Coverage(NamedTuple):
    completion: float
    difference: float
    judge_alone: float  # of completion, by the judge's own interval
    width: float  # of completion's interval, against that of the labels alone


def simulate(rng: np.random.Generator, judge: str, labelled: int) -> list[list[Unit]]:
    """Two models' videos. Both find the same stories hard, and one video of each of the first stories has labels."""
    stories, models = rng.normal(0, STORY_SD, (STORIES, 1, 1)), []
    for truth, rates in zip(TRUTHS, JUDGES[judge], strict=True):
        videos = stories + rng.normal(0, MODEL_SD, (STORIES, 1, 1)) + rng.normal(0, VIDEO_SD, (STORIES, SEEDS, 1))
        shown = rng.random((STORIES, SEEDS, EVENTS)) < ndtr(ndtri(truth) * TOTAL_SD + videos)
        lean = rng.normal(0, ERROR_SD, (STORIES, 1, 1))
        false_yes, false_no = (
            ndtr(ndtri(rate) * np.hypot(1, ERROR_SD) + sign * lean) for rate, sign in zip(rates, (1, -1), strict=True)
        )
        said = shown != (rng.random(shown.shape) < np.where(shown, false_no, false_yes))
        judged, true = said.mean(axis=2).tolist(), shown.mean(axis=2).tolist()
        models.append(
            [
                Unit(story, judged[story][seed], true[story][seed] if story < labelled and not seed else None)
                for story in range(STORIES)
                for seed in range(SEEDS)
            ]
        )
    return models


def coverage(judge: str, labelled: int, studies: int, seed: int = 0) -> Coverage:
    """Simulate `studies` with this judge, and return the intervals' coverage and relative width."""
    rng, covered, widths = np.random.default_rng(seed), [], []
    for _ in range(studies):
        worse, better = simulate(rng, judge, labelled)
        ours, theirs, alone = corrected_mean(worse), corrected_mean(better), corrected_mean(worse, trust=0)
        judges = corrected_mean([unit._replace(labelled=unit.judged) for unit in worse])
        assert ours and theirs and alone and judges
        with_judge, plain, uncorrected = (interval(mean.spread()) for mean in (ours, alone, judges))
        intervals = (
            (with_judge, TRUTHS[0]),
            (t_test(1, 0, theirs.less(ours)), TRUTHS[1] - TRUTHS[0]),
            (uncorrected, TRUTHS[0]),
        )
        covered.append([(bounds.low or 0) <= value <= (bounds.high or 0) for bounds, value in intervals])
        widths.append([(bounds.high or 0) - (bounds.low or 0) for bounds in (with_judge, plain)])
    corrected, labels = np.mean(widths, axis=0)
    completion, difference, judge_alone = np.mean(covered, axis=0).tolist()
    return Coverage(completion, difference, judge_alone, float(corrected / labels))


if __name__ == "__main__":
    print("judge                labelled  completion  difference  judge alone  width")
    for judge in JUDGES:
        for labelled in (30, 60):
            *shares, width = coverage(judge, labelled, int(sys.argv[1]) if sys.argv[1:] else 2000)
            print(f"{judge:20} {labelled:8}", *(f"{share:11.1%}" for share in shares), f"{width:7.2f}", flush=True)
