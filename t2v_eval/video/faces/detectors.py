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


class Detector(ABC):
    name: str  # with whatever tells its versions apart

    @abstractmethod
    def find(self, image: Image.Image) -> list[FaceBox]:
        """The faces, in the image's own pixels. Thread-safe."""

    def find_again(self, image: Image.Image, lost: FaceBox) -> list[FaceBox]:
        """The face that was at this place a moment ago, if it is still there though `find` has missed it."""
        return []


class YuFace(Detector):
    """YuNet as its makers compile it, weights included, in the `yuface` wheel: a quick sweep, then a close look.

    It misses some drawn faces, so those are found by their colours.
    """

    _SIDE, _CLOSE_SIDE = 640, 160  # it places a face best at 20 to 200 pixels, so a close-up needs the smaller pass
    _DOUBTFUL, _LEAST_AGAIN, _LEAST_SCORE, _SURE = 0.2, 0.6, 0.75, 0.88
    _MOST_DOUBTFUL = 6
    _PATCH, _FACE_IN_PATCH = 256, 140
    _lock = threading.Lock()  # the library has one buffer for its results

    def __init__(self) -> None:
        self.name = f"yuface@{version('yuface')}"

    def find(self, image: Image.Image) -> list[FaceBox]:
        longest = max(image.size)
        shrinks = {max(1.0, longest / self._SIDE), longest / self._CLOSE_SIDE}
        swept = sorted((one for shrink in shrinks for one in self._search(image, shrink)), reverse=True)
        found = _drawn(image, max(1.0, longest / self._SIDE)) + [one for one in swept if one[0] > self._SURE]
        looked = [face_box for _, face_box in found]
        most = len(looked) + self._MOST_DOUBTFUL
        for score, near in swept:  # a face that screams, hides behind its hands or is tiny scores low in the sweep
            if len(looked) < most and near.size > SMALLEST_FACE * 0.7 and not any(map(near.covers, looked)):
                looked.append(near)
                found += self._confirm(image, near)
            found.append((score, near))
        return _distinct([one for one in found if one[0] > self._LEAST_SCORE])

    def find_again(self, image: Image.Image, lost: FaceBox) -> list[FaceBox]:
        return _distinct([one for one in self._confirm(image, lost) if one[0] > self._LEAST_AGAIN])

    def _confirm(self, image: Image.Image, near: FaceBox) -> list[tuple[float, FaceBox]]:
        reach = round(near.size * self._PATCH / self._FACE_IN_PATCH / 2)
        left, top = round(near.x) - reach, round(near.y) - reach
        found = self._search(image.crop((left, top, left + 2 * reach, top + 2 * reach)), 2 * reach / self._PATCH)
        placed = [(score, FaceBox(left + x, top + y, size)) for score, (x, y, size) in found]
        return [one for one in placed if one[1].covers(near)]

    def _search(self, image: Image.Image, shrink: float) -> list[tuple[float, FaceBox]]:
        import yuface

        small = _shrunk(image, shrink)
        if min(small.size) < SMALLEST_FACE:
            return []
        with self._lock:
            scores, boxes, _ = yuface.detect(np.ascontiguousarray(np.asarray(small)[..., ::-1]), self._DOUBTFUL)
        return list(zip((scores / 100).tolist(), (_square(*box) for box in (boxes * shrink).tolist()), strict=True))


class YuNet(Detector):
    """YuNet from an ONNX file, run by OpenCV."""

    _SIDES = (1280, 320)  # it was trained on faces of up to 300 pixels, so a close-up needs the smaller pass

    def __init__(self, file: Path | None = None) -> None:
        """Without a file it is the pinned one, which is fetched when it is first needed."""
        self._lock = threading.Lock()
        self._network = _load_yunet(file) if file else None
        self.name = f"yunet@{(sha256(file) if file else YUNET_SHA256)[:12]}"

    def find(self, image: Image.Image) -> list[FaceBox]:
        sides = {min(side, max(image.size)) for side in self._SIDES}
        found = [one for side in sorted(sides) for one in self._search(image, side)]
        return _distinct(found + _drawn(image, max(1.0, max(image.size) / 640)))

    def _search(self, image: Image.Image, side: int) -> list[tuple[float, FaceBox]]:
        shrink = max(image.size) / side
        small = _shrunk(image, shrink)
        with self._lock:
            if self._network is None:
                self._network = _load_yunet(_fetch_yunet())
            self._network.setInputSize(small.size)
            _, rows = self._network.detect(np.ascontiguousarray(np.asarray(small)[..., ::-1]))
        return [(float(row[-1]), _square(*(row[:4] * shrink).tolist())) for row in ([] if rows is None else rows)]


class Cascade(Detector):
    """The frontal-face cascade in scikit-image's wheel: a quick sweep, then a close look at each match.

    It sees no drawn faces, so those are found by their colours.
    """

    name = "cascade@1"
    _WINDOW = 24
    _SWEPT_SIDE = 360
    _PATCH, _FACE_IN_PATCH = 64, 36
    _LEAST_VOTES = 10
    _WINDOW_PER_FACE = 1.06

    @cached_property
    def _cascade(self) -> Any:
        from skimage import data, feature

        return feature.Cascade(data.lbp_frontal_face_cascade_filename())

    def find(self, image: Image.Image) -> list[FaceBox]:
        grey = image.convert("L")
        shrink = max(1.0, min(grey.size) / self._SWEPT_SIDE)
        swept = self._windows(_shrunk(grey, shrink), self._WINDOW, round(min(grey.size) / shrink), 1.2, 2.0)
        found = _drawn(image, shrink)
        for candidate in (FaceBox(*window) for window in (swept * shrink).tolist()):
            if not any(face_box.covers(candidate) and face_box.size > candidate.size * 0.7 for _, face_box in found):
                for _, closer in self._confirm(grey, candidate):
                    found += self._confirm(grey, closer)  # a patch that is centred on the face places it more steadily
        return _distinct(found)

    def _confirm(self, grey: Image.Image, near: FaceBox) -> list[tuple[float, FaceBox]]:
        """A candidate's vote count and refined box, or nothing: a face matches many windows, a chance pattern few."""
        reach = round(near.size * self._PATCH / self._FACE_IN_PATCH / 2)
        left, top = round(near.x) - reach, round(near.y) - reach
        patch = grey.crop((left, top, left + 2 * reach, top + 2 * reach)).resize((self._PATCH, self._PATCH))
        windows = self._windows(patch, 27, 52, 1.1, 1.0)
        if len(windows):  # the cascade leans to one side
            mirrored = self._windows(ImageOps.mirror(patch), 27, 52, 1.1, 1.0) * (-1, 1, 1) + (self._PATCH, 0, 0)
            windows = np.concatenate([windows, mirrored])
        if len(windows) < self._LEAST_VOTES:
            return []
        x, y, size = (windows.mean(axis=0) * 2 * reach / self._PATCH).tolist()
        return [(len(windows), FaceBox(left + x, top + y, size / self._WINDOW_PER_FACE))]

    def _windows(self, grey: Image.Image, least: int, most: int, growth: float, step: float) -> Any:
        """The centre and size of each matching window. scikit-image's own grouping splits one face into several."""
        if min(grey.size) <= least or most <= least:
            return np.empty((0, 3))
        matches = self._cascade.detect_multi_scale(
            np.array(grey), growth, step, (least, least), (most, most), 0, intersection_score_threshold=2
        )
        rows = [(one["c"] + one["width"] / 2, one["r"] + one["height"] / 2, one["width"]) for one in matches]
        return np.array(rows).reshape(-1, 3)


def create_detector(choice: str) -> Detector:
    """The detector of this name or YuNet file. `auto` is yunet, or yuface where only that can be had."""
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
    if not (file := Path(choice).expanduser()).is_file():
        raise InputError(f"--judge-set face_detector={choice}: give auto, yuface, yunet, cascade or a YuNet file.")
    return YuNet(file)


def _fetch_yunet() -> Path:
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


def _drawn(image: Image.Image, shrink: float) -> list[tuple[float, FaceBox]]:
    from t2v_eval.video.faces.drawn import drawn_faces

    return [(math.inf, DrawnBox(*(part * shrink for part in one))) for one in drawn_faces(_shrunk(image, shrink))]


def _square(left: float, top: float, width: float, height: float) -> FaceBox:
    return FaceBox(left + width / 2, top + height / 2, (width * height) ** 0.5)


def _shrunk(image: Image.Image, by: float) -> Image.Image:
    return image.resize((max(1, round(image.width / by)), max(1, round(image.height / by))), Image.Resampling.BILINEAR)


def _distinct(found: list[tuple[float, FaceBox]]) -> list[FaceBox]:
    """Non-maximum suppression: the best-scored box of each overlapping group, from left to right."""
    kept: list[FaceBox] = []
    for _, face_box in sorted(found, reverse=True):
        if face_box.size >= SMALLEST_FACE and not any(face_box.covers(other) for other in kept):
            kept.append(face_box)
    return sorted(kept)
