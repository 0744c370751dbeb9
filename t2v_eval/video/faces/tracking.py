"""Following faces through a video, also across cuts, and picking the moments at which each one differs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from PIL import Image

from t2v_eval.video.faces.detection import Detection, DrawnBox, FaceBox
from t2v_eval.video.faces.detectors import Detector
from t2v_eval.video.frame import Frame

# Differences of colour, in levels of the channel that differs most, for hair, skin and clothes.
_ALIKE = np.array([30, 24, 30])
_IN_PLACE = 2.0  # a face that stayed where it was may change this many times more, as the light moves
_MANY_FRAMES = 8
_NO_MATCH_COST = 100.0
_UNCHANGED = 2.0  # levels; coding noise stays below it
_THUMBNAIL = 24
_SAME_LOOK = 0.004  # one less the correlation of two thumbnails


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch in which a face looks much the same, and its most typical sighting."""

    detection: Detection
    start: float
    end: float
    frames: int = 1  # in which the face was found


@dataclass(eq=False)
class Track:
    detections: list[Detection] = field(default_factory=list)

    @property
    def clearest(self) -> Detection:
        """The sighting that shows most of the figure, and of those a large one."""
        return max(self.detections, key=lambda one: (one.shows_chest, round(np.log2(one.face_box.size))))

    @property
    def is_drawn(self) -> bool:
        return 2 * sum(isinstance(one.face_box, DrawnBox) for one in self.detections) > len(self.detections)

    def beside(self, other: "Track") -> list[tuple[FaceBox, FaceBox]]:
        """Both faces, in each frame that has both."""
        theirs = {one.frame.index: one.face_box for one in other.detections}
        return [(one.face_box, theirs[one.frame.index]) for one in self.detections if one.frame.index in theirs]

    def segments(self, most: int) -> list[Segment]:
        """Segment the track by merging neighbours (Ward's rule) until at most `most` remain, no two adjacent alike."""
        looks = np.array([_look(one.face()) for one in self.detections])
        edges = list(range(len(looks) + 1))
        while len(edges) > 2:
            means = np.array([looks[start:end].mean(axis=0) for start, end in pairwise(edges)])
            gaps, sizes = (np.diff(means, axis=0) ** 2).mean(axis=1) / 2, np.diff(edges)
            if gaps.min() < _SAME_LOOK:
                del edges[gaps.argmin() + 1]
            elif len(sizes) > most:
                del edges[(gaps * sizes[1:] * sizes[:-1] / (sizes[1:] + sizes[:-1])).argmin() + 1]
            else:
                break
        segments = []
        for start, end in pairwise(edges):
            typical = start + int(((looks[start:end] - looks[start:end].mean(axis=0)) ** 2).sum(axis=1).argmin())
            first, last = self.detections[start].frame, self.detections[end - 1].frame
            segments.append(Segment(self.detections[typical], first.time or 0.0, last.time or 0.0, end - start))
        return segments


def track_faces(frames: Sequence[Frame], detector: Detector) -> list[Track]:
    """One track for each person whose face is found, the most prominent first."""
    from scipy.optimize import linear_sum_assignment

    tracks: list[Track] = []
    previous: list[Detection] = []
    for frame, face_boxes in zip(frames, _face_boxes(frames, detector), strict=True):
        detections = [_steadied(Detection(frame, face_box), previous) for face_box in face_boxes]
        costs = np.array([[_cost(one, track, previous) for track in tracks] for one in detections])
        costs = costs.reshape(len(detections), len(tracks))
        matches = dict(zip(*linear_sum_assignment(costs), strict=True))
        for row, one in enumerate(detections):
            if row in matches and costs[row, matches[row]] < _NO_MATCH_COST:
                tracks[matches[row]].detections.append(one)
            else:
                tracks.append(Track([one]))
        previous = detections
    # A face in one sample of many is more often a chance pattern than a person, and too brief to act.
    tracks = [track for track in tracks if len(track.detections) > 1 or len(frames) < _MANY_FRAMES]
    return sorted(tracks, key=lambda track: -sum(one.face_box.size for one in track.detections))


def whole_frames(frames: Sequence[Frame]) -> Track:
    """A track that takes each whole frame as the face, for when no face is found in them."""
    return Track([Detection(f, FaceBox(f.image.width / 2, f.image.height / 2, max(f.image.size))) for f in frames])


def colour_gaps(one: Detection, others: Sequence[Detection]) -> np.ndarray:
    """For each other sighting, how far hair, skin or clothes differ. Up to 1 they look alike."""
    differences = np.abs(one.colours - [other.colours for other in others]).max(axis=2) / _ALIKE
    return np.asarray(np.nanmax(differences, axis=1))


def _steadied(new: Detection, previous: list[Detection]) -> Detection:
    """The detection with its last box if the head has not moved: boxes jitter more than a slight smile moves a face."""
    for old in previous:
        if old.face_box.covers(new.face_box) and old.frame.image.size == new.frame.image.size:
            kept = Detection(new.frame, old.face_box)
            if np.abs(_thumbnail(kept.face()) - _thumbnail(old.face())).mean() < _UNCHANGED:
                return kept
    return new


def _face_boxes(frames: Sequence[Frame], detector: Detector) -> Iterator[list[FaceBox]]:
    """The face boxes of each frame. A frame that is like the last one searched reuses its boxes."""
    searched, face_boxes = np.empty(0), list[FaceBox]()
    for frame in frames:
        coarse = np.asarray(frame.image.convert("L").reduce(8), float)
        if coarse.shape != searched.shape or np.abs(coarse - searched).max() > 2 * _UNCHANGED:
            searched, earlier, face_boxes = coarse, face_boxes, detector.find(frame.image)
            for lost in (one for one in earlier if not any(map(one.covers, face_boxes))):
                again = detector.find_again(frame.image, lost)
                face_boxes += [one for one in again if not any(map(one.covers, face_boxes))]
        yield face_boxes


def _cost(new: Detection, track: Track, previous: list[Detection]) -> float:
    """The cost of assigning a detection to a track, by colour. Position decides between people who look alike."""
    last = track.detections[-1]
    moved = math.dist(new.face_box[:2], last.face_box[:2]) / last.face_box.size
    is_recent = last in previous or (new.frame.time or 0) - (last.frame.time or 0) <= 1
    stayed = is_recent and moved < 1.5 and 0.7 < new.face_box.size / last.face_box.size < 1.4
    unlike = float(colour_gaps(new, track.detections).min()) / (_IN_PLACE if stayed else 1)
    return unlike + min(moved, 3) / 10 if unlike < 1 else _NO_MATCH_COST


def _thumbnail(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L").resize((_THUMBNAIL, _THUMBNAIL), Image.Resampling.BILINEAR), float).ravel()


def _look(image: Image.Image) -> np.ndarray:
    pixels = _thumbnail(image)
    return np.asarray((pixels - pixels.mean()) / (pixels.std() + 1))
