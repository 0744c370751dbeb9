"""A judge that matches captions to frames with an open_clip model. It is cheap, and blind to motion."""

import hashlib
import importlib.metadata
import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from t2v_eval.core.record import Record
from t2v_eval.core.verdict import Exchange
from t2v_eval.errors import InputError, require_extra
from t2v_eval.hardware import devices
from t2v_eval.judges.base import YES_NO, Choice, Judge, JudgeOptions, Transcript
from t2v_eval.judges.clip_weights import Loaded, find_weights
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.utils.arguments import read_settings
from t2v_eval.video.frame import Frame

if TYPE_CHECKING:
    from PIL.Image import Image

Vectors = NDArray[np.float32]

_BATCH_SIZE = 16
_MAX_CACHED_VECTORS = 4096
# A similarity means nothing alone, so a caption is weighed against captions that fit almost any frame.
_GENERIC_CAPTIONS = (
    "a frame from a video",
    "a person",
    "people in a room",
    "a close-up of a face",
    "an animal",
    "an object",
    "an outdoor scene",
    "a cartoon",
)


class ClipJudgeSettings(Record):
    device: str = "auto"


class ClipJudge(Judge):
    """Ranks captions: the text of a yes/no question, or the options of any other, whose text is not read."""

    profile = PROFILES["clip"]
    note = "A CLIP judge matches captions to still frames. It sees who and what is there, but hardly what they do."

    def __init__(self, name: str, device: str = "auto") -> None:
        require_extra("clip", f"clip:{name}", "torch", "open_clip", "transformers")
        self.runs_on = _choose_device(device)
        self._weights = find_weights(name)
        self._vectors: dict[str | bytes, Vectors] = {}
        self.name = f"clip:{name}"
        self.revision = self._weights.revision
        self.settings = {"captions": 1}

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        """Return the softmax of each caption's similarity to the frames' mean embedding. Uniform without frames."""
        if not frames:
            return [(1 / len(choice.options),) * len(choice.options) for choice in choices]
        scene = self.embed([frame.image for frame in frames]).mean(axis=0)
        scene *= self._loaded.model.logit_scale.exp().item() / np.linalg.norm(scene)
        answers = []
        for choice in choices:
            is_yes_no = choice.options == YES_NO
            captions = (choice.text, *_GENERIC_CAPTIONS) if is_yes_no else choice.options
            shares = softmax((self._embed_captions(captions) @ scene).astype(float)).tolist()
            answer = (shares[0], 1 - shares[0]) if is_yes_no else tuple(shares)
            sent = choice.text if is_yes_no else " | ".join(captions)
            transcript.exchanges.append(Exchange(sent=sent, received=json.dumps([round(p, 4) for p in answer])))
            answers.append(answer)
        return answers

    def embed(self, images: Sequence["Image"]) -> Vectors:
        """Return a unit-length embedding for each image."""
        import torch

        def encode(batch: Sequence["Image"]) -> Any:
            pixels = torch.stack([self._loaded.preprocess(image) for image in batch])
            return self._loaded.model.encode_image(pixels.to(self.runs_on), normalize=True)

        keys = [hashlib.sha256(repr(image.size).encode() + image.tobytes()).digest() for image in images]
        return self._encode_with_cache(keys, images, encode)

    def environment(self) -> dict[str, Any]:
        versions = {name: importlib.metadata.version(name) for name in ("open_clip_torch", "torch")}
        return {"device": self.runs_on, "weights": self._weights.source, **versions}

    def close(self) -> None:
        self.__dict__.pop("_loaded", None)

    @cached_property
    def _loaded(self) -> Loaded:
        return self._weights.load(self.runs_on)

    def _embed_captions(self, captions: Sequence[str]) -> Vectors:
        def encode(batch: Sequence[str]) -> Any:
            return self._loaded.model.encode_text(self._loaded.tokenize(batch).to(self.runs_on), normalize=True)

        return self._encode_with_cache(captions, captions, encode)

    def _encode_with_cache(
        self, keys: Sequence[str | bytes], inputs: Sequence[Any], encode: Callable[[Any], Any]
    ) -> Vectors:
        """Return the embedding for each key, running `encode` in batches on the inputs that are not cached yet."""
        import torch

        if len(self._vectors) > _MAX_CACHED_VECTORS:
            self._vectors.clear()
        uncached = list(
            {key: source for key, source in zip(keys, inputs, strict=True) if key not in self._vectors}.items()
        )
        for start in range(0, len(uncached), _BATCH_SIZE):
            batch = dict(uncached[start : start + _BATCH_SIZE])
            with torch.no_grad():
                self._vectors.update(zip(batch, encode(list(batch.values())).float().cpu().numpy(), strict=True))
        return np.stack([self._vectors[key] for key in keys])


def _choose_device(name: str) -> str:
    """Resolve the `device` setting. "auto" takes CUDA, MPS or the CPU; any other accelerator has to be named."""
    device = devices.find_device(name, devices.COMMON_KINDS if name == "auto" else None)
    if device is None:
        raise InputError(f"--judge-set device={name} cannot be used on this machine. Try device=cpu.")
    return str(device)


def create(spec: str, options: JudgeOptions) -> ClipJudge:
    """Build the judge for `clip:ARCH/TAG`, such as `clip:ViT-B-16-SigLIP2/webli`."""
    settings = read_settings(ClipJudgeSettings, options.settings, "--judge-set")
    name = spec.removeprefix("clip:")
    if "/" not in name:
        raise InputError(f"Write the judge {spec!r} as clip:ARCH/TAG, for example clip:ViT-B-16-SigLIP2/webli.")
    return ClipJudge(name, settings.device)
