"""Events that must not happen, events beside others, and sets of acceptable emotions."""

import pytest

from t2v_eval.core import Event, Face, Finding
from t2v_eval.metrics.floors import chances
from tests.metrics.results import story, values, video, vote

PROMPT = story([Event(text="A"), Event(text="B"), Event(text="C", absent=True)])


@pytest.mark.parametrize(
    ("seen", "completion", "whole", "avoided"),
    [((0, 0, 0), 0, 0, 1), ((1, 1, 0), 1, 1, 1), ((1, 1, 1), 1, 0, 0), ((0, 0, 1), 0, 0, 0), ((1, 0, 0), 0.5, 0, 1)],
)
def test_an_absent_event_has_its_own_rate_and_never_adds_to_completion(seen, completion, whole, avoided):
    found = values(video(PROMPT, vote(*seen)))
    assert (found["completion"], found["whole_story"], found["avoided"]) == (completion, whole, avoided)
    assert found["max_chain"] == completion


def test_votes_on_an_absent_event_are_shared_under_the_mean_rule():
    found = values(video(PROMPT, vote(1, 1, 1), vote(1, 1, 0), rule="mean"))
    assert (found["completion"], found["whole_story"], found["avoided"]) == (1, 0.5, 0.5)


def test_an_unscored_video_has_avoided_nothing():
    assert values(video(PROMPT), unscored="zero")["avoided"] == 0
    assert "avoided" not in values(video(PROMPT))


def test_showing_both_outcomes_is_a_wrong_inference():
    events = [Event(text="A"), Event(text="B", withheld=True), Event(text="C", absent=True)]
    prompt = story([*events, Event(text="Looks on", absent=True, during=0)])
    outcomes = {(1, 1, 0, 0): "right_inference", (1, 1, 1, 0): "wrong_inference", (1, 1, 0, 1): "setup_not_shown"}
    assert all(values(video(prompt, vote(*seen)))[name] == 1 for seen, name in outcomes.items())


def test_looking_on_has_no_order_with_the_act_that_it_watches():
    prompt = story([Event(text="Watches", during=1), Event(text="Moves"), Event(text="Opens")])

    def order(*starts):
        return values(video(prompt, vote(*(Finding(p=1, start=time, end=time + 1) for time in starts))))["in_order"]

    assert order(1, 1, 3) == order(2, 1, 3) == 1
    assert order(3, 3, 1) == pytest.approx(2 / 3)


@pytest.mark.parametrize(("observed", "right"), [("fear", 1), ("surprise", 1), ("sad", 0)])
def test_any_acceptable_emotion_is_right(observed, right):
    wanted = Event(text="She starts", kind="expression", emotion="fear", also=("surprise",))
    forbidden = Event(text="She smiles", kind="expression", emotion="happy", absent=True)
    face = Face(observed=observed)
    found = values(video(story([wanted, forbidden]), vote(Finding(p=right, face=face), Finding(p=0, face=face))))
    assert (found["right_emotion"], found["expression"]) == (right, right)


def test_chance_for_faces_is_the_best_constant_face():
    def judged(name, emotion, *also):
        wanted = Event(text="A face", kind="expression", emotion=emotion, also=also)
        return video(story([wanted], id=name), vote(Finding(p=0, face=Face(observed="disgust"))))

    videos = [judged("a", "fear", "surprise"), judged("b", "surprise"), judged("c", "happy"), judged("d", "sad")]
    assert values(*videos)["right_emotion_chance"] == chances(videos, "skip")["right_emotion"] == 0.5
