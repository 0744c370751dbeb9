"""Judging through the Batch API."""

import json
import random
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

import t2v_eval
from t2v_eval import InputError, Stopped
from tests.hostedjudge.fake_batches import FakeBatches
from tests.hostedjudge.fake_judge import FakeJudge, completion, error, make_videos

JUDGE = "openai:gpt-6.1-terra"
QUICK = {"batch_api": True}
MAIN_WITHOUT_WAITING = """
from t2v_eval.cli.main import main
from t2v_eval.judges.hosted import batch, settings
batch.POLL_SECONDS, settings.FIRST_RETRY_SECONDS = 0.01, 0
main()
"""
EACH = 1000 * 1e-6 + 100 * 5e-6


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch") / "model"
    make_videos(folder, 6)
    return folder


@pytest.fixture
def score(videos, tmp_path):
    def run(server, settings=(), out="run", **options):
        where = {"suite": videos.with_suffix(".jsonl"), "out": tmp_path / out, "base_url": f"{server.url}/v1"}
        return t2v_eval.score(videos, judge=JUDGE, judge_settings=QUICK | dict(settings), **where, **options)

    return run


def interrupt(_):
    raise KeyboardInterrupt


def verdicts_of(run):
    return [(video.status, video.events) for video in run.videos]


@pytest.mark.parametrize(("protocol", "rounds"), [("default", 1), ("storyeval", 2)])
def test_a_batch_gives_the_same_verdicts_at_half_the_price(score, protocol, rounds):
    options = {"protocol": protocol, "votes": 2}
    with FakeJudge() as server:
        (plan,) = score(server, {"batch_api": False}, "usual", dry_run=True, **options).plans
        (usual,) = score(server, {"batch_api": False}, "usual", **options).report.runs
    with FakeBatches() as server:
        assert score(server, dry_run=True, **options).plans[0].usage.cost == pytest.approx(plan.usage.cost / 2)
        (batched,) = score(server, **options).report.runs
        score(server, {"batch_api": False}, **options)
    assert verdicts_of(batched) == verdicts_of(usual)
    assert (len(server.batches), server.bill.total(), server.ordinary) == (rounds, 12 * rounds, [])
    assert batched.judging.cost == pytest.approx(6 * rounds * EACH + len(server.proofs) * 10e-6)
    assert [server.files[batch["input_file_id"]] for batch in server.batches] == [None] * rounds


@pytest.mark.parametrize(("fate", "batches"), [("drop", 1), ("lost", 1), ("expired", 2)])
def test_a_mishap_buys_nothing_twice(score, fate, batches):
    with FakeBatches(fate) as server:
        assert score(server).report.runs[0].counts["scored"] == 6
    assert (len(server.batches), list(server.bill.values())) == (batches, [1] * 6)


@pytest.mark.parametrize(
    ("fate", "cause"), [("failed", "token limit"), ("broke", "no credit"), ("cancelled", "cancelled")]
)
def test_a_batch_that_is_turned_down_stops_the_run_and_can_be_sent_again(score, fate, cause):
    with FakeBatches(fate) as server:
        with pytest.raises(Stopped, match=cause):
            score(server)
        assert score(server).report.runs[0].counts["scored"] == 6
    assert list(server.bill.values()) == [1] * 6


def test_unusable_replies_go_into_the_next_batch_and_refusals_do_not(score):
    with FakeBatches() as server:
        server.script = [error(500), completion("Hm."), completion("{", "length"), error(400, "No", "content_filter")]
        (run,) = score(server).report.runs
    assert (run.counts["scored"], run.counts["judge_refused"], len(server.batches)) == (5, 1, 2)
    assert run.judging.requests == server.bill.total() + len(server.proofs)


def test_a_video_fails_after_its_tries_and_the_same_command_tries_again(score):
    with FakeBatches() as server:
        server.script = [completion("Hm.")] * 3
        assert [score(server, limit=1).failed, len(server.batches), score(server, limit=1).failed] == [1, 3, 0]


def test_the_cap_holds_and_the_same_command_goes_on(score):
    with FakeBatches() as server:
        with pytest.raises(Stopped, match="--max-cost"):
            score(server, {"max_output_tokens": 100}, max_cost=0.004)
        assert 0 < server.bill.total() * EACH / 2 <= 0.004
        assert score(server).report.runs[0].counts["scored"] == 6
    assert server.bill.total() == 6


def test_a_large_queue_is_split_and_an_ordinary_command_waits_for_it(score, monkeypatch):
    monkeypatch.setattr("t2v_eval.judges.hosted.batch.MOST_BYTES", 30_000)
    with FakeBatches() as server:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("t2v_eval.judges.hosted.batch.Batches._wait", interrupt)
            score(server)
        assert 1 < len(server.batches) < 6
        assert all(len(content) <= 30_000 for content in server.files.values())
        assert score(server, {"batch_api": False}).report.runs[0].counts["scored"] == 6
    assert (server.bill.total(), server.ordinary) == (6, [])


def test_two_commands_at_once_submit_each_request_once(score):
    with FakeBatches() as server:
        score(server, limit=1)
        both = [threading.Thread(target=score, args=(server,)) for _ in range(2)]
        for step in ("start", "join"):
            for thread in both:
                getattr(thread, step)()
        assert score(server).report.runs[0].counts["scored"] == 6
    assert list(server.bill.values()) == [1] * 6


def test_a_service_without_batches_is_refused(score):
    with FakeJudge() as server, pytest.raises(InputError, match="batch_api"):
        score(server, {"server": "gemini"})


@pytest.mark.parametrize("kills", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_kills_buy_nothing_twice_and_lose_nothing(tmp_path, kills):
    suite = make_videos(tmp_path / "model", 2 * kills)
    settings = [f"--judge-set={key}={json.dumps(value)}" for key, value in QUICK.items()]
    # Each kind of request in turn, after the server has acted on it; and at a moment soon after one.
    moments = [("POST", "/v1/batches"), ("GET", "/content"), ("POST", "/v1/files"), ("DELETE", ""), ("GET", "batch_")]
    chance, endings = random.Random(0), []
    with FakeBatches() as server:
        command = [sys.executable, "-c", MAIN_WITHOUT_WAITING, "score", tmp_path / "model", "--suite", suite, *settings]
        command += ["--out", tmp_path / "run", "--judge", JUDGE, "--base-url", f"{server.url}/v1"]
        command += ["--protocol", "storyeval", "--votes", "1"]
        for number in range(kills):
            process = subprocess.Popen([*command, "--limit", str(2 * number + 2)], stderr=subprocess.DEVNULL)
            delay = chance.uniform(0, 0.02) * (number >= 10)

            def kill(request, process=process, moment=moments[number % 5], delay=delay):
                if request.method == moment[0] and moment[1] in request.path:
                    timer = threading.Timer(delay, process.kill)
                    timer.start() if delay else (process.kill(), process.wait())

            server.on_request = kill
            endings.append(process.wait())
        server.on_request = lambda request: None
        subprocess.run(command, check=True, capture_output=True)
    (run,) = t2v_eval.report(tmp_path / "run").runs
    assert endings == [-9] * kills
    assert (run.counts["scored"], list(server.bill.values()), server.ordinary) == (2 * kills, [1] * 4 * kills, [])
    assert run.judging.requests == 4 * kills + len(server.proofs)


def test_the_timeout_holds_against_dripped_headers_and_the_batch_is_found_again(score):
    class Dripping(FakeBatches):
        def _create(self, asked):
            return replace(super()._create(asked), drip=0.1)

    with Dripping() as server:
        assert score(server, {"timeout": 1}).report.runs[0].counts["scored"] == 6
    assert ("GET", "/v1/batches") in [(request.method, request.path) for request in server.requests]
    assert list(server.bill.values()) == [1] * 6


def test_a_damaged_record_of_a_batch_is_named_and_nothing_is_bought_again(score, monkeypatch, tmp_path):
    with FakeBatches() as server:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("t2v_eval.judges.hosted.batch.Batches._wait", interrupt)
            score(server)
        (file,) = tmp_path.rglob("*.batch")
        file.write_text("")
        with pytest.raises(InputError, match=f"{file.name} is damaged"):
            score(server)
    assert len(server.batches) == 1
