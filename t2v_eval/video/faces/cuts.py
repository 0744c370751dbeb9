"""Finds the hard cuts in a video."""

import numpy as np

from t2v_eval.video.reader import Video

_THUMBNAIL_SIDE = 64
_LEAST_JUMP = 3.0  # mean change of level from one frame to the next
_LEAST_JUMP_RATIO = 3.0  # times the largest change nearby, which a fast pan or a flicker does not reach
_NEARBY_FRAMES = 3  # frames on each side, since a GIF may hold each picture for several


def cut_times(video: Video) -> list[float]:
    """Return the time of each hard cut: a frame that differs from the one before far more than its neighbours do."""
    times, jumps, previous = [], [], None
    for frame in video.frames(_THUMBNAIL_SIDE):
        pixels = np.asarray(frame.image.resize((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)), np.float32)
        if previous is not None:
            times.append(frame.time or 0.0)
            jumps.append(float(np.abs(pixels - previous).mean()))
        previous = pixels
    cuts = []
    for index, jump in enumerate(jumps):
        nearby = jumps[max(0, index - _NEARBY_FRAMES) : index] + jumps[index + 1 : index + 1 + _NEARBY_FRAMES]
        if jump > _LEAST_JUMP and jump > _LEAST_JUMP_RATIO * max(nearby, default=0):
            cuts.append(times[index])
    return cuts
