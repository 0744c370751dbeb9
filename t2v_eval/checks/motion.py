"""Tests whether a video has a picture and motion, since a judge readily says yes to an action from its props alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from t2v_eval.core import Event, Finding, Prompt
from t2v_eval.english.statives import asks_for_stillness, is_static
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

Cells = NDArray[np.float32]  # a frame in coarse cells: rows x columns x RGB

STILL = Finding(p=0, reason="Nothing moves in this video.")
BLANK = Finding(p=0, reason="This video is blank.")

_DENSE_SAMPLING = Sampling(96, max_side=512)
_CELLS = (128, 72)  # averaging over cells this coarse removes grain and codec noise, but not a moving hand
_MIN_CELL_CHANGE = 16  # of 255
_MAX_FLICKER = 48
_MIN_CHANGED_CELLS = 3
_MARGIN = 1 / 5  # of the picture on each side, and of the time at each end: where watermarks and title cards are
_MAX_WATERMARK_AREA = 0.03  # the most of the picture that a watermark changes when it hops
_CLEARER_CONTRAST = 1.25  # times the contrast, at which a frame replaces the same picture as the one to compare with


def ruled_out(video: Video, frames: Sequence[Frame], prompt: Prompt, events: Sequence[Event]) -> dict[int, Finding]:
    """Return failing findings, by position in `events`, for all events if the video is blank, or actions if it is
    still.
    """
    if anything_moves(video, frames):
        return {}
    if _mostly_plain(frames):
        return dict.fromkeys(range(len(events)), BLANK)
    is_still_scene = asks_for_stillness(prompt.text)  # this exempts only events that were split out of the text
    findings = {}
    for position, event in enumerate(events):
        needs_no_motion = not event.before and ((is_still_scene and event.derived) or is_static(event.text))
        if event.kind == "action" and not needs_no_motion:
            findings[position] = STILL
    return findings


def is_blank(video: Video, frames: Sequence[Frame]) -> bool:
    """Whether most of these frames are of one plain colour, and nothing moves in the rest of the video."""
    return _mostly_plain(frames) and not anything_moves(video, frames)


def _mostly_plain(frames: Sequence[Frame]) -> bool:
    """Whether more than half of the frames are each of one plain colour."""
    return 2 * sum(_is_plain(_downsample(frame)) for frame in frames) > len(frames)


def anything_moves(video: Video, frames: Sequence[Frame]) -> bool:
    """Whether the video has motion: in `frames`, which are decoded anyway, or else in many more.

    Fades, blank frames and changes of exposure are none. Nor is a jump in the margins of the picture or of the time.
    """
    if _is_changing_plain_colour(frames):
        return True
    start, end = _MARGIN * video.info.duration, (1 - _MARGIN) * video.info.duration
    middle = [frame for frame in frames if start <= (frame.time or 0) <= end]
    if any(not is_watermark for _, is_watermark in _picture_changes(middle)):
        return True
    changes = _picture_changes(video.sample(_DENSE_SAMPLING))
    if any(start <= time < end and not is_watermark for time, is_watermark in changes):
        return True
    # Three changes within a second are a movement, wherever they are.
    times = [time for time, _ in changes]
    return any(third - first < 1 for first, third in zip(times, times[2:], strict=False))


def _is_changing_plain_colour(frames: Sequence[Frame]) -> bool:
    """Whether the frames are all plain, and not of one colour. They hold no props that could mislead a judge."""
    colours = []
    for cells in map(_downsample, frames):
        if not _is_plain(cells):
            return False
        colours.append(cells.mean(axis=(0, 1)))
    return bool(np.ptp(colours, axis=0).max() > _MAX_FLICKER)


def _picture_changes(frames: Sequence[Frame]) -> list[tuple[float, bool]]:
    """Return the time of each frame that shows a new picture, and whether it differs only as a watermark would."""
    pictures = [(frame.time or 0.0, _downsample(frame)) for frame in frames]
    if not pictures:
        return []
    # A plain frame is a flaw, unless it is the empty background on which something appears.
    background = _median_colour(max((cells for _, cells in pictures), key=lambda cells: float(cells.std((0, 1)).max())))
    pictures = [
        (time, cells)
        for time, cells in pictures
        if not _is_plain(cells) or np.abs(_median_colour(cells) - background).max() <= _MIN_CELL_CHANGE
    ]
    changes, reference = [], pictures[0][1]
    for time, cells in pictures[1:]:
        changed = min(_changed_cells(reference, cells), _changed_cells(cells, reference), key=np.count_nonzero)
        if changed.sum() >= _MIN_CHANGED_CELLS:
            changes.append((time, _is_watermark(changed)))
            reference = cells
        elif cells.std() > _CLEARER_CONTRAST * reference.std():  # a nearly black frame would match any other
            reference = cells
    return changes


def _downsample(frame: Frame) -> Cells:
    """Return the frame averaged into a coarse grid of RGB cells."""
    return np.asarray(frame.image.resize(_CELLS, Image.Resampling.BOX), dtype=np.float32)


def _median_colour(cells: Cells) -> NDArray[np.float32]:
    return np.asarray(np.median(cells, axis=(0, 1)))


def _is_plain(cells: Cells) -> bool:
    """Whether nearly every cell has the frame's median colour."""
    distance = np.abs(cells - _median_colour(cells)).max(axis=2)
    return bool((distance > _MIN_CELL_CHANGE).sum() < _MIN_CHANGED_CELLS)


def _changed_cells(first: Cells, second: Cells) -> NDArray[np.bool_]:
    """Return a mask of the cells that differ, after matching the brightness of `first` to that of `second`."""
    shifted = first + np.median(second - first)
    scaled = first * np.median((second + 1) / (first + 1))
    whitened = 255 - (255 - first) * np.median((256 - second) / (256 - first))
    masks = []
    for expected in (first, shifted, scaled, whitened):
        # Highlights burn out and colours shift, the more so the larger the change of brightness.
        allowed = _MIN_CELL_CHANGE + 0.75 * np.abs(expected - first).max(axis=2)
        masks.append(np.abs(expected.clip(0, 255) - second).max(axis=2) > allowed)
    return np.asarray(min(masks, key=np.count_nonzero))


def _is_watermark(changed: NDArray[np.bool_]) -> bool:
    """Whether the changed cells are few and lie in the picture's margins, as a moving watermark's do."""
    rows, columns = (round(_MARGIN * side) for side in changed.shape)
    return bool(
        changed.mean() < _MAX_WATERMARK_AREA and changed[rows:-rows, columns:-columns].sum() < _MIN_CHANGED_CELLS
    )
