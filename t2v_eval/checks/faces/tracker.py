"""The people in a video, found once however many checks and votes ask for them."""

import math
from typing import Any
from weakref import WeakKeyDictionary

from t2v_eval.core import Record
from t2v_eval.video.faces.cuts import cut_times
from t2v_eval.video.faces.detectors import create_detector
from t2v_eval.video.faces.tracking import Track, track_faces
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

_FEWEST_FRAMES, _MOST_FRAMES = 8, 96
_FRAMES_PER_SECOND = 3  # that are searched for faces
_FULL_HD = 1920
_TRACKS_BY_VIDEO: WeakKeyDictionary[Video, dict[tuple[str, bool], list[Track]]] = WeakKeyDictionary()


class TrackerSettings(Record):
    face_detector: str = "auto"


class FaceTracker:
    """Finds and follows the faces in a video. With `across_cuts`, a track may go on past a cut."""

    def __init__(self, settings: TrackerSettings, across_cuts: bool = False) -> None:
        self._across_cuts = across_cuts
        self._detector = create_detector(settings.face_detector)
        self.settings: dict[str, Any] = {"detector": self._detector.name, "fps": _FRAMES_PER_SECOND}

    def frames(self, video: Video) -> tuple[Frame, ...]:
        """Return the evenly spaced frames that are searched for faces."""
        count = min(max(math.ceil(video.info.duration * _FRAMES_PER_SECOND), _FEWEST_FRAMES), _MOST_FRAMES)
        return video.sample(Sampling(count, max_side=_FULL_HD))

    def tracks(self, video: Video) -> list[Track]:
        """Return the video's face tracks, which are computed once and cached."""
        cached, key = _TRACKS_BY_VIDEO.setdefault(video, {}), (self._detector.name, self._across_cuts)
        if key not in cached:
            cuts = None if self._across_cuts else cut_times(video)
            cached[key] = track_faces(self.frames(video), self._detector, cuts)
        return cached[key]
