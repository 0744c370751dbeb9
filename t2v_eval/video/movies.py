"""Decoding with FFmpeg, through PyAV."""

import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from t2v_eval.errors import Unreadable
from t2v_eval.video import hdr
from t2v_eval.video.picture import MAX_SIDE, Picture, RawPixels, Size, check_length, check_size, opaque

# Playlists are left out: they would have FFmpeg open other files and addresses.
_CONTAINERS = "mov,matroska,avi,flv,mpegts,mpeg,mpegvideo,ogg,asf,mxf,nut,h264,hevc,m4v,ivf,obu,yuv4mpegpipe"
OPEN_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": f"{_CONTAINERS},mp3,wav,flac,aac"}
_DECODE_OPTIONS = {"err_detect": "explode", "max_pixels": str(MAX_SIDE**2)}
# FFmpeg's own VP8 and VP9 decoders drop transparency.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_DEFAULT_FPS = 25
_THREADS = 16  # also on fewer cores: the frames in hand keep them busy while another is scaled
_SMALL_FRAME_PIXELS = 100_000  # such a frame is decoded sooner than handed to a thread

# By the signs of the display matrix's first two rows.
_TRANSPOSES = {
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}
_SIDEWAYS = {orientation for signs, orientation in _TRANSPOSES.items() if signs[0] == 0}


@contextmanager
def _open(path: Path, **options: str) -> Iterator[tuple[Any, Any]]:
    """Open a movie, and yield its container and main video stream. Raises `Unreadable` if it has no usable video."""
    try:
        container = av.open(f"file:{path}", container_options=OPEN_OPTIONS | options, metadata_errors="ignore")
    except av.FFmpegError:
        raise Unreadable("it is not a video file, or it is cut short") from None
    with container:
        cover = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & cover]
        if not streams:
            raise Unreadable("it holds sound and no video" if container.streams.audio else "it holds no video")
        stream = _longest_stream(path, streams) if len(streams) > 1 else streams[0]
        if stream.codec_context is None:
            raise Unreadable("FFmpeg has no decoder for its codec")
        check_size((stream.width, stream.height))
        yield container, stream


def _longest_stream(path: Path, streams: list[Any]) -> Any:
    """Return the stream with the most frames, since a cover picture need not be marked as one."""
    frames: Counter[int] = Counter()
    # Decoding meets any damage again, and reports it.
    with (
        suppress(av.FFmpegError),
        av.open(f"file:{path}", container_options=OPEN_OPTIONS, metadata_errors="ignore") as file,
    ):
        frames.update(packet.stream.index for packet in file.demux() if packet.size)
    return max(streams, key=lambda stream: frames[stream.index])


def likely_times(path: Path) -> list[float]:
    """Return the frames' times from the packets alone, without decoding. They are right for nearly every file."""
    with _open(path, codec_whitelist="none") as (container, stream):  # or opening would decode a frame
        stamps = []
        for packet in container.demux(stream):
            if packet.pts is not None and not packet.is_discard:
                stamps.append(float(packet.pts * stream.time_base))
                check_length(len(stamps), stamps[-1] - stamps[0])
    stamps.sort()
    return [stamp - stamps[0] for stamp in stamps]


def pictures(path: Path) -> Iterator[Picture]:
    """Decode a movie, and yield each frame's time, duration and displayed size, with a function that renders it."""
    with _open(path) as (container, stream):
        time_base, pixel_aspect = stream.time_base, stream.sample_aspect_ratio or 1
        default_duration = 1 / float(stream.guessed_rate or _DEFAULT_FPS)
        scaler = VideoReformatter()
        orientation = None
        for index, frame in enumerate(_decode_frames(container, stream)):
            if index == 0:
                orientation = _orientation_of(frame)
            size = (max(1, round(frame.width * pixel_aspect)), frame.height)
            # AVI stores no presentation times, so those of reordered frames are guesses.
            stamp = frame.dts if container.format.name == "avi" else frame.pts
            yield Picture(
                None if stamp is None else float(stamp * time_base),
                float(frame.duration * time_base) if frame.duration > 0 else default_duration,
                _oriented_size(size, orientation),
                partial(_render_hdr if frame.color_trc in (hdr.PQ, hdr.HLG) else _render, scaler, frame, orientation),
            )


def _decode_frames(container: Any, stream: Any) -> Iterator[Any]:
    """Yield the stream's decoded PyAV frames. Raises `Unreadable` at the first damage."""
    codec = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and codec.name in _ALPHA_DECODERS:
        codec = av.CodecContext.create(_ALPHA_DECODERS[codec.name], "r")
    codec.thread_type = "AUTO"
    codec.thread_count = _THREADS if stream.width * stream.height > _SMALL_FRAME_PIXELS else 1
    codec.options = dict(_DECODE_OPTIONS)
    count = 0
    try:
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise Unreadable(f"it is cut or damaged after {count} frames")
            if packet.size:  # an empty packet would end the stream; AVI writes one for a dropped frame
                for frame in codec.decode(packet):
                    count += 1
                    yield frame
        yield from codec.decode(None)
    except av.FFmpegError as error:
        raise Unreadable(f"it is cut or damaged after {count} frames ({error.strerror})") from None


def _render_hdr(scaler: VideoReformatter, frame: Any, orientation: Image.Transpose | None, size: Size) -> RawPixels:
    """Convert a PyAV frame in HDR to upright sRGB pixels of `size`, by tone mapping."""
    pixels = scaler.reformat(
        frame, *_oriented_size(size, orientation), "rgb48le", interpolation="BICUBIC", threads=1
    ).to_ndarray()
    image = Image.fromarray(hdr.tone_mapped(np.asarray(pixels, np.uint16), frame.color_trc, frame.color_primaries))
    return RawPixels.of(image if orientation is None else image.transpose(orientation))


def _orientation_of(frame: Any) -> Image.Transpose | None:
    """Return the rotation or flip that the frame's display matrix asks for, or None."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    scale = max(map(abs, (a, b, c, d))) or 1
    return _TRANSPOSES.get((round(a / scale), round(b / scale), round(c / scale), round(d / scale)))


def _oriented_size(size: Size, orientation: Image.Transpose | None) -> Size:
    """Return the size, with width and height swapped if the orientation turns the picture sideways."""
    return (size[1], size[0]) if orientation in _SIDEWAYS else size


def _render(scaler: VideoReformatter, frame: Any, orientation: Image.Transpose | None, size: Size) -> RawPixels:
    """Convert a PyAV frame to upright, opaque RGB pixels of `size`."""
    transparent = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
    mode, layout = ("RGBA", "rgba") if transparent else ("RGB", "rgb24")
    width, height = _oriented_size(size, orientation)
    if frame.format.is_rgb and (width, height) != (frame.width, frame.height):
        # Lossless RGB is shrunk as images and arrays are. FFmpeg would take it through YUV.
        whole = _render(scaler, frame, orientation, _oriented_size((frame.width, frame.height), orientation)).image()
        return RawPixels.of(whole.resize(size, Image.Resampling.BICUBIC))
    plane = scaler.reformat(frame, width, height, layout, interpolation="BICUBIC", threads=1).planes[0]
    if orientation is None and not transparent:
        return RawPixels(size, plane.line_size, bytes(plane))
    image = opaque(Image.frombytes(mode, (width, height), memoryview(plane), "raw", mode, plane.line_size))
    return RawPixels.of(image if orientation is None else image.transpose(orientation))
