import json
import shutil

import numpy as np
import pytest

import t2v_eval
from t2v_eval.api.selftest.model import LEAST_LIKENESS, likeness
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from tests.hostedgen.fakes import KEY, Runway, Storage
from tests.hostedjudge.fake_judge import completion, images_of, is_proof
from tests.hostedjudge.test_servers import Server
from tests.localjudge.conftest import tiny_folder  # noqa: F401
from tests.openmodels.samples import SMALL

SETTINGS = [f"--set={key}={value}" for key, value in SMALL.items()]
PLUGIN = """
import os
import numpy as np

def make(prompt, seed, kind):
    if kind == "crash":
        raise RuntimeError(f"CUDA error with {os.environ['MY_API_KEY']}")
    blots = np.random.default_rng(0).random((8, 30, 40, 3)).repeat(8, 1).repeat(8, 2)
    return blots if kind == "noise" else 0 * blots
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def wan(tmp_path_factory):
    from tests.openmodels.tiny import write_checkpoint

    return write_checkpoint("wan-2.1-1.3b", tmp_path_factory.mktemp("weights") / "wan")


def seeing(request):
    """A sound verdict on the controls."""
    if is_proof(request):
        return None
    first, last = (images_of(request)[at].getpixel((256, 144)) for at in (0, -1))
    shown = first[0] > first[2] and last[2] > last[0]
    event = {"before": "red", "after": "blue", "start": 0, "end": 3, "reason": "Seen.", "shown": shown}
    return completion(json.dumps({"event_1": event}), usage=(5000, 50))


@pytest.mark.slow
@pytest.mark.weights
def test_it_passes_with_tiny_weights_and_the_small_judge(cli, wan):
    said = cli("selftest", "--model", "wan-2.1-1.3b", "--checkpoint", wan, *SETTINGS, "--judge", "auto").stdout
    assert all(words in said for words in ("9 frames of 64x32", "separate passes agree", "peak", "Passed."))


def test_a_pipeline_that_gives_nan_fails(cli, wan, tmp_path):
    from safetensors.torch import load_file, save_file

    file = shutil.copytree(wan, tmp_path / "nan") / "transformer/diffusion_pytorch_model.safetensors"
    save_file({name: weights * float("nan") for name, weights in load_file(file).items()}, file)
    assert "NaN" in cli("selftest", "--model", tmp_path / "nan", *SETTINGS, status=1).stdout


def test_a_sweep_s_faults_are_each_named_with_no_secret(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "a-made-up-secret")
    (tmp_path / "broken_models.py").write_text(PLUGIN)
    (tmp_path / "sweep.yaml").write_text(
        "models:\n- {name: 'broken_models.py:make', grid: {kind: [black, noise, crash]}}\n- kling-3.0\n"
        "- {name: animatic, set: {width: 160, height: 90, fps: 2}}\njudges: ['openai:gpt-6-luna']\n"
    )
    said = cli("selftest", "sweep.yaml", status=1).stdout
    assert all(
        words in said for words in ("is black", "is noise", "CUDA error with [hidden]", "not black", "Failed: 3.")
    )
    assert (said.count("skipped"), "made-up-secret" in said) == (2, False)


@pytest.mark.parametrize(
    ("server", "status", "words"),
    [
        (Server(fault=seeing), 0, "Passed."),
        (Server(lambda images: images[-1:], fault=seeing), 1, "drops frames"),
        (Server(), 1, "Asked for 'A red circle turns blue'"),
    ],
)
def test_a_server_of_one_s_own(cli, server, status, words):
    with server:
        assert words in cli("selftest", "--judge", "openai:m", "--base-url", server.url, status=status).stdout


def test_no_money_is_spent_unasked(cli):
    with Server(fault=seeing) as server:
        paid = ("selftest", "--judge", "openai:gpt-6.1-terra", "--base-url", server.url)
        assert ("--max-cost" in cli(*paid, status=2).stdout, server.requests) == (True, [])
        assert "spent so far" in cli(*paid, "--max-cost", 1).stdout


def test_a_paid_clip_of_unknown_fate_is_not_bought_again(cli, monkeypatch):
    with Storage(b"") as storage, Runway(storage) as api:
        for name, value in zip(api.variables, (api.url, KEY), strict=True):
            monkeypatch.setenv(name, value)
        api.script = ["drop"]
        assert "costs about $0.60" in cli("selftest", "--model", api.model, status=2).stdout
        said = [cli("selftest", "--model", api.model, "--yes", status=1).stdout for _ in range(2)]
    assert (len(api.jobs), ".work instead" in said[1]) == (1, True)


def test_a_judge_of_random_weights_fails(tiny_folder):  # noqa: F811
    result = t2v_eval.selftest(judge=f"hf:{tiny_folder('qwen3_vl')}")
    assert [(row.name, row.status) for row in result.rows[:2]] == [("frames", "failed"), ("sharing", "ok")]


def test_a_mistyped_name_is_bad_usage(cli):
    assert "Did you mean" in cli("selftest", "--model", "animatik", status=2).stderr


def test_real_videos_are_not_taken_for_noise(shared_data):
    for file in sorted(shared_data.glob("storyeval/videos/*/*.mp4"))[::3]:
        frames = Video(file).sample(Sampling(3, max_side=512))
        assert np.median([likeness(np.asarray(one.image.convert("L"), float)) for one in frames]) > LEAST_LIKENESS
