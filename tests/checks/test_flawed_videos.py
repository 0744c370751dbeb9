"""Videos that are still, blank or oddly packed earn what their pictures show, and no more."""

import av
import numpy as np
import pytest
from PIL import Image, ImageEnhance

import t2v_eval
from t2v_eval.checks.motion import anything_moves
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video
from tests.faces.footage import CASCADE, coffee
from tests.hostedjudge.fake_judge import FakeJudge, completion, verdicts

SIZE, COUNT = (256, 144), 24
PICTURE, BLACK, WHITE = coffee().resize(SIZE), Image.new("RGB", SIZE), Image.new("RGB", SIZE, "white")


def marked(box, colour="white"):
    image = PICTURE.copy()
    image.paste(colour, box)
    return image


def walk(count, top=50):
    return [marked((40 + 6 * step, top, 60 + 6 * step, top + 20), "blue") for step in range(count)]


STILL = {
    "plain": [PICTURE] * COUNT,
    "dark start": [BLACK] * 8 + [PICTURE] * 16,
    "fade in": [Image.blend(BLACK, PICTURE, min(step / 12, 1)) for step in range(COUNT)],
    "fade to white": [Image.blend(PICTURE, WHITE, step / (COUNT - 1)) for step in range(COUNT)],
    "flash": [PICTURE] * 12 + [WHITE] + [PICTURE] * 11,
    "brightens": [ImageEnhance.Brightness(PICTURE).enhance(1 + step / 40) for step in range(COUNT)],
    "end logo": [PICTURE] * 20 + [marked((100, 50, 156, 94))] * 4,
    "hopping mark": [marked(box) for box in [(6, 6, 36, 16), (220, 66, 250, 76), (6, 128, 36, 138)] for _ in range(8)],
}
MOVING = {
    "after black": [BLACK] * 4 + walk(20),
    "in a fade": [Image.blend(BLACK, frame, step / COUNT) for step, frame in enumerate(walk(COUNT))],
    "at the very end": walk(1) * 20 + walk(5)[1:],
    "at the edge": walk(COUNT, top=4),
    "two stills": [marked((110, 50, 140, 80), colour) for colour in ("red", "green") for _ in range(12)],
}


@pytest.mark.parametrize("name", [*STILL, *MOVING])
def test_a_flaw_is_no_motion_and_hides_none(tmp_path, name):
    write_video(tmp_path / "clip.mp4", (STILL | MOVING)[name], 8)
    video = Video(tmp_path / "clip.mp4")
    assert anything_moves(video, video.sample(Sampling(16))) == (name in MOVING)


def score(clip, server, events=("A man opens a door",), **settings):
    options = {"judge": "openai:m", "base_url": server.url, "judge_settings": CASCADE | settings}
    return t2v_eval.score(clip, events=list(events), out=clip.parent / "run", **options).report


@pytest.mark.parametrize("frames", [[BLACK] * COUNT, [PICTURE] + [BLACK] * 23, [WHITE] * COUNT])
def test_a_blank_video_is_named_and_earns_nothing(tmp_path, frames):
    write_video(tmp_path / "clip.mp4", frames, 8)
    with FakeJudge() as server:
        report = score(tmp_path / "clip.mp4", server, ["A man opens a door", "a still lake", "The man looks happy"])
    assert [event.done for event in report.runs[0].videos[0].events] == [False] * 3
    assert not server.requests
    assert "are blank" in report.render() and "word its events" not in report.render()


def test_the_moving_track_is_read_and_not_the_cover_before_it(tmp_path):
    with av.open(tmp_path / "clip.mkv", "w") as container:
        tracks = [(container.add_stream("libx264", rate=8), frames) for frames in ([PICTURE], walk(COUNT))]
        for stream, _ in tracks:
            stream.width, stream.height = SIZE
        for stream, frames in tracks:
            for image in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image))))
            container.mux(stream.encode())
    assert Video(tmp_path / "clip.mkv").info.frames == COUNT


@pytest.mark.parametrize("settings", [{}, {"max_output_tokens": 900}])
def test_a_reply_that_runs_into_white_space_is_asked_for_again_without_the_schema(tmp_path, settings):
    def answer(request):
        if "response_format" in request.json:
            return completion('{"event_1": {"start":' + " \t\n" * 900, finish="length")
        return verdicts(request)

    write_video(tmp_path / "clip.mp4", walk(COUNT), 8)
    with FakeJudge(answer=answer) as server:
        assert score(tmp_path / "clip.mp4", server, **settings).runs[0].counts["scored"] == 1
    first, second = (
        request.json.get("max_tokens") or request.json["max_completion_tokens"] for request in server.requests
    )
    assert first == second
