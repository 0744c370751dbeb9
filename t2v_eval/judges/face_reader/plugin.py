"""The interface for a user's own face reader, and the adapter that runs one."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from t2v_eval.core.emotions import EMOTIONS
from t2v_eval.core.record import digest
from t2v_eval.errors import InputError
from t2v_eval.judges.face_reader.reader import FACE_CROP
from t2v_eval.judges.plugin import check_probabilities
from t2v_eval.utils import identity, plugins
from t2v_eval.video.faces.detection import Detection

BUILT_IN = ("trained", "judge")


class ExpressionReader(identity.Pluggable, ABC):
    """Says what one face shows. Its code, its constructor's plain arguments and `revision` identify it."""

    name = ""
    revision = ""  # of its weights

    @abstractmethod
    def read(self, face: Image.Image) -> Mapping[str, float]:
        """The probability of each emotion, for an RGB square from brow to chin. One that is left out has none."""


class PluggedReader:
    """Wraps an `ExpressionReader` so that it can take the place of `TrainedReader`."""

    def __init__(self, given: Any) -> None:
        plugin = plugins.find(given, "face_readers", "face reader", BUILT_IN) if isinstance(given, str) else given
        self._reader = reader = plugins.build(plugin, ExpressionReader, "face reader")
        self._display_name = reader.name or identity.target_of(reader)
        if self._display_name in BUILT_IN:
            raise InputError(
                f"The face reader {identity.target_of(reader)} needs another name than {self._display_name!r}."
            )
        code_hash = digest(str(reader.revision), identity.fingerprint(reader), identity.plain_arguments(reader))
        self.name = f"{self._display_name}@{code_hash[:12]}"
        self._lock = threading.Lock()

    def read(self, faces: Sequence[Detection]) -> list[np.ndarray]:
        """Return the probability of each emotion for each face."""
        return [self._read_crop(face.square(FACE_CROP)) for face in faces]

    def _read_crop(self, face: Image.Image) -> np.ndarray:
        """Call the plug-in, validate its answer, and return the probabilities in the order of `EMOTIONS`."""
        with self._lock:
            answer = self._reader.read(face)
        try:
            shares = [float(answer.get(emotion, 0)) for emotion in EMOTIONS] if answer.keys() <= EMOTIONS.keys() else []
        except (AttributeError, TypeError, ValueError):
            shares = []
        if not shares:
            raise InputError(
                f"The face reader {self._display_name} must return a dict of probabilities, with keys among "
                f"{', '.join(EMOTIONS)}. It returned {repr(answer)[:80]}."
            )
        check_probabilities(shares, f"The face reader {self._display_name}")
        return np.array([share + 1e-6 for share in shares])  # or smoothing over time could leave no emotion any share
