"""What becomes of each thing that a server can do wrong."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest

from t2v_eval.errors import ItemError, Refused, Stopped
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.hosted.client import Client
from tests.hostedjudge.fake_judge import FakeJudge, completion, error
from tests.loopback import DROP, HANG, Response

GOOD = completion("7")


def ask(judge, vote=0):
    return judge.write([], "A number?", Transcript(vote=vote), parse=int, temperature=0)


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Rate limit reached"),
        error(500),
        error(503, "content_filter is down"),
        Response(b"<html>Bad gateway</html>", 502),
        Response(b"<html>Welcome</html>"),
        Response({"choices": []}),
        Response({"choices": [{"message": {"content": 7}}]}),
        Response({"error": {"message": "upstream failed"}}),
        replace(GOOD, cut_at=20),
        replace(GOOD, trickle=0.1),
        replace(GOOD, drip=0.1),
        completion("seven"),
        completion(None),
        completion("8", "length"),
        completion("I'm sorry, but I can't assist with that."),
        DROP,
        HANG,
    ],
)
def test_a_passing_fault_is_retried(judge_at, fault):
    with FakeJudge(fault, answer=lambda _: GOOD) as fake:
        assert ask(judge_at(fake.url, timeout=0.5)) == 7
    assert (len(fake.requests) >= 2, fake.has_dripped) == (True, False)


@pytest.mark.parametrize(
    ("fault", "kind", "reason", "requests"),
    [
        (error(500, "Oops"), ItemError, "6 attempts.*Oops", 6),
        (DROP, ItemError, "connection failed", 6),
        (completion("seven"), ItemError, "unparsable.*seven", 3),
        (completion("7", "length"), ItemError, "cut off", 3),
        (completion("I can’t help with identifying people."), Refused, "identifying", 3),
        (completion(None, refusal="Not this."), Refused, "Not this", 1),
        (completion("7", "content_filter"), Refused, "refused", 1),
        (error(400, "Filtered", "content_filter"), Refused, "content filter", 1),
    ],
)
def test_a_lasting_fault_says_what_it_was(judge_at, fault, kind, reason, requests):
    with FakeJudge(answer=lambda _: fault) as fake, pytest.raises(ItemError, match=reason) as raised:
        ask(judge_at(fake.url))
    assert (raised.type, len(fake.requests)) == (kind, requests)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (
            error(401, "Incorrect API key provided: sk-ab***yz"),
            r"did not accept the key \(HTTP 401\). Set OPENAI_API_KEY",
        ),
        (Response([{"error": {"message": "API key not valid."}}], 400), "did not accept the key"),
        (error(429, "You exceeded your quota", "insufficient_quota"), "no credit"),
        (error(429, "Limit", "project_spend_limit_exceeded"), "no credit"),
        (error(400, "Your credit balance is too low"), "no credit"),
        (error(404, "No such model"), "No such model.*/v1"),
        (error(429, **{"Retry-After": "3600"}), "pause of 3600 s"),
    ],
)
def test_a_hopeless_fault_stops_every_thread(judge_at, monkeypatch, fault, reason):
    with FakeJudge(answer=lambda _: fault) as fake, ThreadPoolExecutor(8) as pool:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
        judge = judge_at(fake.url)
        for asked in [pool.submit(ask, judge, vote) for vote in range(8)]:
            with pytest.raises(Stopped, match=reason):
                asked.result()
    assert len(fake.requests) == 1


def test_waits_grow_and_honour_the_server(judge_at, monkeypatch):
    waits = []
    monkeypatch.setattr("t2v_eval.judges.hosted.settings.FIRST_RETRY_SECONDS", 1)
    monkeypatch.setattr(Client, "_pause", lambda _, seconds, error: waits.append(seconds))
    asked = [{"Retry-After": "30"}, {"retry-after-ms": "45000"}, {"Retry-After": formatdate(time.time() + 100)}]
    odd = error(500, **{"Retry-After": "nan"})
    with FakeJudge(odd, error(500), *(error(429, **headers) for headers in asked), GOOD) as fake:
        ask(judge_at(fake.url))
    bounds = [(1, 1.5), (2, 3), (30, 32), (45, 49), (60, 108)]
    assert [low <= wait <= high for wait, (low, high) in zip(waits, bounds, strict=True)] == [True] * 5


def test_a_server_that_is_not_there_stops_the_run(judge_at):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        judge = judge_at(f"http://127.0.0.1:{unheard.getsockname()[1]}", attempts=2)
        for _ in range(2):
            with pytest.raises(ItemError, match="connection failed"):
                ask(judge)
        with pytest.raises(Stopped, match="Nothing answers"):
            ask(judge)


def test_an_unparsable_greedy_reply_is_not_bought_again(judge_at):
    with FakeJudge(completion("seven"), GOOD) as fake:
        ask(judge_at(fake.url))
    assert [request.json["temperature"] for request in fake.requests] == [0, 1]


def test_concurrency_is_used_and_bounded(judge_at):
    with FakeJudge(answer=lambda _: GOOD, latency=0.2) as fake, ThreadPoolExecutor(12) as pool:
        judge = judge_at(fake.url, concurrency=4)
        assert list(pool.map(lambda vote: ask(judge, vote), range(13))) == [7] * 13
    assert 2 <= fake.peak <= 4
