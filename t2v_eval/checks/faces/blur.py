"""Detects an endpoint that blurs faces before its model sees them, and answers about them all the same."""

import threading

from PIL import Image, ImageFilter

from t2v_eval.checks.asking import numbered
from t2v_eval.errors import Refused, Stopped
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.utils import log

_HEAD_BOX, _FACE_BOX = (125, 20, 325, 220), (48, 45, 152, 160)
_QUESTION = "Picture {} only. Are the eyes, nose and mouth sharp enough to make out, or is the face blurred?"


class BlurTest:
    """Shows the judge one face twice, sharp and blurred, once in a run."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._lock = threading.Lock()
        self._blurs: bool | None = None

    def require_unblurred_faces(self, transcript: Transcript) -> None:
        """Raise `Stopped` if the judge's server blurs faces. Only the first call runs the test."""
        with self._lock:
            if self._blurs is None:
                self._blurs = self._server_blurs_faces(transcript)
        if self._blurs:
            raise Stopped(
                f"{self._judge.name} calls a sharp test face blurred, so its endpoint probably blurs faces and its "
                "reading of them would be a guess. Have the provider turn blurring off, or use another judge. "
                "To go on regardless: --judge-set face_blur_test=false"
            )

    def _server_blurs_faces(self, transcript: Transcript) -> bool:
        """Show the judge a sharp and a blurred face, and return whether it calls the sharp one blurred."""
        from skimage import data

        sharp = Image.fromarray(data.astronaut()).crop(
            _HEAD_BOX
        )  # NASA's portrait of Eileen Collins, in the public domain
        blurred = sharp.copy()
        blurred.paste(sharp.crop(_FACE_BOX).filter(ImageFilter.GaussianBlur(14)), _FACE_BOX)
        choices = [Choice(_QUESTION.format(number), ("sharp", "blurred")) for number in (1, 2)]
        try:
            original, control = self._judge.choose([numbered(sharp, 1), numbered(blurred, 2)], choices, transcript)
        except Refused:
            log.warning("%s refused the test for face blurring, so it may blur faces.", self._judge.name)
            return False
        original_looks_sharp, control_looks_sharp = original[0] > 0.5, control[0] > 0.5
        if original_looks_sharp and control_looks_sharp:
            log.warning("%s cannot tell a blurred face from a sharp one. Distrust its face scores.", self._judge.name)
        elif original_looks_sharp:
            log.info("%s sees faces: it told a sharp one from a blurred one.", self._judge.name)
        return not original_looks_sharp
