"""Hosted judges through the public `score` and `report`."""

import json
import random
import re
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

import t2v_eval
from t2v_eval.checks.written.check import StoryEvalCheck, WrittenCheck
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.errors import InputError, Stopped
from t2v_eval.judges.base import Judge, Transcript
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.video.reader import Video
from tests.hostedjudge.fake_judge import (
    FakeJudge,
    completion,
    error,
    events_of,
    images_of,
    is_shown,
    make_videos,
    pictures,
    question,
    verdicts,
)
from tests.loopback import DROP, HANG, Response


def score(fake, videos, out, settings=None, **options):
    return t2v_eval.score(
        videos,
        suite=videos.with_suffix(".jsonl"),
        out=out,
        judge="openai:gpt-6.1-terra",
        base_url=fake.url,
        judge_settings=settings,
        **options,
    )


def results(out):
    (run,) = t2v_eval.report(out).runs
    return {video.prompt.id: video for video in run.videos}, run


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few") / "model"
    make_videos(folder, 3, frames=40)
    return folder


def test_the_default_protocol_is_one_request_with_a_verdict_span_and_reason_for_each_event(videos, tmp_path):
    with FakeJudge() as fake:
        assert score(fake, videos, tmp_path).failed == 0
        score(fake, videos, tmp_path)
    found, run = results(tmp_path)
    assert [len(pictures(request)) for request in fake.requests] == [16] * 3
    assert (run.instrument.protocol, run.judging.requests) == ("default@3", 3 + len(fake.proofs))
    assert run.judging.cost == pytest.approx(3 * (1000 * 1e-6 + 100 * 5e-6) + len(fake.proofs) * 10e-6)
    assert [(event.done, event.start, event.end) for event in found["s2"].events] == [
        (True, number / 10, number / 5) if is_shown(text) else (False, None, None)
        for number, text in enumerate(events_of(2), 1)
    ]
    (vote,) = found["s2"].votes
    assert (vote.findings[0].reason, vote.frames[0], vote.frames[-1]) == ("Seen.", 0, 39 / 8)


def test_a_longer_story_is_shown_more_frames(videos, tmp_path):
    events = [f"Step {number}" for number in range(5)]
    with FakeJudge() as fake:
        for settings in ({}, {"frames": 6}):
            t2v_eval.score(
                videos / "s0.mp4",
                events=events,
                out=tmp_path,
                judge="openai:x",
                base_url=fake.url,
                judge_settings=settings,
            )
    assert [len(pictures(request)) for request in fake.requests] == [32, 6]


def test_half_a_character_in_a_reply_does_not_cost_the_verdict(videos, tmp_path):
    finding = '{"shown": true, "reason": "\\ud83d"}'
    with FakeJudge(completion(f'\ud83d {{"event_1": {finding}, "event_2": {finding}}}')) as fake:
        score(fake, videos, tmp_path, limit=1)
    assert [finding.reason for finding in results(tmp_path)[0]["s0"].votes[0].findings] == ["?", "?"]


def test_storyeval_describes_blind_and_then_scores_three_times(videos, tmp_path):
    with FakeJudge() as fake:
        score(fake, videos, tmp_path, protocol="storyeval", limit=1)
    assert len(fake.requests) == 6
    for describe, judge in zip(fake.requests[::2], fake.requests[1::2], strict=True):
        assert "Story" not in question(describe)
        assert all(text in question(judge) for text in ["Colours change.", "Story 0.", *events_of(0)])
        assert describe.json["messages"][0]["content"][:-1] == pictures(judge)
        assert (describe.json["temperature"], judge.json["temperature"], len(pictures(judge))) == (1, 1, 40 // 4)
    image = images_of(judge)[0]
    assert (image.format, image.size) == ("JPEG", (512, 320))
    video = results(tmp_path)[0]["s0"]
    assert [event.done for event in video.events] == list(map(is_shown, events_of(0)))
    assert video.votes[0].frames == tuple(index * 39 // 9 / 8 for index in range(10))


def test_a_local_judge_gets_the_published_32_frames_and_two_votes(videos):
    class Local(Judge):
        name, profile, shown = "local", PROFILES["local"], []

        def choose(self, frames, choices, transcript):
            raise AssertionError

        def write(self, frames, text, transcript, *, parse, **_):
            self.shown.append(len(frames))
            return parse("[COMPLETE_LIST]: 1")

    check = StoryEvalCheck(Local(), {})
    prompt = Prompt(id="a", text="{braces} stay text", events=(Event(text="{0}"),))
    verdict = check.run(Video(videos / "s0.mp4"), prompt, Transcript())
    assert (Local.shown, check.default_votes, verdict.findings[0].p) == ([32, 32], 2, 1)
    with pytest.raises(InputError, match="--judge-set frames"):
        WrittenCheck(Local(), {"frames": 2.5})


def test_a_vote_stopped_half_way_keeps_its_description(videos, tmp_path):
    options = {"protocol": "storyeval", "limit": 1, "votes": 1}
    with FakeJudge(completion("First look."), error(429, "No money", "insufficient_quota")) as fake:
        with pytest.raises(Stopped):
            score(fake, videos, tmp_path, **options)
        score(fake, videos, tmp_path, **options)
    found, run = results(tmp_path)
    assert len(fake.requests) == 3
    assert "First look." in question(fake.requests[-1])
    assert (found["s0"].status, len(found["s0"].votes[0].exchanges), run.judging.requests) == (
        "scored",
        2,
        2 + len(fake.proofs),
    )


def test_a_dry_run_counts_the_requests_and_sends_none(videos, tmp_path):
    with FakeJudge() as fake:
        (plan,) = score(fake, videos, tmp_path / "run", protocol="storyeval", dry_run=True).plans
    assert (fake.requests, plan.usage.requests) == ([], 3 * 6)
    assert plan.usage.input_tokens > 18 * 10 * (512 // 32) * (320 // 32)
    assert plan.usage.cost == pytest.approx(plan.usage.input_tokens * 1e-6 + plan.usage.output_tokens * 5e-6)


class Chaos(FakeJudge):
    """Spoils 30% of requests. Each video has its own seeded sequence of faults, so thread order changes nothing."""

    FAULTS = {
        "429": error(429, "Slow down", **{"Retry-After": "0.01"}),
        "500": error(500),
        "hang": HANG,
        "drop": DROP,
        "half a body": replace(completion("x"), cut_at=30),
        "not json": Response(b"\xff<html>"),
        "refusal": completion(None, refusal="No."),
        "filter": error(400, "Filtered", "content_filter"),
        "garbage": completion("1, 0, maybe"),
        "cut off": completion('{"event_1": {"rea', "length"),
    }
    STUCK = {"s7": "500", "s8": "garbage", "s9": "cut off"}

    def __init__(self):
        super().__init__()
        self.met = defaultdict(list)

    def respond(self, request):
        video = "s" + re.search(r"Story (\d+)", question(request))[1]
        with self.lock:
            chance = random.Random(f"{video} {len(self.met[video])}")
            fault = self.STUCK.get(video) or (chance.choice(list(self.FAULTS)) if chance.random() < 0.3 else None)
            self.met[video].append(fault)
        return self.FAULTS[fault] if fault else verdicts(request)


def test_200_videos_under_faults_end_as_in_a_clean_run_or_with_the_right_status(tmp_path):
    videos = tmp_path / "model"
    make_videos(videos, 200, frames=4)
    with FakeJudge() as fake:
        assert score(fake, videos, tmp_path / "clean").failed == 0
    clean, _ = results(tmp_path / "clean")
    assert Counter(video.status for video in clean.values()) == {"scored": 200}

    with Chaos() as chaos:
        outcome = score(chaos, videos, tmp_path / "rough", {"timeout": 3})
    rough, run = results(tmp_path / "rough")
    met = Counter(fault for name, faults in chaos.met.items() if name not in chaos.STUCK for fault in faults)
    assert set(met) == {None, *chaos.FAULTS}
    assert 0.25 < 1 - met[None] / met.total() < 0.35

    refused = {name for name, faults in chaos.met.items() if {"refusal", "filter"} & set(faults)}
    unusable = {name for name, faults in chaos.met.items() if faults.count("garbage") + faults.count("cut off") == 3}
    failed = unusable | set(chaos.STUCK)
    for name, video in rough.items():
        if name in refused | failed:
            assert (video.status, video.events) == ("judge_refused" if name in refused else "failed", ())
        else:
            assert video.events == clean[name].events
    reasons = zip(chaos.STUCK, ["HTTP 500", "unparsable", "cut off"], strict=True)
    assert all(wanted in rough[name].reason for name, wanted in reasons)
    assert (outcome.failed, run.metrics["completion"].n) == (len(failed), 200 - len(failed | refused))

    with FakeJudge() as fake:
        assert score(fake, videos, tmp_path / "rough", {"same_server": chaos.url}).failed == 0
    assert len(fake.requests) == len(failed)
    mended, _ = results(tmp_path / "rough")
    assert {name for name in clean if mended[name].events != clean[name].events} == refused


@pytest.mark.parametrize("protocol", ["default", "storyeval"])
def test_a_judged_run_survives_export_and_import(videos, tmp_path, protocol):
    def answer(request):
        return completion(None, refusal="No.") if "Story 1:" in question(request) else verdicts(request)

    with FakeJudge(answer=answer) as fake:
        score(fake, videos, tmp_path / "run", protocol=protocol)
    file = t2v_eval.report(tmp_path / "run").save(tmp_path / "mine_terra_final.json", "storyeval")
    t2v_eval.import_results(file, out=tmp_path / "again")

    def summary(out):
        return {name: (video.status, [event.done for event in video.events]) for name, video in results(out)[0].items()}

    assert summary(tmp_path / "again") == summary(tmp_path / "run")
    assert summary(tmp_path / "again")["s1"] == ("judge_refused", [])
    vote = json.loads(file.read_text())["s0.mp4"]["output0"]
    assert vote["description"] == ("Colours change." if protocol == "storyeval" else "")
    assert "[COMPLETE_LIST]" in vote["scoring_output"]


def test_a_still_video_of_actions_is_not_sent(tmp_path):
    make_videos(tmp_path / "model", 1, frames=1)
    with FakeJudge() as fake:
        score(fake, tmp_path / "model", tmp_path / "run")
    video = results(tmp_path / "run")[0]["s0"]
    assert (fake.requests, video.status, [event.done for event in video.events]) == ([], "scored", [False, False])
