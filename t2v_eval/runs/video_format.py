"""The length, size and rate of a run's videos."""

from collections import Counter
from statistics import median

from t2v_eval.core import VideoFormat


def common_format(formats: Counter[tuple[int, int, float, float]]) -> VideoFormat | None:
    """The median length, and the commonest size and rate, from counts by width, height, rate and length."""
    if not formats:
        return None
    shapes, lengths = Counter(one[:3] for one in formats.elements()), [one[3] for one in formats.elements()]
    width, height, fps = shapes.most_common(1)[0][0]
    seconds, shortest, longest = (round(one, 2) for one in (median(lengths), min(lengths), max(lengths)))
    return VideoFormat(width, height, fps, seconds, shortest, longest, mixed=len(shapes) > 1)
