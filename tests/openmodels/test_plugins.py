import sys
from unittest.mock import ANY

import pytest

from t2v_eval.generators import open_models
from tests.openmodels.samples import BOX, LEAVING, TWO_SHOTS, long_prompt
from tests.openmodels.tiny import tokenizer

SOURCE = """
import numpy as np
from PIL import Image

def noise(prompt, seed, frames=3, fps=6, device="cpu", api_key="never recorded"):
    return np.random.rand(frames, 16, 32, 3)

def gif(prompt, seed, workdir, checkpoint):
    first, *rest = (Image.new("RGB", (16, 16), colour) for colour in (checkpoint / "colours").read_text().split())
    first.save(workdir / "out.gif", save_all=True, append_images=rest, duration=250)
    return workdir / "out.gif"

def greedy(prompt, seed):
    return np.zeros((2**40 if "man leaves" in prompt else 1, 1024, 1024, 3), np.uint8)

def channels_first(prompt, seed):
    return np.zeros((2, 3, 16, 16))

def signed(prompt, seed):
    return np.full((2, 16, 16, 3), -1.0)

def forgetful(prompt, seed):
    pass

def seedless(prompt):
    pass
"""


@pytest.fixture(autouse=True)
def my_model(tmp_path, monkeypatch):
    (tmp_path / "my_model.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_model", None)


@pytest.mark.parametrize("name", ["my_model:noise", "./my_model.py:noise"])
def test_a_function_that_returns_frames(generate, name):
    result = generate(name, "--seeds", "0,1", frames=5)
    first, second = result.videos
    assert (first.info.frames, first.info.fps, first.info.width) == (5, 6, 32)
    assert result.run.manifest.generator.name == "my_model:noise"
    assert result.run.manifest.generator.settings == {"frames": 5, "fps": 6, "shots": True, "code": ANY}
    assert first.sha256 != second.sha256 == generate(name, "--seeds", "1", frames=5, out="again").videos[0].sha256


def test_a_function_that_returns_a_file(generate, tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights" / "colours").write_text("red blue green")
    result = generate("my_model:gif", "--checkpoint", "weights", prompts=[TWO_SHOTS])
    assert (result.videos[0].info.frames, result.videos[0].info.fps) == (6, 4)
    assert result.run.manifest.generator.settings["weights"].startswith("files-")


def test_an_entry_point(generate, tmp_path, monkeypatch):
    package = tmp_path / "my_model-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: my-model\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[t2v_eval.generators]\nmine = my_model:noise\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert open_models.listings()[-1].name == "mine"
    assert generate("mine").videos[0].info.frames == 3


def test_a_stated_token_limit_is_kept(generate, tmp_path):
    tokenizer().save_pretrained(tmp_path / "words")
    result = generate("my_model:noise", prompts=[BOX, long_prompt(9)], tokenizer="words", max_tokens=9)
    assert [record.status for record in result.videos] == ["ready", "refused"]


def test_out_of_memory_fails_one_video(generate):
    failed, made = generate("my_model:greedy", prompts=[LEAVING, BOX]).videos
    assert (failed.status, made.status) == ("failed", "ready")
    assert "out of memory" in failed.reason


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("my_modle:noise", {}, "no provider or Python module is named 'my_modle'"),
        ("absent.py:noise", {}, "does not exist"),
        ("my_model:noize", {}, "Did you mean 'noise'?"),
        ("my_model:noise", {"frame": 2}, "Did you mean 'frames'?"),
        ("my_model:noise", {"frames": "many"}, "--set frames=many"),
        ("my_model:noise", {"max_tokens": 9}, "both tokenizer and max_tokens"),
        ("my_model:gif", {}, "needs --checkpoint"),
        ("my_model:seedless", {}, "named prompt and seed"),
        ("builtins:dict", {}, "named prompt and seed"),
        ("my_model:channels_first", {}, "shape (3, 16, 16)"),
        ("my_model:signed", {}, "not 0 to 1"),
        ("my_model:forgetful", {}, "returned NoneType"),
    ],
)
def test_mistakes_are_explained(generate, name, settings, message):
    result = generate(name, **settings)
    assert result.exit_code == 2
    assert message in " ".join(result.output.split())
