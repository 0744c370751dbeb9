"""The trained face reader: one linear layer over a small network's logits and SigLIP 2's embedding."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from t2v_eval.core.emotions import EMOTIONS
from t2v_eval.core.record import digest
from t2v_eval.errors import require_extra
from t2v_eval.judges.face_reader.encoder import REVISION, encoder_on
from t2v_eval.judges.face_reader.network import WEIGHTS, FaceNetwork
from t2v_eval.utils.files import sha256
from t2v_eval.video.faces.detection import Detection

LAYER = Path(__file__).with_name("layer.npz")
FILTER = Path(__file__).with_name("filter.npz")  # tells faces from the hands and objects that a detector takes for them
# In face sizes. The first is from brow to chin. The second also has the hair, and shows which way the head is turned.
FACE_CROP, HEAD_CROP = 0.95, 1.4


class TrainedReader:
    """The built-in face reader. The network is good at smiles, and the encoder at turned, sad and angry faces."""

    # FER+'s voters call most closed-lipped smiles neutral. A smile with this share of neutral's probability is one.
    slight_smile = 0.15

    def __init__(self, device: str = "cpu") -> None:
        require_extra("local", "The trained face reader", "torch", "transformers", "accelerate")
        self._network, self._encoder = FaceNetwork(), encoder_on(device)

    @cached_property
    def name(self) -> str:
        """Its name in a run's records, with a hash of all its weights."""
        return f"trained@{digest(sha256(WEIGHTS), REVISION, sha256(LAYER), sha256(FILTER))[:12]}"

    def read(self, faces: Sequence[Detection]) -> list[NDArray[np.float64] | None]:
        """Return the probability of each emotion for each detection, or None if it shows no face. Thread-safe."""
        features = self.features(faces)
        probabilities = softmax(_apply(LAYER, features), axis=1)
        is_face = _apply(FILTER, features[:, len(EMOTIONS) :])[:, 0] > 0  # by the embedding alone
        return [row if kept else None for row, kept in zip(probabilities, is_face, strict=True)]

    def features(self, faces: Sequence[Detection]) -> NDArray[np.float64]:
        """Return a row for each face: the network's logits, followed by the embedding of the head."""
        logits = np.array([self._network.logits(face.square(FACE_CROP)) for face in faces])
        return np.hstack([logits, self._encoder.embed([face.square(HEAD_CROP) for face in faces])])

    def close(self) -> None:
        """Free the encoder's weights. They are loaded again if needed."""
        self._encoder.close()


def _apply(layer: Path, features: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the logits that the linear layer in this file gives each row of features."""
    weight, bias = _load_layer(layer)
    return np.asarray(features @ weight.T + bias)


@cache
def _load_layer(file: Path) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    with np.load(file) as arrays:
        return arrays["weight"], arrays["bias"]
