"""Shots that follow on from each other, and stories that start from a picture."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval.errors import InputError
from t2v_eval.generators.base import ClipRequest
from t2v_eval.generators.open_models import generator as diffusers_generator
from t2v_eval.video.reader import Video
from tests.openmodels.samples import BOX, SMALL, TWO_SHOTS

CHAINED = ["wan-2.2-5b", "ltx-video", "ltx-2"]


def second_shot(result):
    frames = [np.asarray(frame.image) for frame in Video(result.run.locate(result.videos[0])).frames()]
    return np.stack(frames[SMALL["frames"] :]).astype(int)


@pytest.mark.parametrize("name", CHAINED)
def test_the_second_shot_starts_from_the_first_ones_last_frame(name, generate, checkpoint, monkeypatch):
    loaded, requests = [], []
    load, make = diffusers_generator.load_strictly, diffusers_generator.DiffusersGenerator.make

    def recording_make(self, request, path):
        clip = make(self, request, path)
        requests.append((request.image, list(Video(path).frames())[-1].image))
        return clip

    monkeypatch.setattr(diffusers_generator, "load_strictly", lambda *given: loaded.append(given[1]) or load(*given))
    monkeypatch.setattr(diffusers_generator.DiffusersGenerator, "make", recording_make)
    weights = ("--checkpoint", checkpoint(name))
    chained = generate(name, *weights, "--seeds", "0,1", prompts=[TWO_SHOTS], **SMALL)
    assert (chained.exit_code, len(loaded)) == (0, len(set(loaded)))
    (start, last), (following, _), (next_video, _), _ = requests
    assert (start, next_video, following.tobytes()) == (None, None, last.tobytes())
    apart = generate(name, *weights, prompts=[TWO_SHOTS], out="apart", chain="false", **SMALL)
    assert np.abs(second_shot(chained) - second_shot(apart)).max() > 0


@pytest.mark.parametrize("name", CHAINED)
def test_a_clip_depends_on_its_picture_and_text_clips_do_not_change(name, create, make, tmp_path):
    generator = create(name)
    from_text, clips = make(generator), []
    for colour in ("black", "white", "black"):
        request = ClipRequest(BOX, BOX.text, 0, tmp_path, image=Image.new("RGB", (50, 50), colour))
        generator.make(request, tmp_path / "from-image.mp4")
        clips.append((tmp_path / "from-image.mp4").read_bytes())
    assert clips[0] == clips[2] != clips[1]
    assert make(generator) == from_text


CALLS = []


def painter(prompt, seed, image, shot, seconds, segments):
    """Each clip ends 40 brighter than the picture that it starts from."""
    level = image.getpixel((0, 0))[0] if image else 0
    CALLS.append({"level": level, "shot": shot, "seconds": seconds, "segments": segments})
    if prompt == "She sits down." and len(CALLS) == 2:
        raise KeyboardInterrupt
    return [np.full((32, 32, 3), level + step, np.uint8) for step in (0, 20, 40)]


@pytest.fixture
def suite(tmp_path):
    CALLS.clear()
    (tmp_path / "suite").mkdir()
    Image.new("L", (32, 32), 100).save(tmp_path / "suite/first.png")
    row = {"id": "s", "prompt": "Shot 1 (0-2s): A cook waves. Shot 2 (2-5s): She sits down.", "image": "first.png"}
    (tmp_path / "suite/s.jsonl").write_text(json.dumps(row))
    return tmp_path / "suite/s.jsonl"


def test_a_plugin_gets_its_pictures_and_times_and_a_kill_makes_no_shot_again(suite, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        t2v_eval.generate(painter, suite=suite, out=tmp_path / "run", settings={"same_code": "1"})
    shutil.rmtree(suite.parent)
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    t2v_eval.generate(painter, out=moved, settings={"same_code": "1"})
    assert [(call["shot"], call["seconds"]) for call in CALLS] == [(1, 2), (2, 3), (2, 3)]
    assert [call["level"] for call in CALLS] == pytest.approx([100, 140, 140], abs=2)
    assert CALLS[0]["segments"] == [
        {"text": "A cook waves", "start": 0, "end": 2},
        {"text": "She sits down", "start": 2, "end": 5},
    ]
    notes = " ".join(t2v_eval.report(moved).runs[0].notes)
    assert "start from a given picture" in notes and "from the last frame" in notes


def test_another_picture_makes_another_video(suite, tmp_path):
    def still(prompt, seed, image):
        return [image] * 2

    for level in (100, 200):
        Image.new("L", (32, 32), level).save(suite.with_name("first.png"))
        t2v_eval.generate(still, suite=suite, out=tmp_path / "run")
        (video,) = t2v_eval.report(tmp_path / "run").runs[0].videos
        assert next(Video(video.file).frames()).image.getpixel((0, 0))[0] == pytest.approx(level, abs=2)


@pytest.mark.parametrize("model", ["animatic", "kling-3.0", lambda prompt, seed: []])
def test_a_model_that_takes_no_picture_refuses_the_suite(model, suite, tmp_path):
    with pytest.raises(InputError, match="cannot start from a picture"):
        t2v_eval.generate(model, suite=suite, out=tmp_path / "run", dry_run=True)


@pytest.mark.parametrize(("content", "message"), [(None, "is missing"), ("no picture", "Cannot read the image")])
def test_a_bad_picture_stops_the_command_before_any_clip(content, message, suite, tmp_path):
    suite.with_name("first.png").write_text(content) if content else suite.with_name("first.png").unlink()
    with pytest.raises(InputError, match=message):
        t2v_eval.generate(painter, suite=suite, out=tmp_path / "run")
    assert not CALLS


def test_job_sheets_and_exports_carry_the_picture(suite, cli):
    assert [job.image for job in t2v_eval.job_sheet(suite)] == [str(suite.with_name("first.png")), None]
    cli("prompts", "--suite", suite, "-o", "out.jsonl")
    assert json.loads((suite.parents[1] / "out.jsonl").read_text())["image"] == "suite/first.png"
