import av
import numpy as np
import pytest

from t2v_eval.video.reader import Video
from t2v_eval.video.writer import SAMPLE_RATE, join_videos, write_video

SECOND = [np.full((32, 32, 3), 10 * step, np.uint8) for step in range(8)]


def tone(seconds):
    return np.tile(0.5 * np.sin(np.arange(int(seconds * SAMPLE_RATE)) / 10, dtype=np.float32), (2, 1))


def test_joined_shots_keep_their_sound_in_step(tmp_path):
    clips = [tmp_path / f"{number}.mp4" for number in range(3)]
    for clip, sound in zip(clips, (tone(1.5), None, tone(0.5)), strict=True):
        write_video(clip, SECOND, 8, sound)
    join_videos(clips, tmp_path / "joined.mp4")
    with av.open(tmp_path / "joined.mp4") as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    loud = [bool(np.abs(samples[int(time * SAMPLE_RATE) :][:500]).max() > 0.2) for time in (0.5, 1.2, 1.8, 2.2, 2.8)]
    assert loud == [True, False, False, True, False]
    assert Video(tmp_path / "joined.mp4").info.duration == pytest.approx(3)


def test_silent_shots_get_no_track(tmp_path):
    write_video(tmp_path / "a.mp4", SECOND, 8)
    join_videos([tmp_path / "a.mp4"] * 2, tmp_path / "joined.mp4")
    with av.open(tmp_path / "joined.mp4") as container:
        assert not container.streams.audio
