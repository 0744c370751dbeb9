import math

import pytest

from t2v_eval.errors import ItemError
from t2v_eval.judges.base import Choice, Transcript
from tests.hostedjudge.fake_judge import FakeJudge, completion, question

CHOICES = [Choice("Is it red?"), Choice("Which face?", ("happy", "sad", "angry"))]


def with_logprobs(*tokens, text=None):
    """A token is its text, or the probabilities of its rivals with the chosen one first."""
    rivals = [{token: 1} if isinstance(token, str) else token for token in tokens]
    listed = [[{"token": token, "logprob": math.log(p)} for token, p in place.items()] for place in rivals]
    content = [{**place[0], "top_logprobs": place} for place in listed]
    return completion(text or "".join(place["token"] for place in content), logprobs={"content": content})


def choose(judge_at, response, choices=CHOICES):
    with FakeJudge(answer=lambda _: response) as fake:
        return judge_at(fake.url).choose([], choices, Transcript())


def test_many_questions_take_one_request(judge_at, frames):
    with FakeJudge() as fake:
        answers = judge_at(fake.url).choose(frames, CHOICES * 12, Transcript())
    (request,) = fake.requests
    assert answers == [(1, 0), (1, 0, 0)] * 12
    assert "Question 24: Which face?\nA. happy\nB. sad\nC. angry" in question(request)
    assert request.json["response_format"]["json_schema"]["schema"]["properties"]["q24"]["enum"] == ["A", "B", "C"]


def test_a_small_model_can_be_asked_one_question_at_a_time(judge_at):
    with FakeJudge(completion(" Answer: B"), completion("C. angry")) as fake:
        assert judge_at(fake.url, questions_per_request=1).choose([], CHOICES, Transcript()) == [(0, 1), (0, 0, 1)]
    assert question(fake.requests[0]) == "Is it red?\nA. Yes\nB. No\nAnswer with the letter."


def test_probabilities_come_from_the_token_that_holds_each_letter(judge_at):
    first, second = {"A": 0.6, "B": 0.2, "Yes": 0.2}, {'"C': 0.5, '"A': 0.2, ' "A"': 0.1, '"B': 0.2}
    response = with_logprobs("<think>1: B\n</think>", '{"q', "1", '":"', first, '","q2":', second, '"}')
    assert choose(judge_at, response) == [pytest.approx((0.75, 0.25)), pytest.approx((0.3, 0.2, 0.5))]


def test_kept_replies_keep_their_probabilities(judge_at):
    first = choose(judge_at, with_logprobs({"B": 0.7, "A": 0.3}, "."), CHOICES[:1])
    assert first == choose(judge_at, completion("A"), CHOICES[:1]) == [pytest.approx((0.3, 0.7))]


@pytest.mark.parametrize(
    "response",
    [
        completion('```json\n{\n  "q2": "C",\n  "q1": "B"\n}\n```'),
        completion("1. B\n2. C"),
        completion("**Question 1:** B. No\n**Question 2:** (C) angry"),
        completion("1: B, 2: C", logprobs={"content": "odd"}),
        with_logprobs("1: ", {"A": 0.6, "B": 0.4}, "\n2: C", text="1: B\n2: C"),
    ],
)
def test_without_fitting_log_probabilities_the_letter_decides(judge_at, response):
    assert choose(judge_at, response) == [(0, 1), (0, 0, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "A",
        "1: A",
        "1: C\n2: C",
        "1: A\n2: B\n3: A",
        "1: A\n2: B\n1: B",
        "1. A woman is there\n2. A man",
        "1: A or B\n2: C",
    ],
)
def test_an_unclear_reply_is_no_answer(judge_at, text):
    with pytest.raises(ItemError, match="unparsable"):
        choose(judge_at, completion(text))
