import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from t2v_eval.metrics.agreement import Rated, agreement, fit_threshold


def table(true_yes, missed, false_yes, true_no):
    cells = (
        [(True, True)] * true_yes + [(True, False)] * missed + [(False, True)] * false_yes + [(False, False)] * true_no
    )
    return [Rated(number, truth, said, float(said)) for number, (truth, said) in enumerate(cells)]


def leaning_to_yes(seed, gap, count=200):
    chance = np.random.default_rng(seed)
    truths = chance.random(count) < 0.3
    scores = 1 / (1 + np.exp(-(2 + gap * truths + chance.normal(size=count))))
    return [
        Rated(n // 2, bool(truth), p > 0.5, round(p, 2))
        for n, (truth, p) in enumerate(zip(truths, scores, strict=True))
    ]


def test_the_figures_of_a_known_table():
    figures = {name: figure.value for name, figure in agreement(table(20, 5, 10, 15)).items()}
    expected = {"balanced_accuracy": 0.7, "auc": 0.7, "kappa": 0.4, "true_yes_rate": 0.8, "false_yes_rate": 0.4}
    assert figures == pytest.approx(expected | {"false_no_rate": 0.2})


def test_auc_is_the_rank_statistic_ties_included():
    rows = leaning_to_yes(0, gap=1)
    true, false = ([row.p for row in rows if row.truth == side] for side in (True, False))
    assert agreement(rows)["auc"].value == pytest.approx(mannwhitneyu(true, false).statistic / len(true) / len(false))


def test_a_few_perfect_labels_are_not_certainty():
    assert all(figure.high - figure.low > 0.25 for figure in agreement(table(3, 0, 0, 3)).values())


def test_labels_of_one_kind_give_only_the_rate_that_they_can():
    assert list(agreement(table(4, 1, 0, 0))) == ["true_yes_rate", "false_no_rate"]


def test_a_fitted_threshold_mends_a_leaning_judge_and_does_not_flatter_a_blind_one():
    rows = leaning_to_yes(1, gap=2.5)
    threshold, held_out = fit_threshold(rows)
    assert threshold > 0.9
    assert agreement(rows)["balanced_accuracy"].value < 0.55 < 0.8 < agreement(held_out)["balanced_accuracy"].value
    blind = [fit_threshold(leaning_to_yes(seed, gap=0, count=80))[1] for seed in range(30)]
    hits = [
        np.mean([row.said == side for row in rows if row.truth == side]) for rows in blind for side in (True, False)
    ]
    assert np.mean(hits) < 0.53


def test_no_threshold_comes_from_few_labels_or_bare_votes():
    assert fit_threshold(leaning_to_yes(0, gap=2, count=12)) is None
    assert fit_threshold(table(20, 5, 10, 15)) is None
