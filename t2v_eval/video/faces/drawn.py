"""Detects faces in flat drawings, which a detector trained on photographs misses."""

import numpy as np
from PIL import Image
from scipy import ndimage

from t2v_eval.video.faces.detection import SMALLEST_FACE, FaceBox

_EDGE_LEVELS = 14  # levels between neighbouring pixels
_FLAT_LEVELS = 4  # levels from a region's own colour; lit skin varies far more


def drawn_faces(image: Image.Image) -> list[FaceBox]:
    """Return the boxes of drawn faces: roundish patches of one warm colour with two eyes side by side."""
    pixels = np.asarray(image).astype(np.int16)
    red, green, blue = np.moveaxis(pixels, -1, 0)
    smooth = (red > green + 8) & (green > blue + 8)
    smooth[1:] &= np.abs(np.diff(green, axis=0)) < _EDGE_LEVELS
    smooth[:, 1:] &= np.abs(np.diff(green, axis=1)) < _EDGE_LEVELS
    labels, _ = ndimage.label(smooth)
    face_boxes = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        width, height = columns.stop - columns.start, rows.stop - rows.start
        if width < SMALLEST_FACE or not 0.7 < height / width < 1.4:
            continue
        region, patch = labels[rows, columns] == label, pixels[rows, columns]
        shades = patch[region][:, 1]
        flat = np.median(np.abs(shades - np.median(shades))) < _FLAT_LEVELS
        if flat and 0.25 < region.mean() < 0.78 and _has_eyes(patch, region):
            face_boxes.append(FaceBox((columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2, 0.92 * width))
    return face_boxes


def _has_eyes(patch: np.ndarray, skin: np.ndarray) -> bool:
    """Whether a patch has white and dark pixels where each eye should be, and skin below them. `skin` is a mask."""
    height, width = skin.shape
    band = slice(round(0.25 * height), round(0.65 * height))
    for left, right in ((0.12, 0.5), (0.5, 0.88)):
        eye = patch[band, round(left * width) : round(right * width)]
        white = (eye.min(axis=-1) > 165) & (np.ptp(eye, axis=-1) < 45)
        if not (0.005 < white.mean() < 0.6 and 0.02 < (eye.max(axis=-1) < 110).mean() < 0.5):
            return False
    # Skin shows between the eyes and the mouth, which a picture frame or a window does not have.
    return bool(skin[round(0.5 * height) : round(0.75 * height), width // 4 : -width // 4].mean() > 0.15)
