"""A strong judge is told the states, says what it saw, and gets video where it takes video."""

import base64
import json

import pytest

import t2v_eval
from t2v_eval import InputError, Stopped
from t2v_eval.video.reader import Video
from tests.hostedjudge.fake_judge import FakeJudge, completion, error, make_videos, pictures, question
from tests.loopback import Response

SAW = {"before": "a <shut> door", "after": "an open door", "start": 1, "end": 2.5, "reason": "It opens.", "shown": True}
REPLY = json.dumps({"event_1": SAW})


@pytest.fixture
def score(tmp_path):
    make_videos(tmp_path / "model", 1, frames=40)

    def run(url, **settings):
        options = {"events": ["A man opens a door"], "out": tmp_path / "run", "judge": "openai:m", "base_url": url}
        return t2v_eval.score(tmp_path / "model/s0.mp4", judge_settings=settings, **options).report

    return run


def test_the_reply_says_what_was_seen_before_and_after(score):
    with FakeJudge(completion(REPLY)) as server:
        report = score(server.url)
    assert "1. A man opens a door\n\n" in question(server.requests[0])
    (event,) = report.to_dict()["runs"][0]["videos"][0]["events"]
    assert event["change"] == {
        "before": {"time": 1, "seen": "a <shut> door"},
        "after": {"time": 2.5, "seen": "an open door"},
    }
    assert "at 2.5 s: an open door" in report.render()


def test_vllm_gets_one_video_with_the_frames_true_times(score):
    with FakeJudge(completion(REPLY)) as server:
        (vote,) = score(server.url, server="vllm").runs[0].videos[0].votes
    body = server.requests[0].json
    video, _ = body["messages"][0]["content"]
    timing = body["media_io_kwargs"]["video"]
    assert len(video["video_url"]["url"].removeprefix("data:video/jpeg;base64,").split(",")) == 16
    assert [index / timing["fps"] for index in timing["frames_indices"]] == pytest.approx(vote.frames, abs=0.006)
    assert timing["frames_indices"][-1] < timing["total_num_frames"]


def test_more_frames_than_vllm_reads_are_refused_or_sent_as_pictures(score):
    with FakeJudge() as server:
        with pytest.raises(InputError, match="takes 32 frames"):
            score(server.url, server="vllm", frames=33)
        score(server.url, server="vllm", frames=33, as_video=False)
    assert [len(pictures(request)) for request in server.requests] == [33]


def test_a_server_that_drops_the_video_stops_the_run(score):
    with FakeJudge(completion(REPLY, usage=(200, 50))) as server, pytest.raises(Stopped, match="as_video=false"):
        server.proof_tokens = 2000
        score(server.url, server="vllm")


def gemini(text=REPLY, finish="STOP"):
    parts = [{"text": "Let me look.", "thought": True}, {"text": text}]
    counts = {"promptTokenCount": 1500, "candidatesTokenCount": 60, "totalTokenCount": 1700}
    return Response({"candidates": [{"content": {"parts": parts}, "finishReason": finish}], "usageMetadata": counts})


def test_gemini_gets_an_mp4_on_its_own_route(score, monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_API_KEY", "a-made-up-key")
    with FakeJudge(error(503), gemini(finish="OTHER"), gemini()) as server:
        (run,) = score(f"{server.url}/v1beta/openai/", server="gemini", key_env="GEMINI_API_KEY").runs
    request = server.requests[-1]
    assert (request.path, request.headers["x-goog-api-key"]) == ("/v1beta/models/m:generateContent", "a-made-up-key")
    assert "Authorization" not in request.headers
    video, _ = request.json["contents"][0]["parts"]
    (tmp_path / "sent.mp4").write_bytes(base64.b64decode(video["inlineData"]["data"]))
    sent = list(Video(tmp_path / "sent.mp4").frames())
    assert [frame.time for frame in sent] == pytest.approx(run.videos[0].votes[0].frames, abs=1 / 8)
    assert video["videoMetadata"]["fps"] == pytest.approx(1 / sent[1].time, rel=0.01)
    assert video["mediaProcessing"] == "STATIC"
    assert "event_1" in request.json["generationConfig"]["responseJsonSchema"]["required"]
    assert (run.videos[0].events[0].done, run.judging.input_tokens, run.judging.output_tokens) == (
        True,
        3 * 1500,  # the proof, the reply that ended in a fault, and the good one
        60 + 2 * 200,
    )


@pytest.mark.parametrize(
    "reply",
    [
        gemini("", "SAFETY"),
        gemini("", "RECITATION"),
        gemini("", "ESCALATION"),
        Response({"promptFeedback": {"blockReason": "OTHER"}}),
    ],
)
def test_gemini_s_blocks_are_refusals(score, monkeypatch, reply):
    monkeypatch.setenv("GEMINI_API_KEY", "a-made-up-key")
    with FakeJudge(reply) as server:
        assert score(server.url, server="gemini").runs[0].videos[0].status == "judge_refused"


def test_a_disabled_gemini_account_stops_the_command(score, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-made-up-key")
    with FakeJudge(gemini("", "PUP_LIMITED_DISABLED")) as server, pytest.raises(Stopped, match="disabled this account"):
        score(server.url, server="gemini")
    assert len(server.requests) == 1
