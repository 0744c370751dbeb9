from bisect import bisect_left
from math import comb

import numpy as np
import pytest
from scipy.special import expit

from t2v_eval.metrics.preference import PairResult, bradley_terry, consistency, first_place_rate, win_rates

STRENGTHS = np.array([1.0, 0.0, -1.0])


def tournament(rng, stories):
    return [
        PairResult(first, second, str(story), (float(rng.random() < expit(STRENGTHS[first] - STRENGTHS[second])),) * 2)
        for story in range(stories)
        for first, second in ((0, 1), (0, 2), (1, 2))
    ]


def test_a_judge_that_always_picks_the_first_clip_decides_nothing():
    results = [PairResult(0, 1, str(story), (1.0, 0.0)) for story in range(30)]
    (win,) = win_rates(results)
    assert (win.rate.value, win.test.winner) == (0.5, None)
    assert (first_place_rate(results).value, consistency(results).value) == (1, 0)


def test_probabilities_show_a_preference_beneath_an_order_bias():
    results = [PairResult(0, 1, str(story), (0.9, 0.4)) for story in range(30)]
    assert (win_rates(results)[0].test.winner, first_place_rate(results).value) == (0, 1)


def test_bradley_terry_recovers_strengths_and_its_intervals_hold_them():
    rng = np.random.default_rng(0)
    fits = [bradley_terry(tournament(rng, 60)) for _ in range(300)]
    truth = expit(STRENGTHS)
    assert np.mean([[fit[n].value for n in range(3)] for fit in fits], axis=0) == pytest.approx(truth, abs=0.01)
    assert 0.93 <= np.mean([fit[n].low <= truth[n] <= fit[n].high for fit in fits for n in range(3)]) <= 0.98


def test_an_unbeaten_model_has_a_finite_strength_and_one_story_proves_nothing():
    best = bradley_terry([PairResult(0, 1, "s", (1, 1)), PairResult(0, 2, "s", (1, 1))])[0]
    assert best.low < 0.5 < best.value < 1


def test_models_that_no_bouts_link_are_not_ranked():
    assert bradley_terry([PairResult(0, 1, "s", (1, 1)), PairResult(2, 3, "t", (1, 1))]) == {}
    assert bradley_terry([]) == {}


def picks(won, size):
    return [PairResult(0, 1, f"story {n}", (float(n < won),)) for n in range(size)]


def test_eight_picks_of_ten_are_a_tie():
    (found,) = win_rates(picks(8, 10))
    assert (found.test.p, found.test.winner) == (pytest.approx(0.109375), None)


def test_a_fair_coin_names_a_winner_at_most_one_time_in_twenty_at_every_size():
    for size in range(5, 101):
        # The most even split that names a winner, and all that are less even.
        edge = bisect_left(
            range(size + 1), True, size // 2, key=lambda won: win_rates(picks(won, size))[0].test.winner == 0
        )
        assert 2 * sum(comb(size, won) for won in range(edge, size + 1)) / 2**size <= 0.05
        assert edge <= size or size == 5
