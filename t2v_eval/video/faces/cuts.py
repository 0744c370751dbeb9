"""Finds the hard cuts in a video."""

import numpy as np

from t2v_eval.video.reader import Video

_SIDE = 64
_LEAST_JUMP = 3.0  # mean change of level from one frame to the next
_SUDDEN = 3.0  # times the largest change nearby, which a fast pan or a flicker does not reach
_NEARBY = 3  # frames on each side, since a GIF may hold each picture for several


def cut_times(video: Video) -> list[float]:
    """The time of the first frame of each shot but the first."""
    times, jumps, previous = [], [], None
    for frame in video.frames(_SIDE):
        pixels = np.asarray(frame.image.resize((_SIDE, _SIDE)), np.float32)
        if previous is not None:
            times.append(frame.time or 0.0)
            jumps.append(float(np.abs(pixels - previous).mean()))
        previous = pixels
    cuts = []
    for index, jump in enumerate(jumps):
        nearby = jumps[max(0, index - _NEARBY) : index] + jumps[index + 1 : index + 1 + _NEARBY]
        if jump > _LEAST_JUMP and jump > _SUDDEN * max(nearby, default=0):
            cuts.append(times[index])
    return cuts
