"""A real video, a real model and a real server: `transformers serve` on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

import t2v_eval
from t2v_eval.judges.base import JudgeOptions
from t2v_eval.judges.catalog import create_judge
from t2v_eval.staging.extraction import extract, request_for
from t2v_eval.staging.writer import Writer, Writing
from t2v_eval.suites.given import story_of_text
from t2v_eval.utils import cache

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
CLIP = "storyeval/videos/hailuo/A_bear_opens_a_honey_jar_licks_the_honey_and_then_closes_the_jar.mp4"


@pytest.fixture
def model(tmp_path):
    """The published model, but with one tile to an image in place of thirteen."""
    snapshot = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"]))
    folder = tmp_path / "model"
    folder.mkdir()
    for file in snapshot.iterdir():
        if file.name == "preprocessor_config.json":
            (folder / file.name).write_text(json.dumps(json.loads(file.read_bytes()) | {"do_image_splitting": False}))
        else:
            (folder / file.name).symlink_to(file)
    return folder


@pytest.fixture
def server(model, tmp_path):
    with served(model, tmp_path) as url:
        yield url


@contextmanager
def served(model, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        host, port = free.getsockname()
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--host", host, "--port", str(port)]
    log = tmp_path / "serve.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*command, "--device", "cpu", "--dtype", "float32"],
            stdout=output,
            stderr=output,
            env=os.environ | {"HF_HUB_OFFLINE": "1"},
        ) as process,
    ):
        try:
            deadline = time.monotonic() + 300
            while not listens(host, port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://{host}:{port}/v1"
        finally:
            process.terminate()


def listens(*address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@pytest.mark.weights
def test_a_served_model_tells_what_is_in_a_real_video_from_what_is_not(shared_data, model, server, tmp_path):
    outcome = t2v_eval.score(
        shared_data / CLIP,
        events=["A bear is next to a jar of honey", "A woman rides a bicycle"],
        out=tmp_path / "run",
        judge=f"openai:{model}",
        base_url=server,
        protocol="choices",
        judge_settings={"frames": 2, "questions_per_request": 1, "max_output_tokens": 16},
    )
    (run,) = outcome.report.runs
    (video,) = run.videos
    assert (video.status, video.reason) == ("scored", "")
    assert [event.done for event in video.events] == [True, False]
    assert run.judging.input_tokens > 2 * 2 * 64  # the server counted both frames in both requests


@pytest.mark.weights
def test_the_poor_lists_of_a_small_instruction_model_are_caught(tmp_path):
    model = snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "*.txt", "*.safetensors"]
    )
    texts = ["A boy opens a tin. The light is soft. He looks sad.", "A nurse sits down, and then a dog licks her hand."]
    with served(model, tmp_path) as url:
        judge = create_judge(f"openai:{model}", JudgeOptions(url, {"max_output_tokens": 120}))
        stories = [story_of_text(text, "s", "story") for text in texts]
        assert [extract(story, Writer(judge)) for story in stories] == stories
    replies = [cache.cached(Writing, judge.identity(), request_for(story).text) for story in stories]
    assert any(reply and reply.text for reply in replies)  # it did answer
