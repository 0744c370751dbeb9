"""What a training loop relies on: batches, an untouched process, an untouched disk, and the examples."""

import ast
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval import Event
from t2v_eval.video.frame import Frame
from tests.cli.test_docs import ROOT, blocks
from tests.hostedjudge.fake_judge import FakeJudge, error, events_of, is_shown, question, verdicts
from tests.scorer.samples import LIGHTS, STORY, LightMeter, clip, fade, numbers, write_lossless

torch = pytest.importorskip("torch")

from t2v_eval.judges.local.chat import ChatTurn  # noqa: E402
from t2v_eval.judges.local.model import PROVEN  # noqa: E402

SMALL = {"height": 32, "width": 32, "num_frames": 5, "num_inference_steps": 1, "max_sequence_length": 8}


@pytest.mark.parametrize("architecture", sorted(PROVEN))
def test_stacked_frames_get_the_logits_that_each_gets_alone(tiny_judge, architecture):
    model, frames = tiny_judge(architecture, batch=6).model, [Frame(Image.fromarray(one)) for one in clip()[:3]]
    turns = [
        ChatTurn("Does this video show a bear?"),
        ChatTurn("Who is it?", "Answer:"),
        ChatTurn("Does this video show a boy?"),
    ]
    alone = torch.stack([model.next_token([frame], turns) for frame in frames])
    assert (alone[0] - alone[1]).abs().max() > 0.01
    for limit in {model.packs_up_to, 0}:
        model.packs_up_to = limit
        torch.testing.assert_close(model.stacked(frames, turns), alone, atol=2e-4, rtol=0)
    torch.testing.assert_close(model.stacked(frames, turns[:1]), alone[:, :1], atol=2e-4, rtol=0)


def test_a_batch_shares_passes_and_changes_no_probability(scorer):
    videos, passes = [clip(0), clip(1), clip(2), clip(3, size=(32, 64))], []
    scorer(videos[0], STORY)
    with scorer._scorer.judge.model.network.register_forward_hook(lambda *_: passes.append(1)):
        alone = [scorer(video, STORY) for video in videos]
        assert len(passes) == 4 * (5 + 1)  # each frame, and the video
        together = scorer.batch(videos, [STORY] * 4)
    assert len(passes) == 24 + 2 + 4  # 15 frames of one size, 5 of another, and each video
    for one, other in zip(alone, together, strict=True):
        assert numbers(one.events) == pytest.approx(numbers(other.events), abs=1e-5)


def test_a_hosted_judge_gets_a_batch_side_by_side_and_each_result_keeps_its_place():
    all_here = threading.Barrier(5, timeout=60)

    def answer(request):
        all_here.wait()
        return error(400, "unsafe", "content_policy_violation") if "Story 2" in question(request) else verdicts(request)

    with FakeJudge(answer=answer) as server, t2v_eval.Scorer("openai:m", base_url=server.url) as scorer:
        rewards = scorer.reward([clip(seed) for seed in range(5)], [events_of(number) for number in range(5)])
    expected = [np.nan if number == 2 else np.mean(list(map(is_shown, events_of(number)))) for number in range(5)]
    assert rewards == pytest.approx(expected, nan_ok=True)
    assert list(rewards.reasons) == [2] and "unsafe" in rewards.reasons[2]


def test_votes_are_cast_and_counted_as_in_a_run(tmp_path):
    file = write_lossless(tmp_path / "clip.mkv", clip())
    with FakeJudge() as server:
        options = {"judge": "openai:m", "base_url": server.url, "votes": 3}
        run = t2v_eval.score(file, events=events_of(1), out=tmp_path / "run", **options).report.runs[0]
        scorer = t2v_eval.Scorer(**options)
        result = scorer(clip(), events_of(1))
    assert [one.json for one in server.requests[3:]] == [one.json for one in server.requests[:3]]
    assert scorer.instrument == run.instrument and len(server.requests) == 6
    assert {name: result.metrics[name] for name in run.metrics} == {
        name: one.value for name, one in run.metrics.items()
    }


def test_the_cost_cap_stops_a_batch_and_keeps_what_was_paid_for():
    prices = {"price_in": 0, "price_out": 1000, "max_output_tokens": 100, "concurrency": 1, "proof": False}
    with FakeJudge() as server, pytest.raises(t2v_eval.Stopped) as stop:
        scorer = t2v_eval.Scorer("openai:m", base_url=server.url, max_cost=0.25, judge_settings=prices)
        scorer.batch([clip(seed) for seed in range(4)], [STORY] * 4)
    assert [one.status for one in stop.value.scores] == ["scored", "scored", "failed", "failed"]
    assert [one.cost for one in stop.value.scores] == pytest.approx([0.1, 0.1, 0, 0])


def test_the_reward_is_smooth_and_pays_nothing_for_an_empty_video():
    scorer = t2v_eval.Scorer(LightMeter)
    rewards = scorer.reward([fade(128 - step, 128 + step) for step in (30, 35, 40, 50)], LIGHTS)
    assert rewards == sorted(set(rewards)) and 0 < rewards[0] < rewards[-1] < 1
    forbidden = Event(text="The lamp goes out", before=LIGHTS[0].after, after=LIGHTS[0].before, absent=True)
    right, still = scorer.reward([fade(), fade(99, 99)], [*LIGHTS, forbidden])
    assert right > 0.9 and still == 0


def test_nothing_is_written(tiny, tmp_path, monkeypatch):
    for name in ("T2V_EVAL_CACHE", "HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with FakeJudge() as server:
        for options in (tiny, {"judge": "openai:m", "base_url": server.url}):
            with t2v_eval.Scorer(**options) as scorer:
                assert not scorer.reward([clip(0), clip(1)], [[*STORY, "She smiles"]] * 2).reasons
    assert server.proofs and list(tmp_path.iterdir()) == []


class Careless(LightMeter):
    def choose(self, frames, choices, transcript):
        self.saw = torch.is_grad_enabled(), torch.is_autocast_enabled("cpu"), torch.empty(0).device.type
        random.random(), np.random.rand(), torch.manual_seed(1)
        torch.set_grad_enabled(False)
        torch.set_num_threads(torch.get_num_threads() + 1)
        return super().choose(frames, choices, transcript)


def state():
    modes = torch.is_grad_enabled(), torch.is_autocast_enabled("cpu"), torch.get_default_device()
    threads = torch.get_num_threads(), threading.active_count()
    return (
        random.getstate(),
        np.random.get_state()[1].tobytes(),
        np.random.get_state()[2],
        bytes(torch.get_rng_state()),
        modes,
        threads,
    )


def test_the_callers_state_is_left_as_it_was_and_does_not_reach_the_judge(tiny, scorer):
    video = torch.tensor(clip() / 255, requires_grad=True)
    plain, kept = scorer(video, STORY), video.detach().clone()
    with torch.autocast("cpu"):
        before = state()
        assert t2v_eval.Scorer(**tiny)(video, STORY) == plain
        with torch.device("meta"):
            t2v_eval.Scorer(judge := Careless())(video, LIGHTS)
        assert state() == before
    assert judge.saw == (False, False, "cpu") and torch.equal(video, kept) and video.grad is None


def test_a_call_on_a_side_thread_does_not_rewind_the_noise_of_the_main_one():
    inside, drawn = threading.Event(), threading.Event()

    class Waiting(LightMeter):
        def choose(self, *arguments):
            inside.set()
            drawn.wait()
            return super().choose(*arguments)

    with ThreadPoolExecutor(1) as pool:
        rewards = pool.submit(t2v_eval.Scorer(Waiting).reward, [fade()], LIGHTS)
        inside.wait(60)
        noise = torch.rand(4)
        drawn.set()
    assert rewards.result()[0] > 0.9 and not torch.equal(torch.rand(4), noise)


@pytest.fixture
def adapters():
    story = t2v_eval.Prompt(id="lamp", text="The lamp comes on.", events=LIGHTS)
    names = {"scorer": t2v_eval.Scorer(LightMeter, suite=[story]), "torch": torch}
    ((_, source),) = blocks(ROOT / "docs/scorer.md", "py")
    exec(source, names)
    return SimpleNamespace(**names, text=story.text)


def test_the_adapters_of_flow_grpo_and_fastvideo_give_an_unjudged_video_no_advantage(adapters):
    videos, texts = torch.tensor(np.stack([fade(), fade()[::-1], fade() * np.nan]) / 255), [adapters.text] * 3
    good, bad, unjudged = adapters.scorer.reward(videos, texts, value_range=(0, 1))
    assert good > 0.9 > 0.1 > bad and np.isnan(unjudged)
    expected = pytest.approx([good, bad, (good + bad) / 2])
    assert adapters.flow_grpo("cpu")(videos.permute(0, 1, 4, 2, 3), texts, [{}] * 3) == (expected, {})
    assert adapters.fastvideo(videos.permute(0, 4, 1, 2, 3), texts).tolist() == expected


def test_the_adapter_of_dance_grpo_is_never_turned_into_minus_one(adapters, tmp_path):
    inferencer = adapters.DanceGrpo()

    def as_the_trainer_calls(path, caption):
        try:
            reward = inferencer.reward([str(path)], [caption], use_norm=True)
            return reward[0]["VQ"], reward[0]["MQ"]
        except Exception:  # noqa: BLE001
            return -1, -1

    (tmp_path / "broken.mp4").write_text("no video")
    good = as_the_trainer_calls(write_lossless(tmp_path / "a.mkv", fade()), adapters.text)
    assert good[0] == good[1] > 0.9
    assert as_the_trainer_calls(tmp_path / "broken.mp4", adapters.text) == good
    with pytest.raises(SystemExit, match="no story of the suite"):
        as_the_trainer_calls(tmp_path / "a.mkv", "Another prompt.")


def test_the_example_of_best_of_n(weights, tiny, capsys):
    from scripts.examples import best_of_n

    best_of_n.main(weights, tiny["judge"], **SMALL)
    assert "The best seed is" in capsys.readouterr().out


def test_best_of_n_keeps_the_best():
    from scripts.examples.best_of_n import best_of

    def pipeline(text, generator, output_type):
        return SimpleNamespace(
            frames=[[fade()[::-1], fade() * np.nan, fade(), fade(99, 140)][generator.initial_seed()] / 255]
        )

    story = t2v_eval.Prompt(id="lamp", text="The lamp comes on.", events=LIGHTS)
    assert best_of(4, pipeline, t2v_eval.Scorer(LightMeter), story)[1] == 2


def test_the_example_of_validation(weights, tiny, capsys):
    from scripts.examples import validation

    validation.main(weights, tiny["judge"], count=2, **SMALL)
    logs = ast.literal_eval(capsys.readouterr().out)
    assert logs["scored"] == 2 and 0 <= logs["reward"] <= 1


@pytest.mark.slow
def test_validation_on_two_processes_gives_what_one_gives(weights, tiny, tmp_path, capsys):
    from scripts.examples import validation

    call = (
        f"from scripts.examples.validation import main; main({str(weights)!r}, {tiny['judge']!r}, count=3, **{SMALL})"
    )
    (tmp_path / "train.py").write_text(call)
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    environment = os.environ | {"ACCELERATE_USE_CPU": "true", "PYTHONPATH": str(ROOT), "GLOO_SOCKET_IFNAME": "lo"}
    printed = subprocess.check_output([*launch, tmp_path / "train.py"], env=environment, text=True)
    validation.main(weights, tiny["judge"], count=3, **SMALL)
    assert ast.literal_eval(printed.splitlines()[-1]) == pytest.approx(ast.literal_eval(capsys.readouterr().out))
