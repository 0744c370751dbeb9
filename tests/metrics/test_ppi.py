import pytest

from scripts.correction_coverage import coverage
from t2v_eval.metrics.ppi import Unit, corrected_mean


def units(labelled, unlabelled, agreement):
    for n in range(labelled + unlabelled):
        shown = n * 7919 % 101 < 45
        said = shown == (n * 104729 % 97 < 97 * agreement)
        yield Unit(n, float(said), float(shown) if n < labelled else None)


# The mean and its standard error by `ppi_mean_pointestimate` and `ppi_mean_ci` of ppi-python 0.2.3, with `lam=trust`.
@pytest.mark.parametrize(
    ("study", "trust", "mean", "error"),
    [
        ((200, 800, 0.9), None, 0.462035, 0.024001),
        ((200, 800, 0.9), 1.0, 0.471250, 0.027570),
        ((100, 1000, 0.7), None, 0.443509, 0.045542),
        ((100, 1000, 0.7), 0.5, 0.441500, 0.045961),
        ((300, 300, 0.5), None, 0.446446, 0.028699),
    ],
)
def test_independent_units_give_what_the_authors_package_does(study, trust, mean, error):
    ours = corrected_mean(list(units(*study)), trust)
    assert ours.value == pytest.approx(mean, abs=2e-4 if trust is None else 1e-6)
    assert error <= ours.spread().variance ** 0.5 <= 1.02 * error  # ours allows for a small sample


def test_copies_within_a_story_add_no_evidence():
    once = list(units(30, 60, 0.9))
    assert corrected_mean(once * 4).spread().variance == pytest.approx(corrected_mean(once).spread().variance)


def test_too_few_labelled_stories_give_no_estimate():
    assert corrected_mean(list(units(2, 60, 0.9)) * 10) is None


def test_with_every_unit_labelled_the_judge_counts_for_nothing():
    own = list(units(40, 0, 0.2))
    assert corrected_mean(own).value == pytest.approx(sum(unit.labelled for unit in own) / 40)


def test_unscored_videos_that_count_as_zero_scale_the_estimate():
    own = list(units(30, 30, 0.9))
    missing = [Unit(("missing", n), None) for n in range(60)]
    assert corrected_mean(own + missing).value == pytest.approx(corrected_mean(own).value / 2)


def test_intervals_hold_the_truth_where_the_judges_own_do_not():
    found = coverage("fooled by one model", labelled=30, studies=150)
    assert min(found.completion, found.difference) > 0.9 and found.judge_alone < 0.05
