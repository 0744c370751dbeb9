"""Writes H.264 MP4 files that browsers play. The same frames give the same bytes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, repeat
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from t2v_eval.errors import ItemError
from t2v_eval.utils.files import replacing
from t2v_eval.video import isolation
from t2v_eval.video.containers import mp4_boxes
from t2v_eval.video.movies import OPEN_OPTIONS
from t2v_eval.video.picture import opaque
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


Pixels = NDArray[np.uint8]

# x264's output depends on its thread count, and its macroblock tree on the processor.
_ENCODER = {"crf": "16", "preset": "veryfast", "x264-params": "threads=4:mbtree=0:cpu-independent=1"}
_MUXER = {"movflags": "+faststart", "fflags": "+bitexact"}
_BT709, _LIMITED_RANGE = 1, 1


def write_video(path: Path, frames: Iterable[Image.Image | Pixels], fps: float, sound: Samples | None = None) -> None:
    """Write images, or uint8 arrays of height x width x 3. An odd side grows by one pixel, as H.264 needs."""
    arrays = map(_even_pixels, frames)
    if (first := next(arrays, None)) is None:
        raise ItemError(f"There are no frames to write to {path.name}.")
    with replacing(path) as draft, av.open(f"file:{draft}", "w", format="mp4", container_options=_MUXER) as container:
        stream = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=dict(_ENCODER))
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = "yuv420p"
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE
        audio = None if sound is None else container.add_stream("aac", rate=RATE, layout="stereo")
        for index, pixels in enumerate(chain([first], arrays)):
            if pixels.shape != first.shape:
                raise ValueError(f"Frame {index} has shape {pixels.shape}, and the first has {first.shape}.")
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound is not None:
            container.mux(encode_sound(audio, sound))


def join_videos(paths: Sequence[Path], path: Path) -> None:
    """Concatenate the clips with their sound, at the first one's size and the highest frame rate."""
    videos = [Video(clip) for clip in paths]
    fps = max(video.info.fps for video in videos)
    size = (videos[0].info.width, videos[0].info.height)
    write_video(path, chain.from_iterable(_retimed(video, size, fps) for video in videos), fps, joined_sound(videos))


def _retimed(video: Video, size: tuple[int, int], fps: float) -> Iterator[Image.Image]:
    """The frames resampled to `size` and `fps`: each at least once, and for as long as it was on screen."""
    images = ((frame.time or 0, ImageOps.pad(frame.image, size)) for frame in video.frames())
    _, image = next(images)
    written = 0
    for end, following in chain(images, [(video.info.duration, image)]):
        count = max(1, round(end * fps) - written)
        yield from repeat(image, count)
        written, image = written + count, following


def _even_pixels(frame: Image.Image | Pixels) -> Pixels:
    pixels = np.asarray(opaque(frame) if isinstance(frame, Image.Image) else frame)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise ValueError(f"A frame must be uint8 of height x width x 3, not {pixels.dtype} of {pixels.shape}.")
    return np.pad(pixels, ((0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)), mode="edge")


MAX_INDEX_BYTES = 1 << 20
H264_PROFILES = {b"\x42", b"\x4d", b"\x64"}  # Baseline, Main and High: 8 bits, 4:2:0


def plays_in_browser(path: Path) -> bool:
    """Whether this is H.264 in MP4 of a kind that every browser plays, at the times that we give its frames."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        index = _movie_box(file)
    _, found, configuration = index.partition(b"avcC")
    return bool(found) and configuration[1:2] in H264_PROFILES and not _may_start_late(index)


def convert_for_browser(source: Path, target: Path) -> None:
    """Write any readable video, image or folder of frames as MP4, keeping its timing. Raises `Unreadable`."""

    join_videos([source], target)


def _may_start_late(index: bytes) -> bool:
    """A browser counts time from the file's zero, and we count it from the first frame."""
    if b"mvex" in index or (b"ctts" in index and b"elst" not in index):  # fragments; reordered frames left late
        return True
    # An edit list of version 0 or 1 that opens with a gap: a duration, and then a media time of -1.
    return bool(re.search(rb"elst(\x00.{11}|\x01.{15})\xff{4}", index, re.DOTALL))


def _movie_box(file: BinaryIO) -> bytes:
    for kind, start, end in mp4_boxes(file):
        if kind == b"moov":
            file.seek(start)
            return file.read(min(end - start, MAX_INDEX_BYTES))
    return b""
