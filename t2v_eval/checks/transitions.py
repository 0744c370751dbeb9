"""Finds where one state gives way to another in a row of per-frame evidence."""

from itertools import combinations
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Transition(NamedTuple):
    strength: float  # the rise in log odds, discounted where few frames show either state
    before: int  # the last frame that is clearly before it
    after: int  # the first that is clearly after it


def find_transition(
    evidence: NDArray[np.float64], bins: int, *, from_start: bool, to_end: bool, crosses: bool
) -> Transition:
    """The strongest rise in `evidence`, the log odds of the later state against the earlier in each frame.

    Frames are averaged into `bins` stretches first, so more frames give the search no more chances. The earlier state
    must hold from the first frame, and the later to the last, where those flags say so. With `crosses`, each must also
    be the likelier in its own stretch.
    """
    groups = np.array_split(np.arange(len(evidence)), min(bins, len(evidence)))
    means, count = [evidence[group].mean() for group in groups], len(groups)
    best, frames = -np.inf, (0, len(evidence) - 1, len(evidence))
    for first, middle, last in combinations(range(count + 1), 3):
        if (first == 0 or not from_start) and (last == count or not to_end):
            early, late = np.mean(means[first:middle]), np.mean(means[middle:last])
            rise = 2 * min(-early, late) if crosses else late - early
            weight = 2 * sqrt((middle - first) * (last - middle) / (last - first) / count)
            if (strength := rise * weight if rise > 0 else rise) > best:
                best, frames = strength, (groups[first][0], groups[middle][0], groups[last - 1][-1] + 1)
    if best == -np.inf:  # a single frame
        return Transition(0.0, 0, 0)
    start, split, end = frames
    before = start + max(np.flatnonzero(evidence[start:split] <= np.median(evidence[start:split])))
    after = split + min(np.flatnonzero(evidence[split:end] >= np.median(evidence[split:end])))
    return Transition(float(best), int(before), int(after))
