"""A decoded picture, and the facts of the video that it came from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from t2v_eval.core import Record

if TYPE_CHECKING:
    from PIL.Image import Image

Decoder = Literal["pyav", "decord"]


@dataclass(frozen=True)
class Frame:
    image: "Image"  # RGB, upright, with square pixels
    time: float | None = None  # seconds from the first frame; None for a picture from no video
    index: int = 0


class VideoFrames(tuple[Frame, ...]):
    """Frames that a judge is to get as one video, where it takes video."""


class VideoInfo(Record):
    """A video's frame count, size, duration and rate as decoded, whatever its header says."""

    frames: int
    width: int
    height: int
    duration: float
    fps: float


@dataclass(frozen=True)
class Sampling:
    """Which frames to take: `count` of them from the first to the last, or all if there are fewer."""

    count: int
    by: Literal["time", "index"] = "time"  # evenly in presentation time, or in position rounded down
    max_side: int | None = None  # shrink to this, keeping the aspect ratio
    squeeze: tuple[int, int] | None = None  # force this width and height
    every: int = 1  # take fewer than `count` rather than more than one frame in this many,
    at_least: int = 1  # but never fewer than this
