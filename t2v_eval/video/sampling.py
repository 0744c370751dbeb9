"""Which frames to take, given when each one appears."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from t2v_eval.video.frame import Sampling

_ROUNDING = 1e-6


def on_screen(times: Sequence[float], time: float) -> int:
    """The frame that a player shows at `time`: the first before the start, the last after the end."""
    return max(0, bisect_right(times, time + _ROUNDING) - 1)


def choose(times: Sequence[float], sampling: Sampling) -> list[int]:
    """The numbers of the frames to sample, distinct and in order. The last frame is always among them."""
    last = len(times) - 1
    count = max(sampling.at_least, min(sampling.count, len(times) // sampling.every))
    if count > last:
        return list(range(len(times)))
    if sampling.by == "index":
        return [step * last // (count - 1) for step in range(count - 1)] + [last]
    chosen = sorted({on_screen(times, step * times[last] / (count - 1)) for step in range(count - 1)} | {last})
    while len(chosen) < count:
        # A frame that is held for long was hit twice. The spare goes to the longest stretch not yet looked at.
        gaps = [(before, after) for before, after in pairwise(chosen) if after - before > 1]
        before, after = max(gaps, key=lambda gap: times[gap[1]] - times[gap[0] + 1])
        middle = on_screen(times, (times[before + 1] + times[after]) / 2)
        chosen = sorted([*chosen, min(middle, after - 1)])
    return chosen
