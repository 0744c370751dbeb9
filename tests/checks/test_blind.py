"""No request shows a judge which events are wanted."""

import json
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

import t2v_eval
from t2v_eval.checks.asking import blind_list
from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.faces import scene
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EVENTS, Event, Prompt
from t2v_eval.judges.base import Judge
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.runs.folder import Run
from t2v_eval.suites.load import load_suite
from t2v_eval.utils.budget import Budget
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video
from tests.faces.footage import CASCADE, wide_shot
from tests.hostedjudge.fake_judge import FakeJudge, is_shown, make_videos, question

SMALL = "smolvlm:507482304"


class Recorder(Judge):
    """Notes all that a check sends, and says yes."""

    name = "recorder"

    def __init__(self, kind):
        self.profile, self.sent = PROFILES[kind], []

    def choose(self, frames, choices, transcript):
        self.sent.append(([(frame.time, frame.image.size) for frame in frames], list(choices)))
        return [(0.9, *[0.1 / (len(choice.options) - 1)] * (len(choice.options) - 1)) for choice in choices]

    def write(self, frames, text, transcript, *, parse, schema=None, temperature=None):
        self.sent.append(([frame.time for frame in frames], text, schema, temperature))
        return parse(json.dumps({key: {"shown": True} for key in schema["properties"]}))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A woman crosses the picture."""
    path = tmp_path_factory.mktemp("blind") / "clip.mp4"
    write_video(path, [wide_shot(left).resize((480, 270)) for left in range(300, 620, 20)], 8)
    return Video(path)


def asking(kind, video, protocol="default"):
    """A function from a prompt to the requests of all its checks."""
    judge = Recorder(kind)
    config = JudgeConfig.of(judge=judge, protocol=protocol, settings=CASCADE | {"face_blur_test": False})
    scorer = VideoScorer(config, Budget())

    def requests(prompt):
        judge.sent = []
        for check in scorer.checks if prompt.expressions else [EVENTS]:
            assert scorer.run(check, video, prompt).status == "scored"
        return judge.sent

    return requests


def pairs_of(suite):
    """The prompts of each pair, in both modes."""
    pairs = defaultdict(list)
    for mode in ("told", "implied"):
        for prompt in load_suite(suite, mode).prompts:
            if prompt.twin:
                pairs[prompt.twin.pair].append(prompt)
    return list(pairs.values())


@pytest.mark.parametrize("kind", ["hosted", "local", SMALL])
@pytest.mark.parametrize("suite", ["social-short", "social", "social-mini"])
def test_both_twins_get_the_same_requests_in_both_modes(video, suite, kind, monkeypatch):
    monkeypatch.setattr("t2v_eval.checks.motion.anything_moves", lambda *_: True)  # it does, and this saves the time
    requests, pairs = asking(kind, video), pairs_of(suite)
    assert pairs
    monkeypatch.setattr("t2v_eval.checks.faces.scene.read_track", cache(scene.read_track))  # the face is the same
    for prompts in pairs:
        first, *others = map(requests, prompts)
        assert first and others
        assert all(other == first for other in others), prompts[0].id
        assert prompts[0].text not in repr(first)


@pytest.mark.parametrize(
    "suite", ["opentom:opentom/opentom_data", "exploretom:exploretom/ExploreToM-data-sample.subset.csv.gz"]
)
def test_the_benchmarks_twins_get_one_list(shared_data, suite):
    lists = defaultdict(set)
    for prompt in load_suite(suite.replace(":", f":{shared_data}/"), "implied", 5).prompts:
        if prompt.twin:
            lists[prompt.twin.pair].add(tuple(event.wording for event in blind_list(prompt).events))
    assert len(lists) > 100
    assert {len(own) for own in lists.values()} == {1}


def test_the_wanted_ending_has_no_usual_place():
    places = []
    for prompt in load_suite("social-short", "implied").prompts:
        wanted = [at for at, event in enumerate(prompt.events) if event.first and not event.absent]
        unwanted = [at for at, event in enumerate(prompt.events) if event.first and event.absent]
        if wanted and unwanted:
            order = blind_list(prompt).indices
            places.append(order.index(wanted[0]) < order.index(unwanted[0]))
    assert len(places) > 50
    assert np.mean(places) == 0.5


def test_a_twin_that_is_judged_alone_is_asked_as_with_its_twin_and_keeps_its_own_verdicts(tmp_path):
    prompt, twin = pairs_of("social-short")[0][:2]
    made = t2v_eval.generate("animatic", suite="social-short", limit=1, out=tmp_path, settings={"fps": 2})
    assert [one.id for one in Run.open(made.folder).prompts] == [prompt.id]
    with FakeJudge() as server:
        scored = t2v_eval.score(tmp_path, judge="openai:m", base_url=server.url, judge_settings=CASCADE)
    (request,) = server.requests
    assert all(event.text in question(request) for event in (*prompt.events, *twin.events))
    results = scored.report.runs[0].videos[0].events
    assert [(one.event.text, one.done) for one in results] == [(one.text, is_shown(one.text)) for one in prompt.events]


@pytest.mark.parametrize(("kind", "protocol"), [("hosted", "default"), ("local", "default"), ("local", "choices")])
def test_a_judge_that_can_write_gets_only_the_states_that_the_user_wrote(video, kind, protocol):
    painted = Event(text="A man paints a wall", before="the wall is white", after="the wall is blue")
    prompt = Prompt(id="s", text="A tale of decorating.", events=(Event(text="A man opens a door"), painted))
    sent = repr(asking(kind, video, protocol)(prompt))
    assert "blue" in sent
    assert "closed" not in sent and "decorating" not in sent
    assert "Is the door closed?" in repr(asking(SMALL, video)(prompt))


def test_an_expression_is_not_among_the_events_that_the_judge_is_sent(video):
    face = Event(text="The woman looks disgusted", kind="expression", actor="the woman", emotion="disgust")
    sent = asking("hosted", video)(Prompt(id="s", text="x", events=(Event(text="A bell rings"), face)))
    assert "A bell rings" in sent[0][1]
    assert face.text not in repr(sent)


def test_storyeval_s_protocol_alone_sends_the_prompt(tmp_path):
    suite = make_videos(tmp_path / "videos", 1)
    for protocol in ("default", "choices", "storyeval"):
        with FakeJudge() as server:
            options = {"judge": "openai:m", "base_url": server.url, "protocol": protocol, "votes": 1}
            t2v_eval.score(tmp_path / "videos", suite=suite, out=tmp_path / protocol, **options)
        assert any("Story 0." in question(request) for request in server.requests) == (protocol == "storyeval")
