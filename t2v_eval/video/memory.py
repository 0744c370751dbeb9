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
_BLACK = (-0.001, 0.25)  # where the least of those floats must lie
_STATED_OVERSHOOT = 0.5  # of a stated range, since a VAE's output is not clamped


class FrameFormat(Record):
    """What frames in memory do not say of themselves."""

    fps: float = Field(FOLDER_FPS, gt=0, le=1000)
    layout: Layout | None = None
    value_range: tuple[float, float] | None = None


class MemoryVideo(Video):
    """Gives the frames that a lossless file of it would give. Only those that are looked at are converted."""

    def __init__(self, count: int, image: Callable[[int], Image.Image], fps: float) -> None:
        super().__init__(Path("video in memory"))
        self._times, self._image, self._fps = [index / fps for index in range(count)], image, fps

    def fresh(self) -> "MemoryVideo":
        """The same video, without the frames that have been converted."""
        return MemoryVideo(len(self._times), self._image, self._fps)

    @property
    def info(self) -> VideoInfo:
        (first,), count = self.frames_at([0]), len(self._times)
        width, height = first.image.size
        duration = round(count / self._fps, 6)
        return VideoInfo(frames=count, width=width, height=height, duration=duration, fps=round(self._fps, 3))

    def frames(self, max_side: int | None = None) -> Iterator[Frame]:
        return (self._frame(index, Scale(max_side)) for index in range(len(self._times)))

    def _pick(self, pick: Callable[[Sequence[float]], list[int]], scale: Scale) -> tuple[Frame, ...]:
        with self._lock:
            for index in (indexes := pick(self._times)):
                if (scale, index) not in self._frames:
                    self._frames[scale, index] = self._frame(index, scale)
            return tuple(self._frames[scale, index] for index in indexes)

    def _frame(self, index: int, scale: Scale) -> Frame:
        image = self._image(index)
        return Frame(image.resize(scale.of(image.size), Image.Resampling.BICUBIC), self._times[index], index)


def frames_of(output: Any) -> Any:
    """The videos in what a diffusers pipeline returned. Anything else as it is."""
    if isinstance(output, Mapping):
        return next((output[name] for name in ("frames", "videos", "video") if name in output), output)
    return output


def with_known_range(form: FrameFormat, videos: Any) -> FrameFormat:
    """A pipeline's floats run from 0 to 1, and so do a batch's if any of its videos shows that."""
    frames = frames_of(videos)
    if form.value_range or not (is_array(frames) and "float" in str(frames.dtype) and math.prod(frames.shape)):
        return form
    if len(frames.shape) != 5 or getattr(frames, "is_meta", False) or "sparse" in str(getattr(frames, "layout", "")):
        return form
    least, most = float(frames.min()), float(frames.max())
    darkest = 1 if isinstance(videos, Mapping) else _BLACK[1]
    if _BLACK[0] <= least <= darkest and most <= 1 + _OVERSHOOT:
        return form.model_copy(update={"value_range": (0, 1)})
    return form


def is_array(value: Any) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype")


def in_memory(video: Any, form: FrameFormat, argument: str) -> MemoryVideo:
    """Raises `InputError` for what is no video, and `Unreadable` for one that holds NaN."""
    video, form = frames_of(video), with_known_range(form, video)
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
        return in_memory(video[0], form, argument)
    if not is_list:
        return _from_array(video, form, argument)
    if all(isinstance(frame, Image.Image) for frame in video):
        _require_alike([frame.size for frame in video], "size", argument)
        if any(frame.mode in ("F", "I") for frame in video):  # these modes do not say what white is
            return _from_array(np.stack([np.dstack([np.asarray(one)] * 3) for one in video]), form, argument, ("THWC",))
        return MemoryVideo(len(video), lambda index: opaque(video[index]), form.fps)
    if not all(map(is_array, video)):
        kinds = " and ".join(sorted({type(frame).__name__ for frame in video}))
        raise InputError(f"{argument} is a list of {kinds}. Its frames must be all PIL images, or all arrays.")
    _require_alike([(*frame.shape, str(frame.dtype)) for frame in video], "shape and type", argument)
    if hasattr(video[0], "detach"):
        import torch

        return _from_array(torch.stack([frame.detach() for frame in video]), form, argument, ("THWC", "TCHW"))
    return _from_array(np.stack(video), form, argument, ("THWC", "TCHW"))


def _is_batch(video: Any) -> bool:
    if is_array(video):
        return len(video.shape) == 5
    return isinstance(video[0], list | tuple) or (is_array(video[0]) and len(video[0].shape) == 4)


def _require_alike(values: list[Any], what: str, argument: str) -> None:
    if odd := next((number for number, value in enumerate(values) if value != values[0]), 0):
        raise InputError(f"Frame {odd} of {argument} has the {what} {values[odd]}, and the first has {values[0]}.")


def _from_array(array: Any, form: FrameFormat, argument: str, layouts: Sequence[Layout] = _LAYOUTS) -> MemoryVideo:
    is_tensor = hasattr(array, "detach")
    array = array.detach() if is_tensor else np.asarray(array)
    kind = str(array.dtype).removeprefix("torch.")
    if not kind.startswith(("uint", "int", "float", "bfloat")) or getattr(array, "is_meta", False):
        raise InputError(f"{argument} holds {kind} and no pixels. Give uint8, or floats from 0 to 1.")
    if "sparse" in str(getattr(array, "layout", "")):
        raise InputError(f"{argument} is a sparse tensor. Give `.to_dense()` of it.")
    layout = _layout(tuple(array.shape), form.layout, layouts, argument)
    order = [layout.index(axis) for axis in "THWC"]
    low, high = _range(array, kind, form.value_range, argument)
    array = array.permute(order) if is_tensor else array.transpose(order)

    def image(index: int) -> Image.Image:
        frame = array[index]
        if (kind, low, high) == ("uint8", 0, 255):
            return Image.fromarray(np.ascontiguousarray(frame.cpu().numpy() if is_tensor else frame))
        values = frame.cpu().float().numpy() if is_tensor else frame.astype(np.float32)
        scaled = ((values - np.float32(low)) * np.float32(255 / (high - low))).round().clip(0, 255)
        return Image.fromarray(scaled.astype(np.uint8, order="C"))

    return MemoryVideo(len(array), image, form.fps)


def _layout(shape: tuple[int, ...], stated: Layout | None, layouts: Sequence[Layout], argument: str) -> Layout:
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
    if (stated or fitting[0]) not in fitting or (not stated and fitting[1:]):
        choices = " or ".join(f"layout={layout!r}" for layout in fitting)
        fault = f"is not {stated}" if stated else "can be read in two ways"
        raise InputError(f"{argument} has the shape {shape}, which {fault}. Give {choices} (T is time, C is colour).")
    return stated or fitting[0]


def _range(array: Any, kind: str, stated: tuple[float, float] | None, argument: str) -> tuple[float, float]:
    """Black and white. Floats are taken to run from 0 to 1 only if some are near black and none is below it."""
    if stated and stated[0] >= stated[1]:
        raise InputError(f"value_range must be (black, white), such as (-1, 1), not {stated}.")
    if kind == "uint8" and stated in (None, (0, 255)):
        return 0, 255
    least, most = float(array.min()), float(array.max())
    if not (math.isfinite(least) and math.isfinite(most)):
        raise Unreadable(f"{argument} holds NaN or infinity, as after an overflow in float16.")
    low, high = stated or (0, 1)
    slack = (high - low) * (_STATED_OVERSHOOT if stated else _OVERSHOOT)
    if least < low - slack or most > high + slack or not (stated or "float" in kind):
        likely = "(0, 255)" if most > 4 or "float" not in kind else "(-1, 1)"
        raise InputError(
            f"{argument} holds {kind} from {least:.3g} to {most:.3g}"
            f"{f', far outside value_range={stated}' if stated else ', and not uint8 or floats from 0 to 1'}. "
            f"Say what black and white are, such as value_range={likely}."
        )
    if not stated and not _BLACK[0] <= least <= _BLACK[1]:
        raise InputError(
            f"{argument} holds {kind} from {least:.3g} to {most:.3g}, which could be a video from 0 to 1 or a bright "
            "one from -1 to 1. Say which, with value_range=(0, 1) or value_range=(-1, 1)."
        )
    if high - low > 100 and most > least and least >= -1 - _OVERSHOOT and most <= 1 + _OVERSHOOT:
        raise Unreadable(
            f"{argument} holds {kind} from {least:.3g} to {most:.3g}, which is all black under value_range={stated}. "
            "If white is 1, give value_range=(0, 1) or value_range=(-1, 1)."
        )
    return low, high
