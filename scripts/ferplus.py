"""Reads FER+: grey faces of 48 px, each with ten people's votes."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from t2v_eval.judges.face_reader.reader import FACE_CROP
from t2v_eval.video.faces.detection import Detection, FaceBox
from t2v_eval.video.frame import Frame

Part = Literal["train", "choosing", "held-out"]

_SHOWN_SIDE = 160

COLUMNS = {
    "happy": "happiness",
    "sad": "sadness",
    "angry": "anger",
    "fear": "fear",
    "disgust": "disgust",
    "surprise": "surprise",
    "neutral": "neutral",
}


class Faces(NamedTuple):
    images: np.ndarray
    votes: np.ndarray  # a column for each of COLUMNS, as a share of all votes: contempt and "unknown" are the rest

    def clear(self) -> "Faces":
        """Those on which more than half of the votes agree."""
        agreed = self.votes.max(axis=1) > 0.5
        return Faces(self.images[agreed], self.votes[agreed])


def read_ferplus(folder: Path, part: Part) -> Faces:
    """The training files, or half of valid.npz: settings are chosen on its even groups, and the odd are reported."""
    images, shares = [], []
    for file in sorted(folder.glob("train-*.npz" if part == "train" else "valid.npz")):
        with np.load(file) as data:
            kept = slice(None) if part == "train" else data["group"] % 2 == (part == "held-out")
            votes, names = data["votes"][kept], data["classes"].tolist()
            images.append(data["images"][kept])
            shares.append(votes[:, [names.index(name) for name in COLUMNS.values()]] / votes.sum(axis=1, keepdims=True))
    return Faces(np.concatenate(images), np.concatenate(shares))


def as_detection(face: Image.Image, background: int = 128) -> Detection:
    """Return a picture from FER+, which is cut from brow to chin, as a face in the middle of a plain grey frame."""
    frame = Image.new("RGB", (2 * _SHOWN_SIDE, 2 * _SHOWN_SIDE), (background,) * 3)
    frame.paste(face.resize((_SHOWN_SIDE, _SHOWN_SIDE), Image.Resampling.BICUBIC), (_SHOWN_SIDE // 2, _SHOWN_SIDE // 2))
    return Detection(Frame(frame), FaceBox(_SHOWN_SIDE, _SHOWN_SIDE, _SHOWN_SIDE / FACE_CROP))
