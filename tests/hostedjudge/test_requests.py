"""What is sent, to whom, and with which credentials."""

import base64
import logging
import traceback

import pytest

from t2v_eval.errors import InputError, ItemError, Stopped
from t2v_eval.judges.base import Choice, Transcript
from tests.hostedjudge.fake_judge import FakeJudge, completion, error, pictures, verdicts
from tests.loopback import Response

KEY = "sk-test-0123456789abcdef"
SAMPLING = {"temperature", "logprobs", "top_logprobs"}
CAP, SCHEMA = {"max_completion_tokens"}, {"response_format"}


def ask(judge, frames, vote=0):
    return judge.choose(frames, [Choice("Red?")], Transcript(vote=vote))


def extras(request):
    return set(request.json) - {"model", "messages"}


@pytest.mark.parametrize(
    ("server", "model", "fields"),
    [
        ("openai", "gpt-6.2-sol", CAP | SCHEMA | {"store", "reasoning_effort", "prompt_cache_options"}),
        ("openai", "gpt-6.1-terra", CAP | SCHEMA | SAMPLING | {"store", "reasoning_effort", "prompt_cache_options"}),
        ("openai", "gpt-4o-2024-11-20", CAP | SCHEMA | SAMPLING | {"store"}),
        ("gemini", "gemini-x", CAP | SCHEMA),
        ("anthropic", "claude-x", CAP | {"temperature"}),
        ("anthropic", "claude-sonnet-5-5", CAP),
        ("compatible", "qwen", CAP | SCHEMA | SAMPLING),
        ("compatible", "gpt-6.2-astra", CAP | SCHEMA | {"reasoning_effort"}),
        ("plain", "gpt-6.2-sol", set()),
    ],
)
def test_each_server_gets_only_its_own_fields(judge_at, frames, monkeypatch, server, model, fields):
    monkeypatch.setenv("MY_KEY", KEY)
    with FakeJudge() as fake:
        ask(judge_at(f"{fake.url}/v1", f"openai:{model}", server=server, key_env="MY_KEY"), frames)
    (request,) = fake.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (request.json["model"], extras(request)) == (model, fields)
    assert pictures(request)[0]["image_url"].get("detail") == ("high" if server == "openai" else None)


def test_requests_about_one_video_differ_only_in_their_last_part(judge_at, frames, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with FakeJudge() as fake:
        judge = judge_at(fake.url, "openai:gpt-6-luna", server="openai")
        for text in ("One", "Two"):
            judge.write(frames, text, Transcript(follows_up=True), parse=str)
    one, two = (request.json["messages"][0]["content"] for request in fake.requests)
    assert one[:-1] == two[:-1]
    assert [part.get("text") for part in two[::2]] == [f"Image {n + 1}, at {n / 2:.2f} s:" for n in range(3)] + ["Two"]
    assert ["prompt_cache_breakpoint" in part for part in pictures(fake.requests[0])] == [False, False, True]


@pytest.mark.parametrize(
    ("unknown", "names_it", "kept"),
    [
        ({"logprobs", "top_logprobs"}, True, CAP | SCHEMA | {"temperature"}),
        (CAP | {"temperature"}, True, SCHEMA | {"max_tokens", "logprobs", "top_logprobs"}),
        (SCHEMA, False, set()),
    ],
)
def test_a_rejected_field_is_dropped_once_and_for_all(judge_at, frames, caplog, unknown, names_it, kept):
    def strict(request):
        if strangers := sorted(extras(request) & unknown):
            return Response([{"error": {"message": f'Unknown name "{strangers[0]}"' if names_it else "Bad"}}], 400)
        return verdicts(request)

    with FakeJudge(answer=strict) as fake:
        judge = judge_at(fake.url)
        ask(judge, frames)
        before = len(fake.requests)
        assert ask(judge, frames, vote=1) == [(1, 0)]
    assert [extras(request) for request in fake.requests[before:]] == [kept]
    assert set(judge.environment()["fields_rejected"]) >= unknown - {"top_logprobs"}
    assert caplog.text.count("does not take") == 1


def test_a_request_rejected_for_itself_costs_no_field(judge_at, frames):
    with FakeJudge(*[error(400, "Image 3 is damaged")] * 2) as fake:
        judge = judge_at(fake.url)
        with pytest.raises(ItemError, match="Image 3 is damaged"):
            ask(judge, frames)
        ask(judge, frames[:2])
    assert extras(fake.requests[-1]) == CAP | SCHEMA | SAMPLING


@pytest.mark.parametrize("path", ["", "/", "/openai/deployments/mine/chat/completions"])
def test_azure(judge_at, frames, monkeypatch, path):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_VERSION", "2026-01-01")
    with FakeJudge() as fake:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", fake.url + path)
        transcript = Transcript()
        judge_at(None, "azure:mine", model="gpt-4o").choose(frames, [Choice("Red?")], transcript)
    (request,) = fake.requests
    assert (request.path, request.query) == ("/openai/deployments/mine/chat/completions", {"api-version": "2026-01-01"})
    assert request.headers["api-key"] == KEY
    assert transcript.usage.cost == pytest.approx(1000 * 2.5e-6 + 100 * 10e-6)


@pytest.mark.parametrize(
    ("url", "spec", "wanted"),
    [
        (None, "openai:gpt-6-luna", "OPENAI_API_KEY"),
        ("https://eu.api.openai.com/v1", "openai:gpt-6-luna", "OPENAI_API_KEY"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "openai:x", "GEMINI_API_KEY"),
        ("https://api.anthropic.com/v1/", "openai:x", "ANTHROPIC_API_KEY"),
        (None, "azure:x", "AZURE_OPENAI_ENDPOINT"),
    ],
)
def test_a_missing_key_is_named_before_anything_is_sent(judge_at, url, spec, wanted):
    with pytest.raises(InputError, match=wanted):
        judge_at(url, spec).check()


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({"concurency": 2}, "Did you mean 'concurrency'"),
        ({"concurrency": 0}, "concurrency"),
        ({"timeout": "soon"}, "timeout"),
        ({"api_key": KEY}, "environment"),
        ({"key_env": KEY}, "key_env"),
        ({"server": "vlm"}, "compatible"),
        ({"price_in": 1}, "both prices"),
        ({"extra": {"max_tokens": 9}}, "max_tokens"),
        ({"cap": 1}, "price_in"),
    ],
)
def test_bad_settings_are_refused(judge_at, settings, wanted):
    with pytest.raises(InputError, match=wanted) as raised:
        judge_at(None, **settings)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("url", ["localhost:8000", "http://", "http://me:hunter22@127.0.0.1:port/v1"])
def test_a_bad_url_is_refused_without_being_shown(judge_at, url):
    with pytest.raises(InputError, match="must be a URL") as raised:
        judge_at(url)
    assert "hunter22" not in str(raised.value)


def test_only_what_changes_answers_is_part_of_the_instrument(judge_at):
    usual = judge_at("http://127.0.0.1:1/v1").settings
    assert judge_at("http://127.0.0.1:2/v1", concurrency=2, timeout=5, price_in=1, price_out=1).settings == usual
    assert judge_at("http://127.0.0.1:1/v1", detail="low").settings != usual


@pytest.mark.parametrize("status", [200, 400, 401, 404, 500])
def test_no_secret_leaks_even_if_the_server_repeats_it(judge_at, frames, monkeypatch, caplog, replies, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    login = base64.b64encode(b"me:pass word").decode()

    def echo(request):
        assert (request.headers["Authorization"], request.query) == (f"Basic {login}", {"token": "query-secret"})
        said = f"{KEY} {login} pass word query-secret"
        return completion(said) if status == 200 else error(status, said)

    with FakeJudge(answer=echo) as fake:
        judge = judge_at(fake.url.replace("//", "//me:pass%20word@") + "/v1?token=query-secret", attempts=2)
        transcript = Transcript()
        try:
            seen = judge.write(frames, "Hello", transcript, parse=str)
        except (ItemError, Stopped) as fault:
            seen = "".join(traceback.format_exception(fault))
    assert fake.requests
    seen += f"{caplog.text} {transcript} {judge.environment()} {judge.settings}"
    seen += "".join(file.read_text() for file in replies.glob("*"))
    assert [secret for secret in (KEY, login, "pass word", "pass%20word", "query-secret") if secret in seen] == []


def test_a_redirect_is_not_followed(judge_at, frames):
    with FakeJudge() as elsewhere, FakeJudge(Response(b"", 307, {"Location": elsewhere.url})) as fake:
        with pytest.raises(Stopped, match="HTTP 307"):
            ask(judge_at(fake.url), frames)
        assert not elsewhere.requests
