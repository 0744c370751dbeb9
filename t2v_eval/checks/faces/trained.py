"""Reads every detection of a face with the trained reader, and smooths the readings over time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from t2v_eval.checks.faces.reading import Readings
from t2v_eval.core import EMOTIONS
from t2v_eval.judges.face_reader.network import FaceNetwork
from t2v_eval.judges.face_reader.plugin import PluggedReader
from t2v_eval.video.faces.tracking import Segment, Track

Shares = NDArray[np.float64]  # a row for each detection, and a column for each emotion

CROP = 0.95  # face sizes
_SHORTEST_EXPRESSION = 1.0  # seconds. Speech, a blink and a turn of the head make an emotion likely for less.
_NEUTRAL = list(EMOTIONS).index("neutral")


def read_track(network: FaceNetwork | PluggedReader, track: Track) -> Readings:
    """Return the network's emotion probabilities for each detection in the track, smoothed over time."""
    times = [detection.frame.time or 0.0 for detection in track.detections]
    shares = _smooth_over_time(
        np.array([network.read(detection.square(CROP)) for detection in track.detections]), times
    )
    return [
        (Segment(detection, time, time), dict(zip(EMOTIONS, row, strict=True)))
        for detection, time, row in zip(track.detections, times, shares.tolist(), strict=True)
    ]


def _smooth_over_time(shares: Shares, times: list[float]) -> Shares:
    """Remove brief peaks and dips from the probabilities. What a peak had goes to neutral."""
    if len(times) < 3:
        return shares
    window = min(round(_SHORTEST_EXPRESSION / np.median(np.diff(times))) + 1, len(times) // 2)
    window = max(window, 2)
    steady = -_without_peaks(-_without_peaks(shares, window), window)
    steady[:, _NEUTRAL] = 0
    steady[:, _NEUTRAL] = np.maximum(1 - steady.sum(axis=1), 0)
    return np.asarray(steady / steady.sum(axis=1, keepdims=True))


def _without_peaks(shares: Shares, window: int) -> Shares:
    """Return for each row the highest level that holds throughout some window around it (morphological opening)."""
    levels = sliding_window_view(shares, window, axis=0).min(axis=-1)
    return np.array([levels[max(0, index - window + 1) : index + 1].max(axis=0) for index in range(len(shares))])
