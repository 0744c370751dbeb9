"""Embeds pictures of heads with the image encoder of SigLIP 2."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from t2v_eval.errors import InputError
from t2v_eval.hardware import devices
from t2v_eval.utils import hub, log

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
_SIDE = 224
_BATCH_SIZE = 8


class ImageEncoder:
    """SigLIP 2's image encoder on one device. It is downloaded and loaded when it is first used."""

    def __init__(self, device: str = "cpu") -> None:
        self._device = device
        self._model: Any = None
        self._lock = threading.Lock()

    def embed(self, images: Sequence[Image.Image]) -> NDArray[np.float32]:
        """Return a unit-length embedding for each image. Thread-safe."""
        import torch

        batches = []
        with self._lock:
            if self._model is None:
                self._model = _load(self._device)
            for start in range(0, len(images), _BATCH_SIZE):
                pixels = torch.tensor(np.stack([_pixels(image) for image in images[start : start + _BATCH_SIZE]]))
                with torch.inference_mode():
                    output = self._model(pixel_values=pixels.to(self._device, self._model.dtype))
                batches.append(output.pooler_output.float().cpu().numpy())
        vectors = np.concatenate(batches)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def close(self) -> None:
        """Drop the weights."""
        with self._lock:
            self._model = None


@cache
def encoder_on(device: str) -> ImageEncoder:
    """Return the device's one encoder, so that a command that scores several runs loads it once."""
    return ImageEncoder(device)


def _pixels(image: Image.Image) -> NDArray[np.float32]:
    """Return the image as the encoder takes it: square, with the channels first, and from -1 to 1."""
    resized = image.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
    return np.asarray(resized, np.float32).transpose(2, 0, 1) / 127.5 - 1


def _load(device: str) -> Any:
    """Load the image encoder on the device. Raises `InputError` if it cannot be downloaded or is damaged."""
    import torch
    from safetensors import SafetensorError
    from transformers import SiglipVisionModel

    log.info("Loading %s for the face reader", REPOSITORY)
    dtype = devices.fastest_dtype(torch.device(device))
    try:
        # transformers would list every weight of the text encoder, which is in the same file, as unused.
        with hub.fetching(REPOSITORY), hub.without_warnings("transformers"):
            return SiglipVisionModel.from_pretrained(REPOSITORY, revision=REVISION, dtype=dtype, device_map=device)
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot load {REPOSITORY} for the face reader: {str(error).splitlines()[0]}") from error
