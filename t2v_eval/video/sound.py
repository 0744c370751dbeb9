"""Carries the sound of clips into the video that joins them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from t2v_eval.video import isolation
from t2v_eval.video.movies import OPEN_OPTIONS
from t2v_eval.video.reader import Video

RATE = 48_000
Samples = NDArray[np.float32]  # two channels by time


def joined_sound(videos: Sequence[Video]) -> Samples | None:
    """Each clip's sound, cut or filled with silence to the length of its picture. None if no clip has any."""
    tracks = [isolation.collect(_decoded, video.path) if video.path.is_file() else [] for video in videos]
    if not any(tracks):
        return None
    parts = []
    for video, track in zip(videos, tracks, strict=True):
        length = round(video.info.duration * RATE)
        parts.append(np.concatenate([*track, np.zeros((2, length), np.float32)], axis=1)[:, :length])
    return np.concatenate(parts, axis=1)


def encode_sound(stream: Any, samples: Samples) -> list[Any]:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), format="fltp", layout="stereo")
    frame.sample_rate, frame.pts = RATE, 0
    return [*stream.encode(frame), *stream.encode(None)]


def _decoded(path: Path) -> Iterator[Samples]:
    resampler = av.AudioResampler("fltp", "stereo", RATE)
    try:
        with av.open(f"file:{path}", container_options=dict(OPEN_OPTIONS), metadata_errors="ignore") as container:
            for frame in container.decode(audio=0) if container.streams.audio else ():
                yield from (np.asarray(part.to_ndarray(), np.float32) for part in resampler.resample(frame))
    except av.FFmpegError:  # the picture is what is judged, so damaged sound ends in silence
        return
