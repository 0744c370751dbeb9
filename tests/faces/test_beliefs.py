import pytest

from t2v_eval.checks.asking import ask
from t2v_eval.checks.beliefs import BeliefCheck
from t2v_eval.checks.events import EventCheck
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.story import Question
from t2v_eval.judges.base import Choice, Transcript
from tests.faces.fake_viewer import Viewer, asked
from tests.hostedjudge.fake_judge import pictures, question

PLACES = ("in the box", "in the basket", "under the bed")
PROMPT = Prompt(
    id="s",
    text="SECRET prompt.",
    events=(Event(text="SECRET event"),),
    questions=(
        Question(text="Why?", answer="SECRET answer"),
        Question(text="Where will the man look for the {key}?", answer="in the box", options=PLACES),
        Question(text="Does he know?", answer="no", options=("yes", "no")),
    ),
)


def by_way(text, options, images):
    return "box" if images else "basket" if "hides a key" in text else "bed"


def test_three_ways_of_asking_never_show_the_prompt(hosted, woman_smiles):
    with Viewer(by_way) as server:
        check = BeliefCheck(judge := hosted(server), {}, EventCheck(judge, {"frames": 3}))
        answers = check.run(woman_smiles[1], PROMPT, Transcript()).answers
    assert {answer.way: answer.probabilities for answer in answers if answer.question == 1} == {
        "direct": (1, 0, 0),
        "verbalized": (0, 1, 0),
        "blind": (0, 0, 1),
    }
    assert {answer.question for answer in answers} == {1, 2}
    assert [len(pictures(request)) for request in server.requests] == [3, 3, 0, 0]
    assert not any("SECRET" in question(request) for request in server.requests)
    assert "look for" not in question(server.requests[1])


def test_a_prompt_without_closed_questions_costs_nothing(hosted, woman_smiles):
    prompt = PROMPT.model_copy(update={"questions": PROMPT.questions[:1]})
    with Viewer() as server:
        check = BeliefCheck(hosted(server), {}, EventCheck(hosted(server), {"frames": 4}))
        assert check.run(woman_smiles[1], prompt, Transcript()).answers == ()
        assert check.estimate(woman_smiles[1], prompt).input_tokens == 0
        assert check.estimate(woman_smiles[1], PROMPT).input_tokens > 0
    assert not server.requests


def test_a_judge_that_always_takes_the_first_option_gains_nothing_from_the_suite_s_order(hosted):
    choices = [Choice(f"Question number {number}?", ("right", "wrong")) for number in range(60)]
    with Viewer(lambda *_: "no such option") as server:
        answers = ask(hosted(server), (), choices, Transcript())
    assert len(asked(server.requests[0])) == 60
    assert sum(odds["right"] for odds in answers) / 60 == pytest.approx(0.5, abs=0.15)
