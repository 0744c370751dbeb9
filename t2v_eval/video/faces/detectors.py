"""Face detectors. None needs torch."""

import math
import threading
from abc import ABC, abstractmethod
from functools import cache, cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from t2v_eval.errors import InputError
from t2v_eval.utils import hub
from t2v_eval.utils.files import sha256
from t2v_eval.video.faces.detection import SMALLEST_FACE, DrawnBox, FaceBox

YUNET_REPOSITORY = "opencv/face_detection_yunet"
YUNET_FILE = "face_detection_yunet_2023mar.onnx"
YUNET_SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
YUNET_REVISION = "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310"

_YUNET_LEAST_SCORE = 0.75

ScoredBox = tuple[float, FaceBox]


class Detector(ABC):
    """The interface of a face detector."""

    name: str  # with whatever tells its versions apart

    @abstractmethod
    def find(self, image: Image.Image) -> list[FaceBox]:
        """Return the boxes of the faces in an image, in its pixels. Thread-safe."""

    def find_again(self, image: Image.Image, lost: FaceBox) -> list[FaceBox]:
        """Search more leniently near `lost`, a face of the previous frame that `find` has missed.

        By default, give up.
        """
        return []


def create_detector(choice: str) -> Detector:
    """Create the detector of this name or YuNet file. `auto` is yunet, or yuface where only that can be had."""
    if choice == "cascade":
        return Cascade()
    if choice == "yuface" and not find_spec("yuface"):
        raise InputError(
            "face_detector=yuface is built only for Python 3.11 on x86-64 Linux and Windows. "
            "Elsewhere, --judge-set face_detector=yunet takes the same kind of network from the hub."
        )
    if choice == "yuface" or (choice == "auto" and find_spec("yuface") and not _can_fetch_yunet()):
        return YuFace()
    if choice == "auto":
        return YuNet()
    if choice == "yunet":
        return YuNet(_fetch_yunet())
    file = Path(choice).expanduser()
    if not file.is_file():
        raise InputError(f"--judge-set face_detector={choice}: give auto, yuface, yunet, cascade or a YuNet file.")
    return YuNet(file)


class YuFace(Detector):
    """YuNet as its makers compile it, weights included, in the `yuface` wheel: a quick sweep, then a close look.

    It misses some drawn faces, so those are found by their colours.
    """

    _SIDE, _CLOSE_SIDE = 640, 160  # it places a face best at 20 to 200 pixels, so a close-up needs the smaller pass
    _CANDIDATE_SCORE, _LEAST_SCORE_AGAIN, _LEAST_SCORE, _SURE_SCORE = 0.2, 0.6, 0.75, 0.88
    _MOST_RECHECKS = 6
    _PATCH_SIDE, _FACE_IN_PATCH = 256, 140
    _lock = threading.Lock()  # the library has one buffer for its results

    def __init__(self) -> None:
        self.name = f"yuface@{version('yuface')}"

    def find(self, image: Image.Image) -> list[FaceBox]:
        """Return the faces found at two scales, after a closer search around a few of the doubtful ones."""
        longest = max(image.size)
        main_shrink = max(1.0, longest / self._SIDE)
        candidates = []
        for shrink in {main_shrink, longest / self._CLOSE_SIDE}:
            candidates += self._search(image, shrink)
        candidates.sort(reverse=True)
        faces = _find_drawn_faces(image, main_shrink)
        faces += [(score, box) for score, box in candidates if score > self._SURE_SCORE]
        settled = [box for _, box in faces]
        most_settled = len(settled) + self._MOST_RECHECKS
        for score, box in candidates:  # a face that screams, hides behind its hands or is tiny scores low in the sweep
            if len(settled) < most_settled and box.size > SMALLEST_FACE * 0.7 and not any(map(box.covers, settled)):
                settled.append(box)
                faces += self._search_near(image, box)
            faces.append((score, box))
        return _suppress_overlaps([(score, box) for score, box in faces if score > self._LEAST_SCORE])

    def find_again(self, image: Image.Image, lost: FaceBox) -> list[FaceBox]:
        """Search around a face of the previous frame, and accept a lower score than `find` does."""
        candidates = self._search_near(image, lost)
        return _suppress_overlaps([(score, box) for score, box in candidates if score > self._LEAST_SCORE_AGAIN])

    def _search_near(self, image: Image.Image, near: FaceBox) -> list[ScoredBox]:
        """Search a resized patch around a box, and return the scored boxes that overlap it, in the image's pixels."""
        reach = round(near.size * self._PATCH_SIDE / self._FACE_IN_PATCH / 2)
        left, top = round(near.x) - reach, round(near.y) - reach
        in_patch = self._search(
            image.crop((left, top, left + 2 * reach, top + 2 * reach)), 2 * reach / self._PATCH_SIDE
        )
        in_image = [(score, FaceBox(left + x, top + y, size)) for score, (x, y, size) in in_patch]
        return [(score, box) for score, box in in_image if box.covers(near)]

    def _search(self, image: Image.Image, shrink: float) -> list[ScoredBox]:
        """Run the network on the image shrunk by a factor, and return scored boxes in the full image's pixels."""
        import yuface

        small = _shrunk(image, shrink)
        if min(small.size) < SMALLEST_FACE:
            return []
        with self._lock:
            scores, boxes, _ = yuface.detect(np.ascontiguousarray(np.asarray(small)[..., ::-1]), self._CANDIDATE_SCORE)
        return list(zip((scores / 100).tolist(), (_square_box(*box) for box in (boxes * shrink).tolist()), strict=True))


class YuNet(Detector):
    """YuNet from an ONNX file, run by OpenCV."""

    _SIDES = (1280, 320)  # it was trained on faces of up to 300 pixels, so a close-up needs the smaller pass

    def __init__(self, file: Path | None = None) -> None:
        """Load the network in `file`. Without one, the pinned file is fetched when it is first needed."""
        self._lock = threading.Lock()
        self._network = _load_yunet(file) if file else None
        self.name = f"yunet@{(sha256(file) if file else YUNET_SHA256)[:12]}"

    def find(self, image: Image.Image) -> list[FaceBox]:
        """Return the faces that the network finds at two scales, together with any drawn faces."""
        sides = {min(side, max(image.size)) for side in self._SIDES}
        faces = []
        for side in sorted(sides):
            faces += self._search(image, side)
        return _suppress_overlaps(faces + _find_drawn_faces(image, max(1.0, max(image.size) / 640)))

    def _search(self, image: Image.Image, side: int) -> list[ScoredBox]:
        """Run the network on the image shrunk to this longer side, and return scored boxes at the full size."""
        shrink = max(image.size) / side
        small = _shrunk(image, shrink)
        with self._lock:
            if self._network is None:
                self._network = _load_yunet(_fetch_yunet())
            self._network.setInputSize(small.size)
            _, rows = self._network.detect(np.ascontiguousarray(np.asarray(small)[..., ::-1]))
        if rows is None:
            return []
        return [(float(row[-1]), _square_box(*(row[:4] * shrink).tolist())) for row in rows]


class Cascade(Detector):
    """The frontal-face cascade in scikit-image's wheel: a quick sweep, then a close look at each match.

    It sees no drawn faces, so those are found by their colours.
    """

    name = "cascade@1"
    _WINDOW = 24
    _SWEPT_SIDE = 360
    _PATCH_SIDE, _FACE_IN_PATCH = 64, 36
    _LEAST_VOTES = 10
    _WINDOW_PER_FACE = 1.06

    @cached_property
    def _cascade(self) -> Any:
        from skimage import data, feature

        return feature.Cascade(data.lbp_frontal_face_cascade_filename())

    def find(self, image: Image.Image) -> list[FaceBox]:
        """Return the faces from a coarse sweep that a closer search confirms, together with any drawn faces."""
        grey = image.convert("L")
        shrink = max(1.0, min(grey.size) / self._SWEPT_SIDE)
        swept = self._matching_windows(_shrunk(grey, shrink), self._WINDOW, round(min(grey.size) / shrink), 1.2, 2.0)
        faces = _find_drawn_faces(image, shrink)
        for window in (swept * shrink).tolist():
            candidate = FaceBox(*window)
            if not any(face_box.covers(candidate) and face_box.size > candidate.size * 0.7 for _, face_box in faces):
                for _, closer in self._search_near(grey, candidate):
                    faces += self._search_near(
                        grey, closer
                    )  # a patch that is centred on the face places it more steadily
        return _suppress_overlaps(faces)

    def _search_near(self, grey: Image.Image, near: FaceBox) -> list[ScoredBox]:
        """Search a patch around a candidate, and return its refined box scored by the count of matching windows.

        The list is empty if too few match: a face matches many windows, a chance pattern few.
        """
        reach = round(near.size * self._PATCH_SIDE / self._FACE_IN_PATCH / 2)
        left, top = round(near.x) - reach, round(near.y) - reach
        patch = grey.crop((left, top, left + 2 * reach, top + 2 * reach)).resize((self._PATCH_SIDE, self._PATCH_SIDE))
        windows = self._matching_windows(patch, 27, 52, 1.1, 1.0)
        if len(windows):  # the cascade leans to one side
            mirrored = self._matching_windows(ImageOps.mirror(patch), 27, 52, 1.1, 1.0) * (-1, 1, 1) + (
                self._PATCH_SIDE,
                0,
                0,
            )
            windows = np.concatenate([windows, mirrored])
        if len(windows) < self._LEAST_VOTES:
            return []
        x, y, size = (windows.mean(axis=0) * 2 * reach / self._PATCH_SIDE).tolist()
        return [(len(windows), FaceBox(left + x, top + y, size / self._WINDOW_PER_FACE))]

    def _matching_windows(
        self, grey: Image.Image, min_size: int, max_size: int, scale_factor: float, step_ratio: float
    ) -> Any:
        """Return the centre x, centre y and size of each window that the cascade matches, ungrouped.

        scikit-image's own grouping splits one face into several.
        """
        if min(grey.size) <= min_size or max_size <= min_size:
            return np.empty((0, 3))
        matches = self._cascade.detect_multi_scale(
            np.array(grey),
            scale_factor,
            step_ratio,
            (min_size, min_size),
            (max_size, max_size),
            0,
            intersection_score_threshold=2,
        )
        rows = [
            (match["c"] + match["width"] / 2, match["r"] + match["height"] / 2, match["width"]) for match in matches
        ]
        return np.array(rows).reshape(-1, 3)


def _fetch_yunet() -> Path:
    """Return the path of the pinned YuNet file, downloading it unless it is cached."""
    from huggingface_hub import hf_hub_download

    try:
        with hub.fetching(YUNET_REPOSITORY):
            return Path(hf_hub_download(YUNET_REPOSITORY, YUNET_FILE, revision=YUNET_REVISION))
    except InputError as error:
        raise InputError(
            f"Cannot get the face detector. {error} Or copy {YUNET_FILE} here, and give its path as --judge-set "
            "face_detector=FILE."
        ) from error


@cache
def _can_fetch_yunet() -> bool:
    try:
        _fetch_yunet()
    except InputError:
        return False
    return True


def _load_yunet(file: Path) -> Any:
    """Load a YuNet file with OpenCV and try it once. Raises `InputError` if it is not such a model."""
    import cv2

    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        network = cv2.FaceDetectorYN.create(str(file), "", (64, 64), _YUNET_LEAST_SCORE)
        network.detect(np.zeros((64, 64, 3), np.uint8))
    except cv2.error as error:
        raise InputError(f"{file} is not a YuNet model. Download {YUNET_FILE} from {YUNET_REPOSITORY}.") from error
    finally:
        cv2.utils.logging.setLogLevel(level)
    return network


def _find_drawn_faces(image: Image.Image, shrink: float) -> list[ScoredBox]:
    """Find drawn faces in a shrunk copy of the image, and return their full-size boxes with an infinite score."""
    from t2v_eval.video.faces.drawn import drawn_faces

    boxes = drawn_faces(_shrunk(image, shrink))
    return [(math.inf, DrawnBox(x * shrink, y * shrink, size * shrink)) for x, y, size in boxes]


def _square_box(left: float, top: float, width: float, height: float) -> FaceBox:
    """Return the square with the same centre and area as a rectangle."""
    return FaceBox(left + width / 2, top + height / 2, (width * height) ** 0.5)


def _shrunk(image: Image.Image, factor: float) -> Image.Image:
    """Return the image with both sides divided by a factor."""
    return image.resize(
        (max(1, round(image.width / factor)), max(1, round(image.height / factor))), Image.Resampling.BILINEAR
    )


def _suppress_overlaps(faces: list[ScoredBox]) -> list[FaceBox]:
    """Apply non-maximum suppression: keep the best-scored box of each overlapping group, from left to right.

    Boxes that are too small to read are dropped.
    """
    kept: list[FaceBox] = []
    for _, face_box in sorted(faces, reverse=True):
        if face_box.size >= SMALLEST_FACE and not any(face_box.covers(other) for other in kept):
            kept.append(face_box)
    return sorted(kept)
