"""Writes and joins videos, with their sound, as H.264 MP4 that browsers play. The same frames give the same bytes."""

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

Pixels = NDArray[np.uint8]  # height x width x 3
Samples = NDArray[np.float32]  # two channels by time

SAMPLE_RATE = 48_000
MAX_INDEX_BYTES = 1 << 20  # of the moov box that are read
H264_PROFILES = {b"\x42", b"\x4d", b"\x64"}  # Baseline, Main and High: 8 bits, 4:2:0

# x264's output depends on its thread count, and its macroblock tree on the processor.
_ENCODER_OPTIONS = {"crf": "16", "preset": "veryfast", "x264-params": "threads=4:mbtree=0:cpu-independent=1"}
_MUXER_OPTIONS = {"movflags": "+faststart", "fflags": "+bitexact"}
_BT709, _LIMITED_RANGE = 1, 1


def write_video(path: Path, frames: Iterable[Image.Image | Pixels], fps: float, sound: Samples | None = None) -> None:
    """Write images, or uint8 arrays of height x width x 3, as MP4. An odd side grows by a pixel, as H.264 needs."""
    arrays = map(_even_pixels, frames)
    if (first := next(arrays, None)) is None:
        raise ItemError(f"There are no frames to write to {path.name}.")
    with (
        replacing(path) as draft,
        av.open(f"file:{draft}", "w", format="mp4", container_options=_MUXER_OPTIONS) as container,
    ):
        stream = container.add_stream(
            "libx264", rate=Fraction(fps).limit_denominator(1001), options=dict(_ENCODER_OPTIONS)
        )
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = "yuv420p"
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE
        audio = None if sound is None else container.add_stream("aac", rate=SAMPLE_RATE, layout="stereo")
        for index, pixels in enumerate(chain([first], arrays)):
            if pixels.shape != first.shape:
                raise ValueError(f"Frame {index} has shape {pixels.shape}, and the first has {first.shape}.")
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound is not None:
            container.mux(_encode_sound(audio, sound))


def join_videos(paths: Sequence[Path], path: Path) -> None:
    """Concatenate the clips with their sound, at the first one's size and the highest frame rate."""
    videos = [Video(clip) for clip in paths]
    fps = max(video.info.fps for video in videos)
    size = (videos[0].info.width, videos[0].info.height)
    write_video(
        path, chain.from_iterable(_resampled_frames(video, size, fps) for video in videos), fps, _joined_sound(videos)
    )


def convert_for_browser(source: Path, target: Path) -> None:
    """Write any readable video, image or folder of frames as MP4, keeping its timing. Raises `Unreadable`."""
    join_videos([source], target)


def plays_in_browser(path: Path) -> bool:
    """Whether this is H.264 in MP4 of a kind that every browser plays, at the times that we give its frames."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        moov_box = _read_moov_box(file)
    _, h264_marker, configuration = moov_box.partition(b"avcC")
    return bool(h264_marker) and configuration[1:2] in H264_PROFILES and not _may_start_late(moov_box)


def _resampled_frames(video: Video, size: tuple[int, int], fps: float) -> Iterator[Image.Image]:
    """Yield the video's frames at `size` and `fps`: each at least once, and for as long as it was on screen."""
    images = ((frame.time or 0, ImageOps.pad(frame.image, size)) for frame in video.frames())
    _, image = next(images)
    written = 0
    for end, following in chain(images, [(video.info.duration, image)]):
        count = max(1, round(end * fps) - written)
        yield from repeat(image, count)
        written, image = written + count, following


def _even_pixels(frame: Image.Image | Pixels) -> Pixels:
    """Return a frame as a uint8 RGB array, padded to an even width and height."""
    pixels = np.asarray(opaque(frame) if isinstance(frame, Image.Image) else frame)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise ValueError(f"A frame must be uint8 of height x width x 3, not {pixels.dtype} of {pixels.shape}.")
    return np.pad(pixels, ((0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)), mode="edge")


def _joined_sound(videos: Sequence[Video]) -> Samples | None:
    """Concatenate the clips' sound, each cut or padded with silence to its picture's length. None if none has any."""
    tracks = [isolation.collect(_decode_sound, video.path) if video.path.is_file() else [] for video in videos]
    if not any(tracks):
        return None
    parts = []
    for video, track in zip(videos, tracks, strict=True):
        length = round(video.info.duration * SAMPLE_RATE)
        parts.append(np.concatenate([*track, np.zeros((2, length), np.float32)], axis=1)[:, :length])
    return np.concatenate(parts, axis=1)


def _encode_sound(stream: Any, samples: Samples) -> list[Any]:
    """Encode the samples with an audio stream, and return all its packets."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), format="fltp", layout="stereo")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    return [*stream.encode(frame), *stream.encode(None)]


def _decode_sound(path: Path) -> Iterator[Samples]:
    """Yield a file's first audio track in chunks, resampled to stereo. Yields nothing if it has none."""
    resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
    try:
        with av.open(f"file:{path}", container_options=dict(OPEN_OPTIONS), metadata_errors="ignore") as container:
            if not container.streams.audio:
                return
            for frame in container.decode(audio=0):
                yield from (np.asarray(part.to_ndarray(), np.float32) for part in resampler.resample(frame))
    except av.FFmpegError:  # the picture is what is judged, so damaged sound ends in silence
        return


def _may_start_late(moov_box: bytes) -> bool:
    """Whether the MP4's first frame may come after time zero.

    A browser counts time from the file's zero, and we count it from the first frame.
    """
    if b"mvex" in moov_box or (
        b"ctts" in moov_box and b"elst" not in moov_box
    ):  # fragments; reordered frames left late
        return True
    # An edit list of version 0 or 1 that opens with a gap: a duration, and then a media time of -1.
    return bool(re.search(rb"elst(\x00.{11}|\x01.{15})\xff{4}", moov_box, re.DOTALL))


def _read_moov_box(file: BinaryIO) -> bytes:
    """Return the start of the MP4's moov box, which describes its tracks. Empty if there is none."""
    for kind, start, end in mp4_boxes(file):
        if kind == b"moov":
            file.seek(start)
            return file.read(min(end - start, MAX_INDEX_BYTES))
    return b""
