"""Tests whether anything moves, since a judge readily says yes to an action from one picture of its props."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from t2v_eval.core import Finding, Prompt
from t2v_eval.staging.lexicon import asks_for_stillness, is_static
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

STILL = Finding(p=0, reason="Nothing moves in this video.")

_CLOSER_LOOK = Sampling(96, max_side=512)
_CELLS = (128, 72)  # averaging over cells this coarse removes grain and codec noise, but not a moving hand
_CHANGE = 16  # of 255
_CHANGED_CELLS = 3
_FLICKER = 32  # the whole frame may brighten or darken this much


def ruled_out(video: Video, frames: Sequence[Frame], prompt: Prompt) -> dict[int, Finding]:
    """The actions that fail for lack of motion. Those that describe a still scene are spared."""
    if anything_moves(video, frames):
        return {}
    actions = {index: event for index, event in enumerate(prompt.events) if event.kind == "action"}
    is_scene = asks_for_stillness(prompt.text)  # which speaks for events that were only split out of it
    return {
        at: STILL
        for at, one in actions.items()
        if one.before or not ((is_scene and one.derived) or is_static(one.text))
    }


def anything_moves(video: Video, frames: Sequence[Frame]) -> bool:
    """Whether the video has motion: in `frames`, which are decoded anyway, or else in many more."""
    return _differ(frames) or _differ(video.sample(_CLOSER_LOOK))


def _differ(frames: Sequence[Frame]) -> bool:
    """True if some part of a later frame differs from the first by more than noise or flicker."""
    first = _cells(frames[0])
    return any(_changed_cells(_cells(frame) - first) >= _CHANGED_CELLS for frame in reversed(frames[1:]))


def _cells(frame: Frame) -> np.ndarray:
    return np.asarray(frame.image.resize(_CELLS, Image.Resampling.BOX), dtype=np.float32).reshape(-1, 3)


def _changed_cells(difference: np.ndarray) -> int:
    flicker = np.clip(np.median(difference), -_FLICKER, _FLICKER)
    return int((np.abs(difference - flicker).max(axis=1) > _CHANGE).sum())
