"""The vision encoder, run once per picture however often the picture is shown."""

import hashlib
import inspect
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from PIL.Image import Image

from t2v_eval.judges.local.chat import Chat

_KEPT_BYTES, _KEPT_PICTURES = 256 * 2**20, 256


class Features(NamedTuple):
    """The vision encoder's output for one picture."""

    tokens: torch.Tensor
    deep: tuple[torch.Tensor, ...] = ()  # Qwen3-VL also feeds these to its first layers


def to_model(inputs: dict[str, Any], model: Any) -> dict[str, Any]:
    """Return the inputs with their tensors on the model's device, and floating-point ones in its dtype."""
    moved = dict(inputs)
    for name, value in inputs.items():
        if torch.is_tensor(value):
            moved[name] = value.to(model.device, model.dtype if value.is_floating_point() else None)
    return moved


class Vision:
    """Runs a model's vision encoder, and keeps the features of recently used pictures."""

    def __init__(self, model: Any, chat: Chat, batch: int) -> None:
        self._model = model
        self._chat = chat
        self.batch = batch if model.device.type != "cpu" else 1  # a CPU only loses its cache to a larger batch
        self._cache: OrderedDict[str, Features] = OrderedDict()
        self._wants_one_tensor = False  # whether this model wants its features as one tensor, not a list
        self._output_class: Any = None
        self.encoded = 0

    def replace_pixels(
        self, inputs: dict[str, Any], images: Sequence[Image], each_alone: bool = False
    ) -> dict[str, Any]:
        """Return the inputs with the pictures' features in place of their pixels, encoding those not yet cached."""
        if not images:
            return inputs
        # LLaVA-OneVision tiles a picture that comes alone, and takes one of several whole.
        grouped = "batch_num_images" in inputs and len(images) > 1 and not each_alone
        suffix = "+" if grouped else ""
        keys = [picture_key(image) + suffix for image in images]
        missing = list({key: image for key, image in zip(keys, images, strict=True) if key not in self._cache}.items())
        for start in range(0, len(missing), self.batch):
            names, pictures = zip(*missing[start : start + self.batch], strict=True)
            self._cache.update(zip(names, self.encode(pictures, grouped), strict=True))
        features = [self._cache[key] for key in keys]
        for key in keys:
            self._cache.move_to_end(key)
        while len(self._cache) > _KEPT_PICTURES or self._cache_bytes() > _KEPT_BYTES:
            self._cache.popitem(last=False)

        tokens = [picture.tokens for picture in features]
        # Fields of the encoder's own class, since accelerate rebuilds it from those when a model spans devices.
        deep = [list(layer) for layer in zip(*(picture.deep for picture in features), strict=True)]
        output = self._output_class(
            pooler_output=torch.stack(tokens) if self._wants_one_tensor else tokens,
            **({"deepstack_features": deep} if hasattr(self._output_class, "deepstack_features") else {}),
        )
        rest = {name: value for name, value in inputs.items() if not name.startswith("pixel_")}
        return {**rest, "mm_encoder_outputs": {"image": output}}

    def _cache_bytes(self) -> int:
        return sum(features.tokens.nbytes * (1 + len(features.deep)) for features in self._cache.values())

    def encode(self, images: Sequence[Image], grouped: bool = False) -> list[Features]:
        """Run the vision encoder on the pictures. With `grouped`, they are processed as several in one prompt."""
        if grouped:  # a spare picture keeps the group from being a lone one; it is dropped before the encoder
            pixels = self._chat.pixels([[*images, images[0]]])
            pixels |= {name: pixels[name][:-1] for name in ("pixel_values", "image_sizes")}
        else:
            pixels = self._chat.pixels([[image] for image in images])
        encoder = self._model.base_model.get_image_features
        wanted = {name: value for name, value in pixels.items() if name in inspect.signature(encoder).parameters}
        output = encoder(**to_model(wanted, self._model), return_dict=True)
        self.encoded += len(images)
        self._wants_one_tensor, self._output_class = torch.is_tensor(output.pooler_output), type(output)
        layers = getattr(output, "deepstack_features", None) or ()
        return [
            Features(tokens, tuple(layer[index] for layer in layers))
            for index, tokens in enumerate(output.pooler_output)
        ]


def picture_key(image: Image) -> str:
    """Return a hash of the picture's pixels."""
    return hashlib.sha256(f"{image.mode}{image.size}".encode() + image.tobytes()).hexdigest()[:32]
