import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2v_eval.core.prompt import Event
from t2v_eval.core.verdict import Face, Finding, Verdict
from t2v_eval.metrics.votes import count_votes, settled
from tests.metrics.results import story, vote

SMILE = Event(text="She smiles", kind="expression", emotion="happy")
THREE_VOTES = [vote(1, 1, 1, 0), vote(1, 1, 0, 0), vote(1, 0, 0, 0)]


@pytest.mark.parametrize(
    ("rule", "done", "credit"),
    [
        ("unanimous", [True, False, False, False], [1, 0, 0, 0]),
        ("majority", [True, True, False, False], [1, 1, 0, 0]),
        ("mean", [True, True, False, False], [1, 2 / 3, 1 / 3, 0]),
    ],
)
def test_vote_rules(rule, done, credit):
    events = count_votes(story(4), THREE_VOTES, rule)
    assert [event.done for event in events] == done
    assert [event.credit for event in events] == pytest.approx(credit)


def test_a_tied_majority_and_an_even_chance_are_a_no():
    assert not count_votes(story(1), [vote(1), vote(0)], "majority")[0].done
    assert not count_votes(story(1), [vote(0.5)], "majority")[0].done


def test_a_failed_vote_is_not_a_no():
    failed = Verdict(status="judge_refused")
    assert count_votes(story(1), [failed, vote(1)], "unanimous")[0].ballots == (True,)
    assert count_votes(story(1), [failed], "unanimous") == ()
    assert not settled(story(1), [failed])


def test_a_fitted_threshold_moves_actions_only():
    events = count_votes(story([Event(text="He sits"), SMILE]), [vote(0.6, 0.6)], "unanimous", threshold=0.7)
    assert [event.done for event in events] == [False, True]


def test_times_come_from_the_votes_that_saw_the_event():
    votes = [vote(Finding(p=p, start=start, end=start + 1)) for p, start in ((1, 1), (1, 2), (0, 9))]
    (event,) = count_votes(story(1), votes, "majority")
    assert (event.start, event.end) == (1.5, 2.5)


def test_the_face_is_the_commonest_reading_whatever_is_wanted():
    happy, sad = (vote(Finding(p=p, face=Face(observed=seen))) for p, seen in ((1, "happy"), (0, "sad")))
    assert count_votes(story([SMILE]), [happy, happy, sad], "unanimous")[0].observed == "happy"
    assert count_votes(story([SMILE]), [happy, sad, sad], "unanimous")[0].observed == "sad"
    assert count_votes(story([SMILE]), [sad, happy, happy], "majority")[0].observed == "happy"


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=3), st.floats(0.1, 0.9))
def test_no_further_vote_changes_a_settled_result(chances, threshold):
    votes = [vote(*pair) for pair in chances]
    prompt = story([Event(text="He sits"), Event(text="He leaves", absent=True)])
    now = [event.done for event in count_votes(prompt, votes, "unanimous", threshold)]
    later = [count_votes(prompt, [*votes, vote(p, 1 - p)], "unanimous", threshold) for p in (0, 1)]
    assert settled(prompt, votes, threshold) == all([event.done for event in events] == now for events in later)


def test_settled_once_every_event_has_had_a_no():
    assert not settled(story(2), [vote(0, 1)])
    assert settled(story(2), [vote(0, 1), vote(1, 0)])


@pytest.mark.parametrize(
    ("rule", "ballots", "seen"),
    [
        ("unanimous", (1, 1, 0), True),
        ("unanimous", (0, 0, 1), True),
        ("majority", (0, 0, 1), False),
        ("majority", (0, 1), True),
    ],
)
def test_a_rule_is_as_strict_for_avoiding_an_event_as_for_showing_one(rule, ballots, seen):
    (event,) = count_votes(story([Event(text="He leaves", absent=True)]), [vote(p) for p in ballots], rule)
    assert event.done == seen
