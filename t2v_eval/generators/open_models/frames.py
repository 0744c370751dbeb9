"""Converts a model's output to frames that can be written."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from PIL import Image

from t2v_eval.errors import InputError, ItemError
from t2v_eval.video.writer import Pixels


def as_pixels(frames: Iterable[Any]) -> Iterator[Image.Image | Pixels]:
    """Yield images as they are, and height x width x 3 arrays or tensors (uint8, or floats from 0 to 1) as uint8."""
    for frame in frames:
        if isinstance(frame, Image.Image) and frame.mode == "F":  # floats, which Pillow takes to run to 255
            frame = np.dstack([np.asarray(frame)] * 3)
        if isinstance(frame, Image.Image):
            yield frame
            continue
        if hasattr(frame, "detach"):
            frame = (frame.float() if frame.is_floating_point() else frame).detach().cpu()
        array = np.asarray(frame)
        if array.ndim != 3 or array.shape[2] != 3 or not (array.dtype == np.uint8 or array.dtype.kind == "f"):
            raise InputError(
                f"The model returned a frame of {array.dtype} with shape {array.shape}. "
                "A frame is a PIL image, or height x width x 3 in uint8 or in floats from 0 to 1."
            )
        if array.dtype == np.uint8:
            yield array
        elif not np.isfinite(array).all():  # it would be written as a black video, and scored
            raise ItemError("The frames hold NaN, as after an overflow in float16. Try dtype bfloat16 or float32.")
        elif array.min() < -0.1 or array.max() > 1.1:
            raise InputError(f"The model returned floats from {array.min():.2f} to {array.max():.2f}, not 0 to 1.")
        else:
            yield (array.clip(0, 1) * 255).round().astype(np.uint8)
