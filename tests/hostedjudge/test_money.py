"""Nothing is paid for twice, everything paid for is counted, and the cap holds."""

import json
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date

import pytest

from t2v_eval.core.usage import Usage
from t2v_eval.errors import Refused, Stopped
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.hosted.services import find_model
from tests.hostedjudge.fake_judge import FakeJudge, completion
from tests.loopback import DROP

PRICES = {"price_in": 1, "price_out": 10}
EACH = 1000 * 1e-6 + 100 * 10e-6


def spent(replies):
    return sum((Usage(**json.loads(file.read_text())["usage"]) for file in replies.glob("*.json")), Usage())


def test_a_kept_reply_serves_the_same_request_and_vote_only(judge_at, frames, replies):
    def ask(frames=frames, text="Hello", vote=0, **settings):
        transcript = Transcript(vote=vote)
        reply = judge_at(fake.url, **PRICES, **settings).write(frames, text, transcript, parse=int)
        assert transcript.exchanges[-1].received == str(reply)
        return reply, transcript.usage.requests

    with FakeJudge(*(completion(str(number)) for number in range(9))) as fake:
        assert [ask(), ask(timeout=9)] == [(0, 1), (0, 0)]
        assert [ask(vote=1), ask(text="Bye"), ask(frames[::-1]), ask(detail="low")] == [(n, 1) for n in (1, 2, 3, 4)]
    assert spent(replies).cost == pytest.approx(5 * EACH)


def test_unusable_replies_are_counted(judge_at, replies):
    with FakeJudge(completion("x"), completion("1", "length"), completion("1"), completion("", refusal="No")) as fake:
        judge = judge_at(fake.url, **PRICES)
        judge.write([], "One", Transcript(), parse=int)
        with pytest.raises(Refused):
            judge.write([], "Two", Transcript(), parse=int)
    assert (spent(replies).requests, spent(replies).cost) == (4, pytest.approx(4 * EACH))


def test_one_request_sent_twice_at_once_is_counted_twice(judge_at, replies):
    with FakeJudge(latency=0.2) as fake, ThreadPoolExecutor(4) as pool:
        judge = judge_at(fake.url, **PRICES)
        list(pool.map(lambda _: judge.write([], "Same", Transcript(), parse=str), range(4)))
    assert spent(replies).requests == len(fake.requests) > 1


def test_a_damaged_reply_is_asked_for_again(judge_at, replies):
    with FakeJudge(completion("1"), completion("2")) as fake:
        judge_at(fake.url).write([], "One", Transcript(), parse=int)
        next(replies.glob("*.json")).write_text("{")
        assert [judge_at(fake.url).write([], "One", Transcript(), parse=int) for _ in range(2)] == [2, 2]


@pytest.mark.parametrize(
    ("model", "usage", "cost"),
    [
        ("unlisted", {}, None),
        ("gpt-6.2-sol", {}, 1000 * 2 + 100 * 10),
        ("gpt-6.2-sol", {"total_tokens": 1400}, 1000 * 2 + 400 * 10),
        ("gpt-6.2-sol", {"prompt_tokens_details": {"cached_tokens": 800}}, 200 * 2 + 800 * 0.1 + 100 * 10),
        ("gpt-6.2-sol", {"prompt_tokens_details": {"cache_write_tokens": 800}}, 200 * 2 + 800 * 2.5 + 100 * 10),
        ("gpt-6.2-sol", {"prompt_tokens": None, "completion_tokens": None}, 2 * 2 + 1 * 10),
    ],
)
def test_cost_of_a_reply(judge_at, model, usage, cost):
    response, transcript = completion("Hi"), Transcript()
    response.body["usage"] |= usage
    with FakeJudge(response) as fake:
        judge_at(fake.url, f"openai:{model}").write([], "Hello!", transcript, parse=str)
    assert transcript.usage.cost == (cost and pytest.approx(cost / 1e6))


def test_estimates_follow_the_published_tile_counts(judge_at):
    def tokens(size, **settings):
        judge = judge_at(None, "openai:gpt-4o", **settings)
        return judge.estimate([size], "", 0).input_tokens - judge.estimate([(1, 1)], "", 0).input_tokens

    assert [tokens((512, 320)), tokens((1024, 1024)), tokens((2048, 4096))] == [0, 765 - 255, 1105 - 255]
    assert tokens((1024, 1024), detail="low") == 0


@pytest.mark.parametrize("usage", [(10, 100), (5000, 100)], ids=["as estimated", "far above the estimate"])
def test_the_cap_holds_under_concurrency(judge_at, replies, usage):
    with FakeJudge(answer=lambda _: completion("1", usage=usage), latency=0.05) as fake, ThreadPoolExecutor(32) as pool:
        judge = judge_at(fake.url, cap=0.02, max_output_tokens=100, **PRICES)
        done, _ = wait([pool.submit(judge.write, [], "Hi", Transcript(vote=n), parse=int) for n in range(32)])
    assert {type(asked.exception()) for asked in done} == {type(None), Stopped}
    assert 0.013 < spent(replies).cost <= 0.02
    assert spent(replies).requests == len(fake.requests)


def test_a_lost_reply_may_have_been_billed_and_counts_against_the_cap(judge_at):
    with FakeJudge(answer=lambda _: DROP) as fake, pytest.raises(Stopped, match="--max-cost"):
        judge_at(fake.url, cap=0.0025, max_output_tokens=100, **PRICES).write([], "Hi", Transcript(), parse=str)
    assert len(fake.requests) == 2


def test_an_announced_price_holds_from_its_date():
    before, after = (find_model("gemini-3.8-flash", day) for day in (date(2026, 12, 31), date(2027, 1, 1)))
    assert [(one.price_in, one.price_out, one.price_cached) for one in (before, after)] == [
        (0.75, 3.75, 0.075),
        (1.5, 7.5, 0.15),
    ]
