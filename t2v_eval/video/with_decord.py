"""Decoding with decord, with which some published results were sampled.

decord silently repeats frames that it cannot find, and ignores mirror flags. So PyAV decodes alongside: it gives the
times and the sizes, and each of decord's pictures is compared with PyAV's.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import decord
import numpy as np
from PIL import Image

from t2v_eval.errors import Unreadable
from t2v_eval.video import movies
from t2v_eval.video.picture import Picture, RawPixels, Size

_HINT = "use --decoder pyav"
_THUMBNAIL = (32, 32)
_TOLERANCE = 8  # mean difference in levels; the two convert colour with different versions of FFmpeg


def pictures(path: Path) -> Iterator[Picture]:
    """Yield PyAV's pictures, with decord rendering their pixels. Raises `Unreadable` if the frame counts differ."""
    reader, count = None, 0
    for count, picture in enumerate(movies.pictures(path), 1):
        if reader is None:
            try:
                reader = decord.VideoReader(str(path), num_threads=1)
            except (decord.DECORDError, RuntimeError):
                raise Unreadable(f"decord cannot open it; {_HINT}") from None
        if count > len(reader):
            break
        yield picture._replace(render=partial(_render, reader, count - 1, picture))
    if reader is not None and count != len(reader):
        raise Unreadable(f"decord miscounts its frames as {len(reader)}; {_HINT}")


def _render(reader: Any, index: int, reference: Picture, size: Size) -> RawPixels:
    """Read one frame with decord and resize it. Raises `Unreadable` if it differs from PyAV's `reference` picture."""
    try:
        pixels = reader[index].asnumpy()
    except decord.DECORDError:
        raise Unreadable(f"decord cannot read frame {index}; {_HINT}") from None
    image = Image.fromarray(pixels).convert("RGB").resize(size, Image.Resampling.BICUBIC)
    thumbnail = np.asarray(image.resize(_THUMBNAIL), int)
    reference_thumbnail = np.asarray(reference.render(size).image().resize(_THUMBNAIL), int)
    if np.abs(thumbnail - reference_thumbnail).mean() > _TOLERANCE:
        raise Unreadable(f"decord gives the wrong picture for frame {index}; {_HINT}")
    return RawPixels.of(image)
