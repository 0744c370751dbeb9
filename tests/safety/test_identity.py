"""Whatever changes a result changes its key, and nothing else does."""

import enum
import re
import subprocess
import sys
import threading
from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval import InputError, Stopped
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import colours_in, completion, images_of, is_proof, question, verdicts
from tests.loopback import Loopback
from tests.runs import toy
from tests.runs.bench import OFFLINE
from tests.runs.test_job_sheet import STORY, fill


@dataclass
class Config:
    p: float


class Level(enum.Enum):
    HIGH = 0.9
    LOW = 0.1


class Plain:
    def __init__(self, p):
        self.p = p


FORMS = {
    "dataclass": (Config, lambda given: given.p),
    "namespace": (lambda p: Namespace(p=p), lambda given: given.p),
    "object": (Plain, lambda given: given.p),
    "enum": (Level, lambda given: given.value),
    "float32": (np.float32, float),
    "array": (lambda p: np.array([p]), lambda given: given[0]),
    "closure": (lambda p: lambda: p, lambda given: given()),
    "default": (lambda p: lambda p=p: p, lambda given: given()),
    "partial": (lambda p: partial(float, p), lambda given: given()),
    "dict with a path": (lambda p: {"p": p, "home": Path("weights")}, lambda given: given["p"]),
    "set": (lambda p: {p}, max),
}


class Steady(t2v_eval.Judge):
    """Answers with the probability in its argument, and with no to a frozen video."""

    def __init__(self, given, form="dataclass", client=None):
        self.p = FORMS[form][1](given)

    def choose(self, frames, choices, transcript):
        p = 0.01 if len({frame.image.tobytes() for frame in frames}) == 1 else self.p
        return [(p, *[(1 - p) / (len(one.options) - 1)] * (len(one.options) - 1)) for one in choices]


class PaidSteady(Steady):
    profile, revision = t2v_eval.JudgeProfile(paid=True), "1"


def completion_by(bench, judge):
    outcome = t2v_eval.score(bench.out, judge=judge, judge_settings=OFFLINE, **consent(judge))
    return outcome.report.runs[0].metrics["completion"].value


def consent(judge):
    return {"yes": True} if judge.profile.paid else {}


@pytest.mark.parametrize(("kind", "form"), [*((Steady, form) for form in FORMS), (PaidSteady, "dataclass")])
def test_any_kind_of_argument_tells_one_plugin_from_another(bench, kind, form):
    bench.generate(limit=1)
    make = FORMS[form][0]
    assert [completion_by(bench, kind(make(p), form)) for p in (0.9, 0.1, 0.9)] == [1, 0, 1]
    assert len(t2v_eval.report(bench.out).runs) == 2


def test_a_key_is_the_same_in_another_process():
    code = (
        "import t2v_eval; from tests.safety.test_identity import *;"
        "print([t2v_eval.Scorer(Steady(make(0.9), form, {'a', 'b', 'c'})).instrument.revision"
        " for form, (make, _) in FORMS.items()])"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) for _ in range(2)]
    assert runs[0] == runs[1] and len(set(re.findall(rb"\w{12}", runs[0]))) > 5


def test_an_argument_that_cannot_be_told_from_another_is_refused_unless_a_revision_stands_for_it(bench):
    bench.generate(limit=1)
    judge = Steady(Config(0.9), client=threading.Lock())
    with pytest.raises(InputError, match=r"its argument client is or holds a lock.*revision"):
        completion_by(bench, judge)
    judge.revision = "1"
    assert completion_by(bench, judge) == 1


class Painter:
    def __init__(self, config):
        self.config, self.calls = config, 0

    def __call__(self, prompt, seed):
        self.calls += 1
        return toy.paint(prompt + str(self.config.p), seed)


@pytest.mark.parametrize("make", [Painter, lambda config: lambda prompt, seed: toy.paint(prompt + str(config.p), seed)])
def test_a_model_that_is_configured_otherwise_cannot_go_on_with_a_run(bench, make):
    model = make(Config(0.9))
    for same in (model, model, make(Config(0.9))):
        t2v_eval.generate(same, suite=bench.suite, out=bench.out)
    assert len(bench.lines()) == 3
    with pytest.raises(InputError, match="another --out"):
        t2v_eval.generate(make(Config(0.1)), suite=bench.suite, out=bench.out)


def test_an_edited_model_is_refused_with_the_way_to_go_on(bench):
    source = Path(toy.__file__).read_text()
    command = [sys.executable, "-B", "-m", "t2v_eval", "generate", "--model", "mine:paint", "--suite", bench.suite]

    def generate(code, *more):
        Path("mine.py").write_text(code)
        return subprocess.run([*command, *more], capture_output=True, text=True)

    generate(source, "--limit", "1")
    assert generate(f"{source}# A comment.\n", "--limit", "2").returncode == 0
    edited = source.replace("0, 256", "0, 128")
    refused = generate(edited)
    assert (refused.returncode, len(bench.lines())) == (2, 2)
    assert generate(edited, "--set", re.search(r"same_code=\w+", refused.stderr)[0]).returncode == 0
    assert list(bench.calls().values()) == [1, 1, 1]


def test_a_replaced_shot_is_not_scored_as_the_old_one(bench):
    options = {"suite": "social-mini", "ids": STORY, "events_per_shot": 2}
    jobs = t2v_eval.job_sheet(**options)
    folder = fill(Path("mine"), jobs)
    (first,) = bench.score(folder, out=bench.out, **options).report.runs[0].videos
    write_video(folder / jobs[1].file, toy.paint("a better take", 0), 4)
    bench.score()
    (video,) = bench.result().videos
    assert (video.status, "shots has changed" in video.reason) == ("missing", True)
    (second,) = bench.score(folder, out=bench.out, **options).report.runs[0].videos
    assert second.scored and second.sha256 != first.sha256


def test_a_run_inside_the_folder_of_videos_is_passed_over(bench):
    options = {"suite": "social-mini", "ids": STORY, "events_per_shot": 2}
    fill(Path(), t2v_eval.job_sheet(**options))
    for _ in range(2):
        assert len(bench.score(".", **options).report.runs) == 1


class Server(Loopback):
    """Reads the first `most` pictures of a request, at 170 tokens each."""

    most, counts, shrinks_after = 99, True, None

    def respond(self, request):
        if len(self.requests) == self.shrinks_after:
            self.most = 4
        seen = images_of(request)[: self.most]
        reply = colours_in(seen) if is_proof(request) else verdicts(request)
        reply = completion("I see no picture.") if is_proof(request) and not seen else reply
        tokens = len(question(request)) // 4 + 170 * len(seen)
        reply.body["usage"] = {"prompt_tokens": tokens, "completion_tokens": 50} if self.counts else None
        return reply


@pytest.fixture
def score_at(bench):
    for number in range(3):
        frames = [Image.new("RGB", (512, 288), (12 * at, 80 * number, 0)) for at in range(20)]
        write_video(Path("wide", f"s{number}.mp4"), frames, 8)
    options = {"suite": bench.suite, "judge": "openai:m", "judge_settings": {"concurrency": 1}}
    return lambda server, out: t2v_eval.score("wide", base_url=server.url, out=out, **options)


def test_a_server_that_has_begun_to_drop_frames_since_its_proof_is_stopped(score_at):
    with Server() as server:
        score_at(server, "first")
        server.most = 4
        with pytest.raises(Stopped, match="drops frames"):
            score_at(server, "second")
    assert t2v_eval.report("second").runs[0].counts["scored"] == 0


def test_a_server_that_begins_to_drop_frames_during_a_command_is_stopped(score_at):
    with Server() as server:
        server.shrinks_after = 3  # the proof and one video get through
        with pytest.raises(Stopped, match="drops frames"):
            score_at(server, "run")
    assert t2v_eval.report("run").runs[0].counts["scored"] == 1


def test_a_doubt_about_the_judge_is_in_every_report(score_at):
    with Server() as server:
        server.most, server.counts = 0, False
        score_at(server, "run")
    report = t2v_eval.report("run")
    for format in ("table", "json", "html", "latex", "methods"):
        assert "has not shown that it reads frames" in " ".join(report.render(format).replace("%", "").split()), format


def test_the_order_of_a_sweeps_judges_does_not_matter(bench, write_sweep):
    judges = [
        {"name": "openai:fake", "base_url": bench.judge.url, "set": OFFLINE | more} for more in ({"frames": 2}, {})
    ]
    for out, listed in (("one", judges), ("other", judges[::-1])):
        assert len(t2v_eval.sweep(write_sweep(judges=listed, out=out)).report.runs) == 2


@pytest.mark.parametrize("removed", [{"method": "video"}, {"face_rule": "level"}])
def test_a_removed_method_cannot_take_the_place_of_another_judge(bench, write_sweep, removed):
    judges = [{"name": "openai:fake", "base_url": bench.judge.url, "set": OFFLINE | more} for more in (removed, {})]
    with pytest.raises(InputError, match=f"{min(removed)}.* is no longer a setting"):
        t2v_eval.sweep(write_sweep(judges=judges))
    assert not bench.lines()
