"""The types for decoded frames and a video's properties, and the choice of which frames to sample."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from t2v_eval.core import Record

if TYPE_CHECKING:
    from PIL.Image import Image


Decoder = Literal["pyav", "decord"]

_TIME_TOLERANCE = 1e-6  # seconds of rounding error


@dataclass(frozen=True)
class Frame:
    """One decoded picture, with its time and index in the video."""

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


def index_at_time(times: Sequence[float], time: float) -> int:
    """Return the index of the frame that a player shows at `time`, clamped to the first and the last."""
    return max(0, bisect_right(times, time + _TIME_TOLERANCE) - 1)


def choose(times: Sequence[float], sampling: Sampling) -> list[int]:
    """Return the indexes of the frames to sample, distinct and in order. The last frame is always among them."""
    last = len(times) - 1
    count = max(sampling.at_least, min(sampling.count, len(times) // sampling.every))
    if count > last:
        return list(range(len(times)))
    if sampling.by == "index":
        return [step * last // (count - 1) for step in range(count - 1)] + [last]
    chosen = sorted({index_at_time(times, step * times[last] / (count - 1)) for step in range(count - 1)} | {last})
    while len(chosen) < count:
        # Two sample times fell on one long-lasting frame. The spare sample goes to the longest unsampled stretch.
        gaps = [(before, after) for before, after in pairwise(chosen) if after - before > 1]
        before, after = max(gaps, key=lambda gap: times[gap[1]] - times[gap[0] + 1])
        middle = index_at_time(times, (times[before + 1] + times[after]) / 2)
        chosen = sorted([*chosen, min(middle, after - 1)])
    return chosen
