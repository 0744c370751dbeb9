"""Reads every sighting of a face with the trained reader."""

import numpy as np
from scipy.ndimage import median_filter

from t2v_eval.checks.faces.reading import Emotions
from t2v_eval.core import EMOTIONS
from t2v_eval.judges.face_reader.network import FaceNetwork
from t2v_eval.judges.face_reader.plugin import PluggedReader
from t2v_eval.video.faces.tracking import Segment, Track

_CROP = 0.95  # face sizes


def read_track(network: FaceNetwork | PluggedReader, track: Track) -> list[tuple[Segment, Emotions]]:
    """Each reading is the median of three sightings, so that a blink or a spoken vowel is no expression."""
    raw = np.array([network.read(one.square(_CROP)) for one in track.detections])
    smooth = median_filter(raw, (3, 1), mode="nearest")
    if len(raw) > 2:  # the first and last sightings are the worst: the face is turning, or fading in or out
        smooth[[0, -1]] = smooth[[1, -2]]
    smooth /= smooth.sum(axis=1, keepdims=True)
    return [
        (Segment(one, one.frame.time or 0.0, one.frame.time or 0.0), dict(zip(EMOTIONS, shares, strict=True)))
        for one, shares in zip(track.detections, smooth.tolist(), strict=True)
    ]
