"""Following faces through each shot of a video, and picking the moments at which each one differs."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from PIL import Image

from t2v_eval.video.faces.detection import Detection, DrawnBox, FaceBox
from t2v_eval.video.faces.detectors import Detector
from t2v_eval.video.faces.flaws import Quality
from t2v_eval.video.frame import Frame

# Differences of colour, in levels of the channel that differs most, for hair, skin and clothes.
_ALIKE = np.array([30, 24, 30])
_IN_PLACE = 2.0  # a face that stayed where it was may change this many times more, as the light moves
_MANY_FRAMES = 8
_NO_MATCH_COST = 100.0
_UNCHANGED = 2.0  # levels; coding noise stays below it
_THUMBNAIL = 24
_FACE_ALONE = 0.8  # face sizes: a square with no background in it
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
    absent_for: float = 0.0  # seconds from the video's first sound frame to this face's first sighting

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


def track_faces(frames: Sequence[Frame], detector: Detector, cuts: Sequence[float] = ()) -> list[Track]:
    """One track for each person in each shot, the most prominent first. Flawed sightings are left out."""
    found = [
        [Detection(frame, face_box) for face_box in face_boxes]
        for frame, face_boxes in zip(frames, _face_boxes(frames, detector), strict=True)
    ]
    flawed = _flawed([detection for detections in found for detection in detections])
    shots: list[list[list[Detection]]] = [[] for _ in range(len(cuts) + 1)]
    for frame, detections in zip(frames, found, strict=True):
        shots[bisect_right(cuts, frame.time or 0.0)].append([one for one in detections if one not in flawed])
    tracks = [track for shot in shots for track in _follow(shot)]
    # A face in one sample of many is more often a chance pattern than a person, and too brief to act.
    tracks = [track for track in tracks if len(track.detections) > 1 or len(frames) < _MANY_FRAMES]
    spoilt = {detection.frame.index for detection in flawed}
    for track in tracks:
        track.absent_for = _absent_for(track, [frame for frame in frames if frame.index not in spoilt])
    return sorted(tracks, key=lambda track: -sum(one.face_box.size for one in track.detections))


def _follow(shot: Sequence[list[Detection]]) -> list[Track]:
    """Link the detections of a shot's frames into tracks."""
    from scipy.optimize import linear_sum_assignment

    tracks: list[Track] = []
    previous: list[Detection] = []
    for found in shot:
        detections = [_steadied(one, previous) for one in found]
        costs = np.array([[_cost(one, track, previous) for track in tracks] for one in detections])
        costs = costs.reshape(len(detections), len(tracks))
        matches = dict(zip(*linear_sum_assignment(costs), strict=True))
        for row, one in enumerate(detections):
            if row in matches and costs[row, matches[row]] < _NO_MATCH_COST:
                tracks[matches[row]].detections.append(one)
            else:
                tracks.append(Track([one]))
        previous = detections
    return tracks


def _flawed(detections: Sequence[Detection]) -> set[Detection]:
    """The sightings that are blurred, faded or overexposed beside two others of the same size and place."""
    quality = {one: Quality.of(one.square(_FACE_ALONE)) for one in detections}
    flawed = set()
    for one in detections:
        box = one.face_box
        alike = [other for other in detections if box.covers(other.face_box) and _same_size(box, other.face_box)]
        if sum(quality[one].is_flawed_copy_of(quality[other]) for other in alike) >= 2:
            flawed.add(one)
    return flawed


def _absent_for(track: Track, frames: Sequence[Frame]) -> float:
    """A face cannot be found in a black or blurred opening, so that does not count as time without it."""
    first = track.detections[0].frame
    earlier = [frame for frame in frames if frame.index < first.index]
    reference = Quality.of(first.image)
    sound = next((frame for frame in earlier if not Quality.of(frame.image).is_worse_than(reference)), first)
    return (first.time or 0.0) - (sound.time or 0.0)


def _same_size(one: FaceBox, other: FaceBox) -> bool:
    return 0.7 < one.size / other.size < 1.4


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
    stayed = is_recent and moved < 1.5 and _same_size(new.face_box, last.face_box)
    unlike = float(colour_gaps(new, track.detections).min()) / (_IN_PLACE if stayed else 1)
    return unlike + min(moved, 3) / 10 if unlike < 1 else _NO_MATCH_COST


def _thumbnail(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L").resize((_THUMBNAIL, _THUMBNAIL), Image.Resampling.BILINEAR), float).ravel()


def _look(image: Image.Image) -> np.ndarray:
    pixels = _thumbnail(image)
    return np.asarray((pixels - pixels.mean()) / (pixels.std() + 1))
