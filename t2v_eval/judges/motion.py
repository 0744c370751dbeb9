"""Classifies how things are handled in a clip, with V-JEPA 2 trained on Something-Something v2."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from t2v_eval.errors import require_extra
from t2v_eval.utils import hub, log
from t2v_eval.video.frame import Frame, Sampling

MODEL = "facebook/vjepa2-vitl-fpc16-256-ssv2"
REVISION = "4aa02df83918538fc21cfaf576382fa20e489a80"  # pinned, so that nothing is fetched until a story needs it
SAMPLING = Sampling(8, squeeze=(256, 256))
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class MotionReader:
    def __init__(self, device: str | None = None) -> None:
        require_extra("local", "The motion reader", "torch", "transformers")
        self._device, self._lock = device, threading.Lock()

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForVideoClassification

        from t2v_eval.judges.local.machine import Machine

        machine = Machine.find(self._device)
        log.info("Loading %s (1.5 GB) to read handling. To go without: --judge-set motion_reader=false", MODEL)
        with hub.fetching(MODEL):
            model = AutoModelForVideoClassification.from_pretrained(MODEL, revision=REVISION, dtype=machine.dtype)
        return model.to(machine.device).eval()

    def read(self, frames: Sequence[Frame]) -> dict[str, float]:
        """Each class's log probability, by its name in lower case and without brackets."""
        import torch

        pixels = (np.stack([np.asarray(frame.image) for frame in frames]) / 255 - _MEAN) / _SPREAD
        with self._lock, torch.inference_mode():
            clip = torch.tensor(pixels).permute(0, 3, 1, 2)[None].to(self._model.device, self._model.dtype)
            scores = self._model(pixel_values_videos=clip).logits[0].float().log_softmax(-1).tolist()
        names = self._model.config.id2label  # its label2id is wrong
        return {names[at].lower().replace("[", "").replace("]", ""): score for at, score in enumerate(scores)}
