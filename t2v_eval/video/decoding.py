"""The jobs that run in a decoder process: one pass over a video of any kind."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2v_eval.errors import Unreadable
from t2v_eval.video import images
from t2v_eval.video.containers import is_truncated
from t2v_eval.video.frame import Decoder, Frame, VideoInfo
from t2v_eval.video.picture import MAX_BYTES, Picture, RawPixels, Size, check_length, check_size


@dataclass(frozen=True)
class Scale:
    """How to resize frames: shrink them to `max_side`, or force the size `squeeze`."""

    max_side: int | None = None
    squeeze: Size | None = None

    def target_size(self, size: Size) -> Size:
        """Return the size to which a frame of this size is resized."""
        factor = min(1, self.max_side / max(size)) if self.max_side else 1
        return self.squeeze or (max(1, round(size[0] * factor)), max(1, round(size[1] * factor)))


@dataclass(frozen=True)
class PickledFrame:
    """A decoded frame in transit. The parent process unpickles it as a `Frame` while the child decodes on."""

    rows: RawPixels
    time: float
    index: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_frame, (self.rows, self.time, self.index)


def _unpickle_frame(rows: RawPixels, time: float, index: int) -> Frame:
    return Frame(rows.image(), time, index)


@dataclass(frozen=True)
class Timeline:
    """The frame times and video info that a pass over the whole video found."""

    times: list[float]
    info: VideoInfo


def likely_times(path: Path) -> Iterator[list[float]]:
    """Yield one list: a quick guess at the frames' times, or an empty one if there is no quick way.

    With it, one pass can both check a video and sample it.
    """
    if path.is_dir():
        yield images.folder_times(path)
    elif _is_movie(path):
        from t2v_eval.video import movies

        yield movies.likely_times(path)
    else:
        yield []


def decode(
    path: Path, decoder: Decoder, wanted: Collection[int] | None, scale: Scale, to_end: bool
) -> Iterator[PickledFrame | Timeline | None]:
    """Decode a video in order, and yield each frame whose index is in `wanted` (every frame, if that is None).

    Any other frame yields None, as a heartbeat. Decoding stops after the last wanted frame unless `to_end` is set. If
    it reaches the end, the `Timeline` comes last.
    """
    last_wanted = None if to_end or wanted is None else max(wanted)
    times: list[float] = []
    first_time: float | None = None
    previous_end = 0.0
    for index, picture in enumerate(_pictures(path, decoder)):
        if index == 0:
            first_time, (width, height) = picture.time, picture.size
        stated_time = None if picture.time is None or first_time is None else picture.time - first_time
        # Where a time is absent or runs backwards, the frame follows on from the one before.
        time = previous_end
        if stated_time is not None and times and stated_time > times[-1]:
            time = stated_time
        times.append(time)
        previous_end = round(time + picture.duration, 9)
        check_size(picture.size)
        check_length(len(times), time)
        if wanted is None or index in wanted:
            yield PickledFrame(picture.render(scale.target_size(picture.size)), time, index)
        else:
            yield None
        if index == last_wanted:
            return
    if not times:
        raise Unreadable("it holds no frames")
    fps = round(len(times) / previous_end, 3)
    yield Timeline(
        times, VideoInfo(frames=len(times), width=width, height=height, duration=round(previous_end, 6), fps=fps)
    )


def _pictures(path: Path, decoder: Decoder) -> Iterator[Picture]:
    """Return the pictures of a folder, an image or a movie, from the decoder that suits it."""
    if path.is_dir():
        return images.folder_pictures(path)
    if not _is_movie(path):
        return images.file_pictures(path)
    if decoder == "decord":
        from t2v_eval.video import with_decord

        return with_decord.pictures(path)
    from t2v_eval.video import movies

    return movies.pictures(path)


def _is_movie(path: Path) -> bool:
    """Whether FFmpeg, not Pillow, decodes the file. Raises `Unreadable` if it is absent, empty, too large or cut."""
    if not path.is_file():
        raise Unreadable("there is no such file")
    size = path.stat().st_size
    if size == 0:
        raise Unreadable("the file is empty")
    if size > MAX_BYTES:
        raise Unreadable(f"it holds {size / 2**30:.0f} GiB; the limit is {MAX_BYTES >> 30} GiB")
    if is_truncated(path):
        raise Unreadable(f"it is cut short at {size:,} bytes; copy or download it again")
    return not images.is_image(path)
