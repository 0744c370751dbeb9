from statistics import fmean

import numpy as np
import pytest
from scipy.special import ndtr

from scripts.benchmark_stopping import simulated, study
from t2v_eval.metrics.paired import holm
from t2v_eval.metrics.sequential import LEVEL_USED, looks_for, nominal_level, repeated_p
from t2v_eval.suites.load import load_suite
from t2v_eval.sweeps.stopping import rounds_of


@pytest.mark.parametrize(("count", "boundary"), [(2, 2.178), (5, 2.413), (10, 2.555)])
def test_evenly_spaced_looks_give_pococks_published_constants(count, boundary):
    looks = tuple(range(10, 10 * count + 1, 10))
    assert nominal_level(0.05 / LEVEL_USED, looks) == pytest.approx(2 * ndtr(-boundary), rel=0.01)
    assert repeated_p(2 * ndtr(-boundary), looks) == pytest.approx(0.05 / LEVEL_USED, rel=0.01)


@pytest.mark.parametrize("clusters", [1, 20, 23, 24, 102, 423, 100_000])
def test_looks_rise_to_the_whole_suite(clusters):
    looks = looks_for(clusters)
    assert looks == tuple(sorted(set(looks))) and looks[-1] == clusters and len(looks) <= 10
    assert looks[0] >= min(20, clusters)


def test_twins_enter_together_in_an_order_that_the_seed_decides():
    prompts = load_suite("social-short").prompts
    first = rounds_of(prompts, 0).stories[0]
    pairs = [prompt.twin.pair for prompt in prompts if prompt.twin and prompt.id in first]
    assert pairs and all(pairs.count(pair) == 2 for pair in pairs)
    assert first == rounds_of(prompts[::-1], 0).stories[0] != rounds_of(prompts, 1).stories[0]


def test_weights_move_holms_level():
    assert holm([0.04, 0.01], [0.9, 0.1]) == pytest.approx([0.04 / 0.9] * 2)


def test_equal_models_seldom_get_a_winner_and_distant_ones_are_settled_early():
    random = np.random.default_rng(0)
    equal = [study(simulated(random, [0.35] * 2), [0.35] * 2) for _ in range(300)]
    apart = [study(simulated(random, [0.25, 0.5]), [0.25, 0.5]) for _ in range(50)]
    assert fmean(outcome.has_winner for outcome in equal) <= 0.07  # 5%, and the noise of 300 studies
    assert fmean(outcome.videos for outcome in apart) <= 0.15
