"""The people in a video, found once however many checks and votes ask for them."""

import math
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import Field

from t2v_eval.core import Record
from t2v_eval.video.faces.cuts import cut_times
from t2v_eval.video.faces.detectors import create_detector
from t2v_eval.video.faces.tracking import Track, track_faces
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

_FEWEST_FRAMES, _MOST_FRAMES = 8, 96
_FULL_HD = 1920
_FOUND: WeakKeyDictionary[Video, dict[tuple[str, float, bool], list[Track]]] = WeakKeyDictionary()


class TrackerSettings(Record):
    face_detector: str = "auto"
    face_fps: float = Field(default=3, gt=0, le=30)


class FaceTracker:
    def __init__(self, settings: TrackerSettings, across_cuts: bool = False) -> None:
        self._across_cuts = across_cuts
        self._detector = create_detector(settings.face_detector)
        self._fps = settings.face_fps
        self.settings: dict[str, Any] = {"detector": self._detector.name, "fps": self._fps}

    def frames(self, video: Video) -> tuple[Frame, ...]:
        count = min(max(math.ceil(video.info.duration * self._fps), _FEWEST_FRAMES), _MOST_FRAMES)
        return video.sample(Sampling(count, max_side=_FULL_HD))

    def tracks(self, video: Video) -> list[Track]:
        found, key = _FOUND.setdefault(video, {}), (self._detector.name, self._fps, self._across_cuts)
        if key not in found:
            found[key] = track_faces(self.frames(video), self._detector, [] if self._across_cuts else cut_times(video))
        return found[key]
