"""The length, size and rate of a run's videos."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from t2v_eval.core import VideoFormat
from t2v_eval.runs.records import VideoRecord


def common_format(records: Sequence[VideoRecord]) -> VideoFormat | None:
    """The median length, and the commonest size and rate, of the videos that have been read."""
    if not (infos := [record.info for record in records if record.info]):
        return None
    shapes, lengths = (
        Counter((one.width, one.height, round(one.fps, 2)) for one in infos),
        [one.duration for one in infos],
    )
    width, height, fps = shapes.most_common(1)[0][0]
    seconds, shortest, longest = (round(one, 2) for one in (median(lengths), min(lengths), max(lengths)))
    return VideoFormat(width, height, fps, seconds, shortest, longest, mixed=len(shapes) > 1)
