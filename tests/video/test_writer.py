import av
import numpy as np
import pytest

from t2v_eval.errors import ItemError
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import convert_for_browser, join_videos, plays_in_browser, write_video
from tests.video.clips import BLUE, RED, animation, clip, colour_at, near, numbered, numbers


def test_frames_colours_and_rate_come_back(tmp_path):
    path = tmp_path / "new folder" / "a.mp4"
    write_video(
        path, (np.asarray(numbered(n, (131, 77))) if n % 2 else numbered(n, (131, 77)) for n in range(9)), 29.97
    )
    video = Video(path)
    frames = list(video.frames())
    assert numbers(frames) == list(range(9))
    assert near(colour_at(frames[0].image, 0.25, 0.25), RED, 3)
    assert near(colour_at(frames[0].image, 0.75, 0.25), BLUE, 3)
    assert (video.info.width, video.info.height, video.info.fps) == (132, 78, 29.97)
    with av.open(str(path)) as container:
        assert (container.streams.video[0].name, container.streams.video[0].pix_fmt) == ("h264", "yuv420p")


def test_the_same_frames_give_the_same_bytes(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (30, 90, 120, 3), np.uint8)
    for name in "ab":
        write_video(tmp_path / f"{name}.mp4", noise, 8)
    assert (tmp_path / "a.mp4").read_bytes() == (tmp_path / "b.mp4").read_bytes()


@pytest.mark.parametrize(
    ("frames", "error"),
    [([], ItemError), ([numbered(0), numbered(1, (64, 64))], ValueError), ([np.zeros((8, 8, 3))], ValueError)],
)
def test_a_failed_write_leaves_nothing(tmp_path, frames, error):
    with pytest.raises(error):
        write_video(tmp_path / "a.mp4", frames, 8)
    assert not list(tmp_path.iterdir())


def test_joined_clips_keep_every_frame_and_their_speed(tmp_path):
    write_video(tmp_path / "a.mp4", map(numbered, range(4)), 8)
    write_video(tmp_path / "b.mp4", [numbered(number, (64, 48)) for number in (4, 5)], 4)
    join_videos([tmp_path / "a.mp4", tmp_path / "b.mp4"], tmp_path / "both.mp4")
    video = Video(tmp_path / "both.mp4")
    assert numbers(video.frames()) == [0, 1, 2, 3, 4, 4, 5, 5]
    assert (video.info.width, video.info.duration) == (128, 1)


def test_what_a_browser_cannot_play_is_converted(tmp_path):
    assert plays_in_browser(clip(tmp_path / "fine.mp4"))
    numbered(0).save(tmp_path / "still.png")
    sources = {
        tmp_path / "still.png": [0],
        animation(tmp_path / "a.gif", [100] * 3): [0, 1, 2],
        clip(tmp_path / "444.mp4", 2, "libx264", "yuv444p"): [0, 1],
    }
    for source, wanted in sources.items():
        assert not plays_in_browser(source)
        convert_for_browser(source, tmp_path / "out.mp4")
        assert plays_in_browser(tmp_path / "out.mp4")
        assert numbers(Video(tmp_path / "out.mp4").frames()) == wanted
