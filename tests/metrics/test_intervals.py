import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scripts.interval_coverage import coverage
from t2v_eval.core.story import Twin
from t2v_eval.metrics.intervals import estimate
from t2v_eval.metrics.paired import differences, holm, rank
from t2v_eval.metrics.summary import summarise
from tests.metrics.results import run, story, video, vote


@pytest.mark.parametrize(("pairs", "truth"), [(30, 0.4), (60, 0.15)])
def test_intervals_cover_the_truth_with_correlated_seeds_and_twins(pairs, truth):
    found = coverage(pairs, truth, trials=2000)
    assert 0.93 <= found.completion <= 0.97
    assert 0.93 <= found.difference <= 0.97
    assert found.unclustered < 0.85


@pytest.mark.parametrize(("yes", "n"), [(0, 1), (2, 2), (0, 20), (7, 20)])
def test_independent_flags_get_wilsons_interval(yes, n):
    found = estimate(enumerate([1] * yes + [0] * (n - yes)))
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(yes, n).proportion_ci(method="wilson")))


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0, 1)), min_size=1, max_size=12))
def test_little_evidence_never_gives_a_narrow_interval(samples):
    found = estimate(samples)
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.high - found.low > 0.15


def test_seeds_and_twins_that_only_repeat_a_story_narrow_nothing():
    flags = [(1, 1), (1, 0), (0, 0), (1, 0), (1, 1)]
    once = [video(story(2, str(n)), vote(*shown)) for n, shown in enumerate(flags)]
    repeated = [
        video(story(2, f"{n}{belief}", twin=Twin(pair=str(n), belief=belief)), vote(*shown), seed=seed)
        for n, shown in enumerate(flags)
        for belief in ("true", "false")
        for seed in range(3)
    ]
    one, many = (summarise(videos, "skip")["completion"] for videos in (once, repeated))
    assert (many.low, many.high, many.n) == pytest.approx((one.low, one.high, 30))


def scored(flags, first=0):
    return run([video(story(len(shown), str(n)), vote(*shown)) for n, shown in enumerate(flags, first)])


def test_a_paired_difference_agrees_with_the_t_test():
    ours, theirs = (np.random.default_rng(0).random((2, 300, 4)) < 0.5).astype(float)
    (found,) = differences([scored(ours), scored(theirs)])
    test = stats.ttest_rel(ours.mean(axis=1), theirs.mean(axis=1))
    assert (found.low, found.high, found.p) == pytest.approx((*test.confidence_interval(), test.pvalue), abs=2e-3)


def test_only_shared_scored_stories_count():
    ours = scored([[0]] * 10 + [[1]] * 10)
    theirs = run([*scored([[1]] * 10, first=10).videos, video(story(1, "0")), video(story(2, "1"), vote(1, 1))])
    (found,) = differences([ours, theirs])
    assert (found.value, found.n, found.winner) == (0, 10, None)
    assert found.low < 0 < found.high
    assert differences([ours, scored([[1]], first=99)]) == []


@pytest.mark.parametrize(("stories", "winner"), [(1, None), (3, None), (5, None), (6, 0)])
def test_a_few_stories_that_all_agree_are_still_a_tie(stories, winner):
    (found,) = differences([scored([[1]] * stories), scored([[0]] * stories)])
    assert found.winner == winner


def test_holm_and_ranks():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    found = differences([scored([[1]] * wins + [[0]] * (40 - wins)) for wins in (30, 29, 5)])
    assert [rank(number, found) for number in range(3)] == [1, 1, 3]
