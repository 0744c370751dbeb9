"""Reads every detection of a face with the trained reader or a plug-in, and smooths the readings over time."""

import numpy as np
from numpy.typing import NDArray

from t2v_eval.checks.faces.reading import Readings
from t2v_eval.core import EMOTIONS
from t2v_eval.judges.face_reader.plugin import PluggedReader
from t2v_eval.judges.face_reader.reader import TrainedReader
from t2v_eval.video.faces.tracking import Segment, Track

Shares = NDArray[np.float64]  # a row for each detection, and a column for each emotion

_SHORTEST_EXPRESSION = 1.0  # seconds. Speech, a blink and a turn of the head make an emotion likely for less.


def read_track(reader: TrainedReader | PluggedReader, track: Track) -> Readings:
    """Return the reader's emotion probabilities for each detection that shows a face, smoothed over time."""
    rows = dict(zip(track.detections, reader.read(track.detections), strict=True))
    faces = [detection for detection, row in rows.items() if row is not None]
    if len(faces) < min(2, len(rows)):  # a thing that passes for a face only once is none
        return []
    times = [face.frame.time or 0.0 for face in faces]
    shares = _smooth_over_time(np.array([rows[face] for face in faces]), times)
    return [
        (Segment(face, time, time), dict(zip(EMOTIONS, row, strict=True)))
        for face, time, row in zip(faces, times, shares.tolist(), strict=True)
    ]


def _smooth_over_time(shares: Shares, times: list[float]) -> Shares:
    """Return a running median over a second on either side, or less in a short track.

    An expression must fill half of that window, though speech may break it. The window ends where the track does, since
    a shot often ends before an expression has.
    """
    if len(times) < 4:
        return shares
    reach = min(round(_SHORTEST_EXPRESSION / np.median(np.diff(times))), len(times) // 2 - 1)
    windows = [shares[max(0, index - reach) : index + reach + 1] for index in range(len(shares))]
    medians = np.array([np.median(window, axis=0) for window in windows])
    return np.asarray(medians / medians.sum(axis=1, keepdims=True))
