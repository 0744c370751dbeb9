"""Runs the trained face reader through OpenCV, so that it needs no torch."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from scipy.special import softmax

from t2v_eval.utils.files import sha256

WEIGHTS = Path(__file__).with_name("reader.onnx")
SIDE = 80
_TRAINED_SIDE = 48  # it has never seen finer detail than this
# Added to the logits. They make the seven classes equally likely beforehand, and happy a little likelier.
OFFSETS = np.array([0.7, 0.4, 0.67, 1.1, 1.5, 0.49, 0])


class FaceNetwork:
    """The built-in expression classifier, which was trained on FER+."""

    # FER+'s voters call most closed-lipped smiles neutral. A smile with this share of neutral's probability is one.
    slight_smile = 0.25

    def __init__(self, weights: Path = WEIGHTS) -> None:
        self.name = f"trained@{sha256(weights)[:12]}"
        self._weights = weights
        self._lock = threading.Lock()

    @cached_property
    def _network(self) -> Any:
        import cv2

        return cv2.dnn.readNetFromONNX(np.fromfile(self._weights, np.uint8))

    def read(self, face: Image.Image) -> np.ndarray:
        """Return the probability of each of the seven emotions, for a square crop from brow to chin. Thread-safe."""
        return np.asarray(softmax(self.output(face) + OFFSETS))

    def output(self, face: Image.Image) -> np.ndarray:
        """Return the network's logits, averaged over the face and its mirror image."""
        small = face.convert("L").resize((_TRAINED_SIDE, _TRAINED_SIDE), Image.Resampling.LANCZOS)
        large = small.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        return np.asarray((self._forward(large) + self._forward(ImageOps.mirror(large))) / 2)

    def _forward(self, face: Image.Image) -> np.ndarray:
        """Standardise a greyscale face's pixels, and return the network's logits for it."""
        pixels = np.asarray(face, np.float32)[None, None] / 255
        with self._lock:
            self._network.setInput((pixels - pixels.mean()) / (pixels.std() + np.float32(0.01)))
            return np.array(self._network.forward()[0], float)
