"""Following faces through each shot of a video, and picking the moments at which each one differs."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np
from PIL import Image

from t2v_eval.video.faces.detection import Detection, DrawnBox, FaceBox
from t2v_eval.video.faces.detectors import Detector
from t2v_eval.video.faces.flaws import Quality
from t2v_eval.video.frame import Frame

# Differences of colour, in levels of the channel that differs most, for hair, skin and clothes.
_COLOUR_TOLERANCE = np.array([30, 24, 30])
_IN_PLACE_LENIENCE = 2.0  # a face that stayed where it was may change this many times more, as the light moves
_MANY_FRAMES = 8
_LONGEST_STEP = 1 / 3  # of the frame's width, that a face moves from one sample of a shot to the next
_NOISE_LEVELS = 2.0  # levels; coding noise stays below it
_THUMBNAIL_SIDE = 24
_FACE_ALONE = 0.8  # face sizes: a square with no background in it
_SAME_LOOK_DISTANCE = 0.004  # one less the correlation of two thumbnails


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch of a track in which the face looks much the same, and its most typical detection."""

    detection: Detection
    start: float
    end: float
    frames: int = 1  # in which the face was found


@dataclass(eq=False)
class Track:
    """One person's detections within one shot, in order of time."""

    detections: list[Detection] = field(default_factory=list)
    absent_for: float = 0.0  # seconds from the video's first usable frame to this face's first detection

    @property
    def clearest(self) -> Detection:
        """The middle one of the detections that show the most: with the chest in view if any has it, and large.

        At either end of a track, a face is often half hidden, turning or blurred.
        """
        views = [(detection.shows_chest, round(np.log2(detection.face_box.size))) for detection in self.detections]
        best_view = max(views)
        best = [detection for detection, view in zip(self.detections, views, strict=True) if view == best_view]
        return best[len(best) // 2]

    @property
    def is_drawn(self) -> bool:
        """Whether most of the detections are of a drawn face."""
        return 2 * sum(isinstance(detection.face_box, DrawnBox) for detection in self.detections) > len(self.detections)

    def beside(self, other: "Track") -> list[tuple[FaceBox, FaceBox]]:
        """Return this track's box and the other's, for each frame that has both."""
        other_boxes = {detection.frame.index: detection.face_box for detection in other.detections}
        return [
            (detection.face_box, other_boxes[detection.frame.index])
            for detection in self.detections
            if detection.frame.index in other_boxes
        ]

    def is_seen_with(self, other: "Track") -> bool:
        """Whether the two appear together, and so are two people. One frame of a dissolve may show a person twice."""
        return len(self.beside(other)) >= min(2, len(self.detections), len(other.detections))

    def segments(self, most: int) -> list[Segment]:
        """Split the track into at most `most` segments in which the face looks the same.

        Neighbours that look alike are always merged. Beyond that, Ward's rule chooses which to merge.
        """
        thumbnails = np.array([_normalised_thumbnail(detection.face()) for detection in self.detections])
        boundaries = list(range(len(thumbnails) + 1))
        while len(boundaries) > 2:
            means = np.array([thumbnails[start:end].mean(axis=0) for start, end in pairwise(boundaries)])
            distances, sizes = (np.diff(means, axis=0) ** 2).mean(axis=1) / 2, np.diff(boundaries)
            if distances.min() < _SAME_LOOK_DISTANCE:
                del boundaries[distances.argmin() + 1]
            elif len(sizes) > most:
                del boundaries[(distances * sizes[1:] * sizes[:-1] / (sizes[1:] + sizes[:-1])).argmin() + 1]
            else:
                break
        segments = []
        for start, end in pairwise(boundaries):
            typical = start + int(
                ((thumbnails[start:end] - thumbnails[start:end].mean(axis=0)) ** 2).sum(axis=1).argmin()
            )
            first, last = self.detections[start].frame, self.detections[end - 1].frame
            segments.append(Segment(self.detections[typical], first.time or 0.0, last.time or 0.0, end - start))
        return segments


def track_faces(frames: Sequence[Frame], detector: Detector, cuts: Sequence[float] | None = None) -> list[Track]:
    """Detect faces and return a track for each person in each shot, the most prominent first.

    `cuts` are the times at which shots begin. Without them a track goes on past a cut, wherever its face turns up.
    Blurred, faded and overexposed detections are left out.
    """
    detections_by_frame = []
    for frame, face_boxes in zip(frames, _detect_faces(frames, detector), strict=True):
        detections_by_frame.append([Detection(frame, face_box) for face_box in face_boxes])
    flawed = _flawed_detections(list(chain.from_iterable(detections_by_frame)))

    shots: list[list[list[Detection]]] = [[] for _ in range(len(cuts or []) + 1)]
    for frame, detections in zip(frames, detections_by_frame, strict=True):
        usable = [detection for detection in detections if detection not in flawed]
        shots[bisect_right(cuts or [], frame.time or 0.0)].append(usable)
    tracks = [track for shot in shots for track in _link_detections(shot, may_jump=cuts is None)]
    # A face in one sample of many is more often a chance pattern than a person, and too brief to act.
    tracks = [track for track in tracks if len(track.detections) > 1 or len(frames) < _MANY_FRAMES]

    flawed_indexes = {detection.frame.index for detection in flawed}
    usable_frames = [frame for frame in frames if frame.index not in flawed_indexes]
    for track in tracks:
        track.absent_for = _seconds_before_first_seen(track, usable_frames)
    return sorted(tracks, key=lambda track: -sum(detection.face_box.size for detection in track.detections))


def whole_frames(frames: Sequence[Frame]) -> Track:
    """Return a track that takes each whole frame as the face, for when no face is found in them."""
    detections = []
    for frame in frames:
        width, height = frame.image.size
        detections.append(Detection(frame, FaceBox(width / 2, height / 2, max(width, height))))
    return Track(detections)


def colour_distances(detection: Detection, others: Sequence[Detection]) -> np.ndarray:
    """Return, for each other detection, the largest difference in hair, skin or clothes. Up to 1 they look alike."""
    differences = np.abs(detection.colours - [other.colours for other in others]).max(axis=2) / _COLOUR_TOLERANCE
    return np.asarray(np.nanmax(differences, axis=1))


def _link_detections(shot: Sequence[list[Detection]], may_jump: bool) -> list[Track]:
    """Link the detections in a shot's frames into tracks, taking the surest links in each frame first.

    The cheapest assignment of all faces at once would swap two people rather than leave one of them unlinked.
    """
    tracks: list[Track] = []
    previous: list[Detection] = []
    for frame_detections in shot:
        detections = [_stabilised(detection, previous) for detection in frame_detections]
        costs = {
            (detection, track): _link_cost(detection, track, previous, may_jump)
            for detection in detections
            for track in tracks
        }
        unlinked = list(detections)
        for detection, track in sorted(costs, key=costs.__getitem__):
            is_free = detection in unlinked and track.detections[-1] not in detections
            if is_free and costs[detection, track] < math.inf:
                track.detections.append(detection)
                unlinked.remove(detection)
        tracks += [Track([detection]) for detection in unlinked]
        previous = detections
    return tracks


def _flawed_detections(detections: Sequence[Detection]) -> set[Detection]:
    """Return the detections that are blurred, faded or overexposed compared with two others of that size and place."""
    quality = {detection: Quality.of(detection.square(_FACE_ALONE)) for detection in detections}
    flawed = set()
    for detection in detections:
        box = detection.face_box
        alike = [other for other in detections if box.covers(other.face_box) and _same_size(box, other.face_box)]
        if sum(quality[detection].is_flawed_copy_of(quality[other]) for other in alike) >= 2:
            flawed.add(detection)
    return flawed


def _seconds_before_first_seen(track: Track, frames: Sequence[Frame]) -> float:
    """Return the seconds from the first usable frame to the track's first detection.

    A face cannot be found in a black or blurred opening, so that does not count as time without it.
    """
    first = track.detections[0].frame
    earlier = [frame for frame in frames if frame.index < first.index]
    reference = Quality.of(first.image)
    first_usable = next((frame for frame in earlier if not Quality.of(frame.image).is_worse_than(reference)), first)
    return (first.time or 0.0) - (first_usable.time or 0.0)


def _same_size(box: FaceBox, other: FaceBox) -> bool:
    """Whether two boxes are of roughly the same size."""
    return 0.7 < box.size / other.size < 1.4


def _stabilised(new: Detection, previous: list[Detection]) -> Detection:
    """Return the detection with the previous frame's box if the head has not moved.

    Boxes jitter more than a slight smile moves a face.
    """
    for old in previous:
        if old.face_box.covers(new.face_box) and old.frame.image.size == new.frame.image.size:
            kept = Detection(new.frame, old.face_box)
            if np.abs(_thumbnail(kept.face()) - _thumbnail(old.face())).mean() < _NOISE_LEVELS:
                return kept
    return new


def _detect_faces(frames: Sequence[Frame], detector: Detector) -> Iterator[list[FaceBox]]:
    """Yield the face boxes of each frame. A frame that is like the last one searched reuses its boxes."""
    last_searched = np.empty(0)
    face_boxes: list[FaceBox] = []
    for frame in frames:
        coarse = np.asarray(frame.image.convert("L").reduce(8), float)
        if coarse.shape != last_searched.shape or np.abs(coarse - last_searched).max() > 2 * _NOISE_LEVELS:
            last_searched = coarse
            previous_boxes = face_boxes
            face_boxes = detector.find(frame.image)
            for previous_box in previous_boxes:
                if not any(map(previous_box.covers, face_boxes)):
                    recovered = detector.find_again(frame.image, previous_box)
                    face_boxes += [box for box in recovered if not any(map(box.covers, face_boxes))]
        yield face_boxes


def _link_cost(new: Detection, track: Track, previous: list[Detection], may_jump: bool) -> float:
    """Return the cost of adding a detection to a track, which is infinite if it is someone else.

    A face that stayed in its place comes before any that only has the same colours, as all do in coloured light.
    """
    last = track.detections[-1]
    step = math.dist(new.face_box[:2], last.face_box[:2])
    if last in previous and step > _LONGEST_STEP * new.frame.image.width and not may_jump:
        return math.inf
    moved = step / last.face_box.size
    is_recent = last in previous or (new.frame.time or 0) - (last.frame.time or 0) <= 1
    stayed = is_recent and moved < 1.5 and _same_size(new.face_box, last.face_box)
    colour_gap = float(colour_distances(new, track.detections).min()) / (_IN_PLACE_LENIENCE if stayed else 1)
    if colour_gap >= 1:
        return math.inf
    return colour_gap + min(moved, 3) / 10 + (0 if stayed else 1)


def _thumbnail(image: Image.Image) -> np.ndarray:
    """Return the pixels of a small grey copy of the image, as a flat array."""
    return np.asarray(
        image.convert("L").resize((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), Image.Resampling.BILINEAR), float
    ).ravel()


def _normalised_thumbnail(image: Image.Image) -> np.ndarray:
    """Return the image's thumbnail with its brightness and contrast standardised."""
    pixels = _thumbnail(image)
    return np.asarray((pixels - pixels.mean()) / (pixels.std() + 1))
