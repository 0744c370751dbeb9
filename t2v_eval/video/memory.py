"""A video that is held in memory, as images or as an array or tensor on any device."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from t2v_eval.core import Record
from t2v_eval.errors import InputError, Unreadable
from t2v_eval.video.decoding import Scale
from t2v_eval.video.frame import Frame, VideoInfo
from t2v_eval.video.images import FOLDER_FPS
from t2v_eval.video.picture import opaque
from t2v_eval.video.reader import Video

Layout = Literal["THWC", "TCHW", "CTHW"]

_LAYOUTS: tuple[Layout, ...] = ("THWC", "TCHW", "CTHW")
_SMALLEST_SIDE = 8
_OVERSHOOT = 0.1  # above 1, of floats that are taken to run from 0 to 1
_BLACK_RANGE = (-0.001, 0.25)  # where the least of those floats must lie
_STATED_OVERSHOOT = 0.5  # of a stated range, since a VAE's output is not clamped


class FrameFormat(Record):
    """The frame rate, axis order and value range of frames in memory, which an array does not state."""

    fps: float = Field(FOLDER_FPS, gt=0, le=1000)
    layout: Layout | None = None
    value_range: tuple[float, float] | None = None


class MemoryVideo(Video):
    """A `Video` over frames in memory. It gives what a lossless file would, and converts only the frames asked for."""

    def __init__(self, count: int, get_image: Callable[[int], Image.Image], fps: float) -> None:
        super().__init__(Path("video in memory"))
        self._times = [index / fps for index in range(count)]
        self._get_image, self._fps = get_image, fps

    def fresh(self) -> "MemoryVideo":
        """Return the same video with an empty cache of converted frames."""
        return MemoryVideo(len(self._times), self._get_image, self._fps)

    @property
    def info(self) -> VideoInfo:
        """The frame count, size, duration and rate."""
        (first,), count = self.frames_at([0]), len(self._times)
        width, height = first.image.size
        duration = round(count / self._fps, 6)
        return VideoInfo(frames=count, width=width, height=height, duration=duration, fps=round(self._fps, 3))

    def frames(self, max_side: int | None = None) -> Iterator[Frame]:
        return (self._convert_frame(index, Scale(max_side)) for index in range(len(self._times)))

    def _select_frames(self, choose_indexes: Callable[[Sequence[float]], list[int]], scale: Scale) -> tuple[Frame, ...]:
        """Return the frames that `choose_indexes` picks from the frames' times, converting any not yet cached."""
        with self._lock:
            indexes = choose_indexes(self._times)
            for index in indexes:
                if (scale, index) not in self._frames:
                    self._frames[scale, index] = self._convert_frame(index, scale)
            return tuple(self._frames[scale, index] for index in indexes)

    def _convert_frame(self, index: int, scale: Scale) -> Frame:
        """Return the frame at this index as a resized image."""
        image = self._get_image(index)
        return Frame(image.resize(scale.target_size(image.size), Image.Resampling.BICUBIC), self._times[index], index)


def frames_of(output: Any) -> Any:
    """Return the videos in a diffusers pipeline's output. Anything else is returned as it is."""
    if isinstance(output, Mapping):
        return next((output[name] for name in ("frames", "videos", "video") if name in output), output)
    return output


def with_known_range(frame_format: FrameFormat, videos: Any) -> FrameFormat:
    """Return the format with `value_range=(0, 1)` filled in, if a batch of float videos evidently has that range.

    A pipeline's output has it if its values lie within it. Any other batch must also hold a value near black.
    """
    frames = frames_of(videos)
    if frame_format.value_range or not (is_array(frames) and "float" in str(frames.dtype) and math.prod(frames.shape)):
        return frame_format
    if len(frames.shape) != 5 or getattr(frames, "is_meta", False) or "sparse" in str(getattr(frames, "layout", "")):
        return frame_format
    minimum, maximum = float(frames.min()), float(frames.max())
    darkest = 1 if isinstance(videos, Mapping) else _BLACK_RANGE[1]
    if _BLACK_RANGE[0] <= minimum <= darkest and maximum <= 1 + _OVERSHOOT:
        return frame_format.model_copy(update={"value_range": (0, 1)})
    return frame_format


def is_array(value: Any) -> bool:
    """Whether the value is a numpy array, a torch tensor or the like."""
    return hasattr(value, "shape") and hasattr(value, "dtype")


def in_memory(video: Any, frame_format: FrameFormat, argument: str) -> MemoryVideo:
    """Wrap an array, a list of frames or a pipeline's output as one video. `argument` names it in errors.

    Raises `InputError` for what is no video, and `Unreadable` for one that holds NaN.
    """
    video, frame_format = frames_of(video), with_known_range(frame_format, video)
    is_list = isinstance(video, list | tuple)
    if not (is_array(video) or is_list):
        raise InputError(
            f"{argument} must be a path, a list of PIL images, or a numpy or torch array, not {type(video).__name__}."
        )
    if not (len(video) if is_list else math.prod(video.shape)):
        raise InputError(f"{argument} has no frames.")
    if _is_batch(video):
        if len(video) > 1:
            raise InputError(f"{argument} holds {len(video)} videos. Give one of them, or use `batch` or `reward`.")
        return in_memory(video[0], frame_format, argument)
    if not is_list:
        return _from_array(video, frame_format, argument)
    if all(isinstance(frame, Image.Image) for frame in video):
        _require_alike([frame.size for frame in video], "size", argument)
        if any(frame.mode in ("F", "I") for frame in video):  # these modes do not say what white is
            grey_as_rgb = np.stack([np.dstack([np.asarray(frame)] * 3) for frame in video])
            return _from_array(grey_as_rgb, frame_format, argument, ("THWC",))
        return MemoryVideo(len(video), lambda index: opaque(video[index]), frame_format.fps)
    if not all(map(is_array, video)):
        kinds = " and ".join(sorted({type(frame).__name__ for frame in video}))
        raise InputError(f"{argument} is a list of {kinds}. Its frames must be all PIL images, or all arrays.")
    _require_alike([(*frame.shape, str(frame.dtype)) for frame in video], "shape and type", argument)
    if hasattr(video[0], "detach"):
        import torch

        return _from_array(torch.stack([frame.detach() for frame in video]), frame_format, argument, ("THWC", "TCHW"))
    return _from_array(np.stack(video), frame_format, argument, ("THWC", "TCHW"))


def _is_batch(video: Any) -> bool:
    """Whether this holds several videos rather than frames: a 5-axis array, or a list of lists or of 4-axis arrays."""
    if is_array(video):
        return len(video.shape) == 5
    return isinstance(video[0], list | tuple) or (is_array(video[0]) and len(video[0].shape) == 4)


def _require_alike(values: list[Any], what: str, argument: str) -> None:
    """Raise `InputError` unless every frame's value, such as its size, equals the first frame's."""
    for index, value in enumerate(values):
        if value != values[0]:
            raise InputError(f"Frame {index} of {argument} has the {what} {value}, and the first has {values[0]}.")


def _from_array(
    array: Any, frame_format: FrameFormat, argument: str, layouts: Sequence[Layout] = _LAYOUTS
) -> MemoryVideo:
    """Wrap a 4-axis array or tensor as a video, working out its axis order and value range."""
    is_tensor = hasattr(array, "detach")
    array = array.detach() if is_tensor else np.asarray(array)
    dtype_name = str(array.dtype).removeprefix("torch.")
    if not dtype_name.startswith(("uint", "int", "float", "bfloat")) or getattr(array, "is_meta", False):
        raise InputError(f"{argument} holds {dtype_name} and no pixels. Give uint8, or floats from 0 to 1.")
    if "sparse" in str(getattr(array, "layout", "")):
        raise InputError(f"{argument} is a sparse tensor. Give `.to_dense()` of it.")
    layout = _infer_layout(tuple(array.shape), frame_format.layout, layouts, argument)
    order = [layout.index(axis) for axis in "THWC"]
    low, high = _infer_range(array, dtype_name, frame_format.value_range, argument)
    array = array.permute(order) if is_tensor else array.transpose(order)

    def get_image(index: int) -> Image.Image:
        frame = array[index]
        if (dtype_name, low, high) == ("uint8", 0, 255):
            return Image.fromarray(np.ascontiguousarray(frame.cpu().numpy() if is_tensor else frame))
        values = frame.cpu().float().numpy() if is_tensor else frame.astype(np.float32)
        scaled = ((values - np.float32(low)) * np.float32(255 / (high - low))).round().clip(0, 255)
        return Image.fromarray(scaled.astype(np.uint8, order="C"))

    return MemoryVideo(len(array), get_image, frame_format.fps)


def _infer_layout(shape: tuple[int, ...], stated: Layout | None, layouts: Sequence[Layout], argument: str) -> Layout:
    """Return the order of an array's axes: the stated one, or else the only one of `layouts` that fits its shape.

    Raises `InputError` if the stated one does not fit, or if none or several do.
    """

    def fits(layout: Layout) -> bool:
        sizes = dict(zip(layout, shape, strict=True))
        return sizes["C"] == 3 and min(sizes["H"], sizes["W"]) >= _SMALLEST_SIDE

    if len(shape) != 4:
        raise InputError(f"{argument} has the shape {shape}, but a video has 4 axes: time, height, width and colour.")
    fitting = [layout for layout in layouts if fits(layout)]
    if not fitting:
        raise InputError(
            f"{argument} has the shape {shape}, which fits no layout ({', '.join(layouts)}) with 3 colours and sides "
            f"of {_SMALLEST_SIDE} pixels or more. If these are latents, decode them first."
        )
    if stated and stated in fitting:
        return stated
    if not stated and len(fitting) == 1:
        return fitting[0]
    choices = " or ".join(f"layout={layout!r}" for layout in fitting)
    problem = f"is not {stated}" if stated else "can be read in two ways"
    raise InputError(f"{argument} has the shape {shape}, which {problem}. Give {choices} (T is time, C is colour).")


def _infer_range(array: Any, dtype_name: str, stated: tuple[float, float] | None, argument: str) -> tuple[float, float]:
    """Return the values that stand for black and white in an array. Raises if they are ambiguous or implausible.

    Unless a range is stated, floats are taken to run from 0 to 1 only if some are near black and none is below it.
    """
    if stated and stated[0] >= stated[1]:
        raise InputError(f"value_range must be (black, white), such as (-1, 1), not {stated}.")
    if dtype_name == "uint8" and stated in (None, (0, 255)):
        return 0, 255
    minimum, maximum = float(array.min()), float(array.max())
    if not (math.isfinite(minimum) and math.isfinite(maximum)):
        raise Unreadable(f"{argument} holds NaN or infinity, as after an overflow in float16.")
    observed = f"{argument} holds {dtype_name} from {minimum:.3g} to {maximum:.3g}"
    low, high = stated or (0, 1)
    slack = (high - low) * (_STATED_OVERSHOOT if stated else _OVERSHOOT)
    if minimum < low - slack or maximum > high + slack or not (stated or "float" in dtype_name):
        likely = "(0, 255)" if maximum > 4 or "float" not in dtype_name else "(-1, 1)"
        problem = f"far outside value_range={stated}" if stated else "and not uint8 or floats from 0 to 1"
        raise InputError(f"{observed}, {problem}. Say what black and white are, such as value_range={likely}.")
    if not stated and not _BLACK_RANGE[0] <= minimum <= _BLACK_RANGE[1]:
        raise InputError(
            f"{observed}, which could be a video from 0 to 1 or a bright one from -1 to 1. "
            "Say which, with value_range=(0, 1) or value_range=(-1, 1)."
        )
    if high - low > 100 and maximum > minimum and minimum >= -1 - _OVERSHOOT and maximum <= 1 + _OVERSHOOT:
        raise Unreadable(
            f"{observed}, which is all black under value_range={stated}. "
            "If white is 1, give value_range=(0, 1) or value_range=(-1, 1)."
        )
    return low, high
