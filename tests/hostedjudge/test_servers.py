"""What real servers and services are reported to do, met through the public `score`."""

import json
import math
import re
import time

import pytest
from PIL import Image

import t2v_eval
from t2v_eval import Stopped
from t2v_eval.judges.base import Choice, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge
from t2v_eval.judges.proof import plain_frames
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import (
    FakeJudge,
    colours_in,
    completion,
    error,
    images_of,
    is_proof,
    pictures,
    question,
    verdicts,
)
from tests.loopback import Loopback, Response

KEY = "a-made-up-key"
CHOICES = {"protocol": "choices", "limit": 1}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers") / "model"
    folder.mkdir()
    for n in range(3):
        write_video(folder / f"s{n}.mp4", [Image.new("RGB", (512, 288), (12 * at, 80 * n, 0)) for at in range(20)], 8)
    rows = ({"id": f"s{n}", "prompt": f"Story {n}.", "events": [f"Step {n}"]} for n in range(3))
    folder.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


@pytest.fixture
def score(videos, tmp_path, monkeypatch):
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "cache"))

    def run(server, settings=(), judge="openai:m", out="run", path="", **options):
        settings = dict(settings)
        if "server" in settings or judge.startswith("azure"):
            for name in ("OPENAI_API_KEY", "GEMINI_API_KEY", "ANTHROPIC_API_KEY", "AZURE_OPENAI_API_KEY"):
                monkeypatch.setenv(name, KEY)
        where = {"suite": videos.with_suffix(".jsonl"), "out": tmp_path / out, "base_url": server.url + path}
        return t2v_eval.score(videos, judge=judge, judge_settings=settings, **where, **options)

    return run


class Server(Loopback):
    """Unlike `FakeJudge`, it treats the proof as any other request. `keep` gives the pictures that its model gets."""

    def __init__(self, keep=list, counts=True, sees=True, picture=256, fault=lambda request: None):
        self.keep, self.counts, self.sees, self.picture, self.fault = keep, counts, sees, picture, fault

    def respond(self, request):
        if fault := self.fault(request):
            return fault
        kept = self.keep(images_of(request))
        guess = completion('{"colours": ["blue", "red"]}')
        reply = (colours_in(kept) if self.sees else guess) if is_proof(request) else verdicts(request)
        tokens = len(question(request)) // 4 + self.picture * len(kept)
        reply.body["usage"] = {"prompt_tokens": tokens, "completion_tokens": 50} if self.counts else None
        return reply

    @property
    def judged(self):
        return [request for request in self.requests if not is_proof(request)]


def statuses(outcome):
    return [video.status for video in outcome.report.runs[0].videos]


def first(outcome):
    return outcome.report.runs[0].videos[0]


def cap(request):
    return request.json["max_completion_tokens"]


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (Server(lambda images: images[-1:]), "drops frames"),
        (Server(lambda images: images[:1], picture=1500), "at most 2 of 16"),
        (Server(lambda images: images[:12], sees=False), "about 12 of 16"),
        (Server(lambda images: images[::2]), "drops frames"),
        (Server(lambda images: images[:8], counts=False), "only 8 of 16"),
        (Server(lambda images: images[::-1]), "another order"),
    ],
)
def test_a_server_that_loses_frames_is_stopped_before_it_judges(score, server, cause):
    with server, pytest.raises(Stopped, match=cause):
        score(server)
    assert not server.judged


def test_a_mended_server_is_tried_again_and_each_command_proves_it_once(score):
    with Server(lambda images: images[:1]) as server:
        with pytest.raises(Stopped):
            score(server)
        server.keep, server.requests = list, []
        outcomes = [score(server, limit=1), score(server), score(server, out="another")]
    assert (len(server.requests), len(server.judged), statuses(outcomes[-1])) == (9, 6, ["scored"] * 3)


def test_a_server_that_starts_to_drop_frames_after_its_proof_is_stopped(score):
    with Server() as server:
        score(server, limit=1)
        server.keep = lambda images: images[:1]
        with pytest.raises(Stopped, match="drops frames"):
            score(server)
        assert statuses(score(server, {"proof": False})) == ["scored"] * 3


def test_right_answers_outweigh_a_count_that_leaves_pictures_out(score, caplog):
    with Server(picture=0) as server:
        assert statuses(score(server)) == ["scored"] * 3
    assert "has not shown" not in caplog.text


def test_a_weak_model_that_gets_every_frame_judges_under_a_warning(score, caplog):
    with Server(sees=False) as server:
        assert statuses(score(server)) == ["scored"] * 3
    assert caplog.text.count("has not shown that it reads frames") == 1


def test_the_proof_keeps_to_a_dry_run_and_to_the_cap(score):
    with Server() as server:
        score(server, dry_run=True)
        with pytest.raises(Stopped, match="--max-cost"):
            score(server, judge="openai:gpt-6.1-terra", max_cost=0.0001)
    assert not server.requests


@pytest.mark.parametrize(
    "wording",
    [
        "This model's maximum context length is 6000 tokens. However, you requested {total} tokens (4500 in the "
        "messages, {cap} in the completion). Please reduce the length of the messages or completion.",
        "'max_tokens' or 'max_completion_tokens' is too large: {cap}. This model's maximum context length is 6000 "
        "tokens and your request has 4500 input tokens ({cap} > 6000 - 4500).",
        "the request exceeds the available context size, try increasing it",
    ],
)
def test_a_short_context_lowers_the_cap_and_nothing_else(score, caplog, wording):
    def answer(request):
        asked = request.json.get("max_completion_tokens") or request.json.get("max_tokens") or 0
        return error(400, wording.format(cap=asked, total=4500 + asked)) if asked > 1500 else verdicts(request)

    with FakeJudge(answer=answer) as server:
        assert statuses(score(server, limit=1))[0] == "scored"
    sent = server.requests[-1].json
    assert (sent.get("temperature"), "response_format" in sent, "does not take" in caplog.text) == (0, True, False)
    assert 1000 < sent["max_completion_tokens"] <= 1500


@pytest.mark.parametrize(
    ("message", "mend"),
    [
        (
            "The decoder prompt (length 16476) is longer than the maximum model length of 4096.",
            "Lower --judge-set frames",
        ),
        ("At most 4 image(s) may be provided in one prompt.", "frames=4"),
        ("Exceeded maximum number of images (10) allowed in the request.", "frames=10"),
        ("Too many images in request: 16, maximum allowed: 8.", "frames=8"),
        ("this model only supports one image while more than one image requested", "frames=1"),
    ],
)
def test_too_many_frames_stop_the_run_once_with_the_setting(score, message, mend):
    with Server(fault=lambda request: error(400, message)) as server, pytest.raises(Stopped, match=mend):
        score(server)
    assert len(server.requests) == 1


def test_the_advice_on_a_limit_of_images_works(score):
    with Server(fault=lambda request: len(pictures(request)) > 2 and error(400, "At most 2 image(s)")) as server:
        outcome = score(server, {"frames": 2, "max_images": 2}, **CHOICES)
    assert first(outcome).status == "scored"


def test_a_reply_that_ends_in_an_error_is_asked_for_again(score):
    with FakeJudge(completion("The first frame sh", "error")) as server:
        assert first(score(server, protocol="storyeval", votes=1, limit=1)).status == "scored"
    assert "frame sh\n" not in question(server.requests[-1])


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_an_answer_filed_as_reasoning_is_read_or_named_as_the_cause(score, field):
    def misfiled(request):
        return completion(None, **{field: verdicts(request).body["choices"][0]["message"]["content"]})

    with FakeJudge(answer=misfiled) as server:
        assert statuses(score(server)) == ["scored"] * 3
    with (
        FakeJudge(answer=lambda _: completion(None, **{field: "Hm."})) as server,
        pytest.raises(Stopped, match="parser"),
    ):
        score(server, {"concurrency": 1}, out="other")
    assert len(server.requests) == 3


def lettered(*tokens):
    rivals = [{"token": letter, "logprob": math.log(p)} for letter, p in (("A", 0.6), ("B", 0.4))]
    places = [{"token": one, "logprob": math.log(0.6), "top_logprobs": rivals * (one == "A")} for one in tokens]
    return completion("".join(tokens), logprobs={"content": places})


def probability(score, server, settings=(), **options):
    outcome = score(server, {"questions_per_request": 1, "frames": 2} | dict(settings), **CHOICES, **options)
    return first(outcome).events[0].p


@pytest.mark.parametrize("around", [("<|begin_of_box|>", "<|end_of_box|>"), ("<answer>", "</answer>")])
def test_a_wrapped_letter_is_read_with_its_probability(score, around):
    with FakeJudge(answer=lambda _: lettered(around[0], "A", around[1])) as server:
        assert probability(score, server) == pytest.approx(0.6)


@pytest.mark.parametrize("kind", ["openai", "compatible"])
def test_probabilities_survive_a_limit_on_top_logprobs(score, kind):
    def answer(request):
        refusal = error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
        asked = request.json.get("top_logprobs", 0)
        return refusal if asked > 5 else lettered("A") if asked else completion("A")

    with FakeJudge(answer=answer) as server:
        assert probability(score, server, {"server": kind}, judge="openai:gpt-6.1-terra") == pytest.approx(0.6)


def test_a_403_about_logprobs_costs_only_them(score):
    refusal = error(403, "You are not allowed to request logprobs from this model")
    with FakeJudge(answer=lambda request: refusal if "logprobs" in request.json else completion("A")) as server:
        assert probability(score, server) == 1


def quota(message, **detail):
    return Response([{"error": {"code": 429, "message": message, "details": [detail]}}], 429)


def test_the_wait_in_the_body_of_a_429_is_honoured(score):
    with FakeJudge() as server:
        times = []
        server.answer = lambda request: (
            times.append(time.monotonic())
            or (verdicts(request) if times[-1] > times[0] + 0.5 else quota("Quota exceeded", retryDelay="0.5s"))
        )
        assert first(score(server, limit=1)).status == "scored"
    assert len(times) == 2


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (quota("Quota exceeded", violations=[{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]), "daily quota"),
        (quota("Your prepayment credits are depleted."), "no credit"),
    ],
)
def test_a_quota_that_waiting_does_not_mend_stops_the_run(score, reply, cause):
    with FakeJudge(answer=lambda _: reply) as server, pytest.raises(Stopped, match=cause):
        score(server, {"concurrency": 1})
    assert len(server.requests) == 1


def thinker(request):
    return verdicts(request) if cap(request) > 5000 else completion("", "length", usage=(1000, cap(request)))


def test_a_cut_off_reply_doubles_the_cap_once_for_all_videos(score):
    with FakeJudge(answer=thinker) as server:
        assert statuses(score(server, {"concurrency": 1})) == ["scored"] * 3
    assert list(map(cap, server.requests)) == [4096, 8192, 8192, 8192]


@pytest.mark.parametrize("protocol", ["default", "storyeval"])
def test_the_cap_follows_the_length_of_the_story(videos, tmp_path, protocol):
    with FakeJudge() as server:
        options = {"events": [f"Step {n}" for n in range(100)], "protocol": protocol, "votes": 1}
        options |= {"judge": "openai:m", "base_url": server.url, "out": tmp_path / "run"}
        (plan,) = t2v_eval.score(videos / "s0.mp4", dry_run=True, **options).plans
        t2v_eval.score(videos / "s0.mp4", **options)
    assert cap(server.requests[-1]) > plan.usage.output_tokens > 4096


@pytest.mark.parametrize("model", ["gemini-3.8-flash", "gpt-6.3-astra", "Qwen/Qwen3.5-9B", "claude-sonnet-5"])
def test_a_model_that_thinks_by_default_gets_room_and_an_estimate_for_it(score, model):
    with FakeJudge(answer=thinker) as server:
        plain, thinking = (score(server, judge=f"openai:{one}", dry_run=True).plans[0].usage for one in ("m", model))
        score(server, judge=f"openai:{model}", limit=1)
    assert (thinking.output_tokens > plain.output_tokens, len(server.requests)) == (True, 1)


@pytest.mark.parametrize("at_first", [{}, {"max_output_tokens": 100}])
def test_raising_the_cap_pays_for_no_finished_video(score, at_first):
    with FakeJudge() as server:
        score(server, at_first, limit=2)
        outcome = score(server, {"max_output_tokens": 9000})
    assert (len(server.requests), cap(server.requests[-1])) == (3, 9000)
    assert [run.counts["scored"] for run in t2v_eval.report(outcome.folder).runs] == [3]


@pytest.mark.parametrize("path", ["", "/openai/v1/"])
def test_azure_gets_the_route_that_takes_no_version(score, path):
    with FakeJudge() as server:
        score(server, judge="azure:mine", path=path, limit=1)
    (request,) = server.requests
    assert (request.path, request.query, request.json["model"]) == ("/openai/v1/chat/completions", {}, "mine")
    assert request.headers["api-key"] == KEY


def test_an_azure_gateway_with_only_the_older_route_still_works(score):
    def old(request):
        if "/deployments/mine/" not in request.path:
            return error(404, "Resource not found")
        return "reasoning_effort" in request.json and error(400, "Unrecognized request argument: reasoning_effort")

    with Server(fault=old) as server:
        assert statuses(score(server, {"model": "gpt-6.1-terra"}, judge="azure:mine")) == ["scored"] * 3
    assert server.requests[-1].query["api-version"] > "2024-12-01"


@pytest.mark.parametrize(
    ("options", "marked"), [({}, False), ({"votes": 2}, True), ({"protocol": "storyeval", "votes": 1}, True)]
)
def test_frames_are_cached_only_where_they_are_shown_again(score, options, marked):
    with FakeJudge() as server:
        score(server, {"server": "openai"}, judge="openai:gpt-6.1-terra", limit=1, **options)
    for request in server.requests:
        assert request.json.get("prompt_cache_options") == {"mode": "explicit"}
        assert (b"prompt_cache_breakpoint" in request.body) == marked


@pytest.mark.parametrize(
    ("model", "fresh", "cached", "out"),
    [
        ("gpt-6.1-terra", 1, 0.05, 5),
        ("gpt-4o-2024-05-13", 5, 5, 15),
        ("gemini-3.5-flash-lite", 0.3, 0.03, 2.5),
        ("claude-sonnet-5-5", 2, 0.1, 10),
    ],
)
def test_listed_prices_allow_a_cap(score, model, fresh, cached, out):
    def answer(request):
        reply = verdicts(request)
        reply.body["usage"]["prompt_tokens_details"] = {"cached_tokens": 800}
        return reply

    with FakeJudge(answer=answer) as server:
        (vote,) = first(score(server, judge=f"openai:{model}", max_cost=5, limit=1)).votes
    assert vote.usage.cost == pytest.approx((200 * fresh + 800 * cached + 100 * out) / 1e6)


def test_gemini_s_estimate_counts_pictures_and_video_as_gemini_does(score):
    with FakeJudge() as server:
        plans = [
            score(server, {"server": "gemini"}, dry_run=True, limit=1, **one).plans[0]
            for one in ({"protocol": "storyeval", "votes": 1}, {})
        ]
    assert plans[0].usage.input_tokens > 2 * 5 * 1120
    assert 16 * 70 < plans[1].usage.input_tokens < 16 * 70 + 1000


def decide(request):
    if not request.path.endswith("/decisions"):
        return verdicts(request)
    assert {part["type"] for part in request.json["input"][0]["content"]} <= {"input_text", "input_image"}

    def answer(asked):
        if asked["type"] == "predicate":
            return {"type": "predicate", "probability": 0.7}
        shares = [{"value": one["value"], "probability": 1 / len(asked["choices"])} for one in asked["choices"]]
        return {"type": "choice", "choice": shares[0]["value"], "probabilities": shares}

    usage = {"input_tokens": 5000, "output_tokens": 9, "total_tokens": 5009}
    return Response({"model": "gpt-6-luna", "answers": list(map(answer, request.json["questions"])), "usage": usage})


LUNA = {"judge": "openai:gpt-6-luna", "path": "/v1"}


def test_a_model_that_has_the_decisions_route_gets_closed_questions_there(score):
    with FakeJudge(answer=decide) as server:
        assert probability(score, server, {"server": "openai"}, **LUNA) == pytest.approx(0.7)
        sent = len(server.requests)
        (vote,) = first(
            score(server, {"server": "openai", "questions_per_request": 1, "frames": 2}, **CHOICES, **LUNA)
        ).votes
    assert [request.path for request in server.requests] == ["/v1/decisions"] * sent
    assert vote.usage.cost == pytest.approx(sent * 5000 * 0.1e-6)


def test_a_refused_question_costs_the_answers_beside_it_nothing(monkeypatch):
    monkeypatch.setenv("MADE_UP_KEY", "a-made-up-key")

    def refuse_the_first(request):
        reply = decide(request)
        if "answers" in reply.body:
            reply.body["answers"][0] = {"type": "refusal"}
        return reply

    with FakeJudge(answer=refuse_the_first) as server:
        judge = create_judge(
            LUNA["judge"], JudgeOptions(f"{server.url}/v1", {"server": "openai", "key_env": "MADE_UP_KEY"})
        )
        answers = judge.choose(
            plain_frames(["red"], (64, 64)), [Choice("Is it wide?"), Choice("Is it round?")], Transcript()
        )
    assert answers[1] == pytest.approx((0.7, 0.3)) and sum(answers[0]) == pytest.approx(1)
    assert b"Is it wide" in server.requests[1].body and b"Is it round" not in server.requests[1].body


def test_a_proxy_without_the_decisions_route_is_asked_in_chat(score):
    with FakeJudge(
        answer=lambda request: error(404) if re.search("decisions", request.path) else lettered("A")
    ) as server:
        assert probability(score, server, {"server": "openai"}, **LUNA) == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        (Response({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]}), 1),
        (completion('{"shots": [', "length"), 2),
    ],
)
def test_rewording_survives_a_filtered_reply_and_keeps_no_cut_off_one(tmp_path, monkeypatch, reply, requests):
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path))
    with FakeJudge(answer=lambda _: reply) as server:
        t2v_eval.prompts("social-mini", limit=1, llm="m", base_url=server.url)
        once = len(server.requests)
        t2v_eval.prompts("social-mini", limit=1, llm="m", base_url=server.url)
    assert len(server.requests) == requests * once > 0
