"""Runs the small network that was trained on FER+, through OpenCV."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

WEIGHTS = Path(__file__).with_name("network.onnx")
SIDE = 80
_TRAINED_SIDE = 48  # it has never seen finer detail than this


class FaceNetwork:
    """A convolutional network that classifies the expression in a small grey picture of a face."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _network(self) -> Any:
        import cv2

        return cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS, np.uint8))

    def logits(self, face: Image.Image) -> np.ndarray:
        """Return the seven emotions' logits, averaged over a crop from brow to chin and its mirror. Thread-safe."""
        small = face.convert("L").resize((_TRAINED_SIDE, _TRAINED_SIDE), Image.Resampling.LANCZOS)
        large = small.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        return np.asarray((self._forward(large) + self._forward(ImageOps.mirror(large))) / 2)

    def _forward(self, face: Image.Image) -> np.ndarray:
        """Standardise a greyscale face's pixels, and return the network's logits for it."""
        pixels = np.asarray(face, np.float32)[None, None] / 255
        with self._lock:
            self._network.setInput((pixels - pixels.mean()) / (pixels.std() + np.float32(0.01)))
            return np.array(self._network.forward()[0], float)
