"""A face in a frame, and the pictures cut from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from t2v_eval.video.frame import Frame

SMALLEST_FACE = 24  # pixels; a smaller face holds no readable expression


class FaceBox(NamedTuple):
    """A face from brow to chin, as a square in pixels."""

    x: float  # of the centre
    y: float
    size: float

    def covers(self, other: "FaceBox") -> bool:
        """Whether the two are too close to be different faces."""
        return max(abs(self.x - other.x), abs(self.y - other.y)) < max(self.size, other.size) / 2


class DrawnBox(FaceBox):
    """The box of a face in a flat drawing."""


@dataclass(frozen=True, eq=False)
class Detection:
    """One face in one frame, with the crops that can be made of it."""

    frame: Frame
    face_box: FaceBox

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, from 0 to 1."""
        left, top, right, bottom = self._crop_bounds(0.5, -0.5, 0.5)
        width, height = self.frame.image.size
        return left / width, top / height, right / width, bottom / height

    @property
    def shows_chest(self) -> bool:
        """Whether the frame reaches far enough below the face to show the clothes."""
        return self.face_box.y + self.face_box.size < self.frame.image.height

    @cached_property
    def colours(self) -> np.ndarray:
        """The mean RGB of the hair, the skin and the clothes; the last is NaN if they are out of the frame."""
        parts = (self.cut(0.35, -0.8, -0.4), self.cut(0.3, -0.1, 0.3), self.cut(0.6, 0.85, 1.5))
        colours = np.array([np.asarray(part).mean(axis=(0, 1)) for part in parts])
        if not self.shows_chest:
            colours[2] = np.nan
        return colours

    def face(self) -> Image.Image:
        """Return the face crop, or the whole frame if it is nearly all face: detectors place such a face badly."""
        return self.frame.image if self.face_box.size * 2 > max(self.frame.image.size) else self.cut(0.6, -0.55, 0.65)

    def square(self, side: float) -> Image.Image:
        """Return a square crop, `side` face sizes wide, around the face. Outside the frame, its edge is repeated."""
        import cv2

        x, y, size = self.face_box
        pixels = round(side * size)
        return Image.fromarray(cv2.getRectSubPix(np.asarray(self.frame.image), (pixels, pixels), (x - 0.5, y - 0.5)))

    def figure(self) -> Image.Image:
        """Return a crop of hair, face and chest: narrow, so that a neighbour stays out of it."""
        return self.cut(0.95, -0.95, 1.9)

    def cut(self, half_width: float, top: float, bottom: float) -> Image.Image:
        """Crop the frame. The edges are given in face sizes from the face's centre."""
        return self.frame.image.crop(self._crop_bounds(half_width, top, bottom))

    def _crop_bounds(self, half_width: float, top: float, bottom: float) -> tuple[int, int, int, int]:
        """Convert edges in face sizes from the face's centre to left, top, right and bottom pixels within the frame."""
        x, y, size = self.face_box
        width, height = self.frame.image.size
        left, right = _clamp_range(x - half_width * size, x + half_width * size, width)
        upper, lower = _clamp_range(y + top * size, y + bottom * size, height)
        return left, upper, right, lower


def _clamp_range(start: float, end: float, length: int) -> tuple[int, int]:
    """Clamp a range to 0..`length`. It is never empty, so a crop outside the frame gives the frame's edge."""
    first = min(max(round(start), 0), length - 1)
    return first, min(max(round(end), first + 1), length)
