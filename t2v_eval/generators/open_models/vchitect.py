"""Vchitect-2.0 as a generator. Its text encoders and its transformer are never in memory together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from t2v_eval.errors import InputError
from t2v_eval.generators.open_models import machine, preparing
from t2v_eval.generators.open_models.generator import DiffusersGenerator
from t2v_eval.generators.vchitect.pipeline import (
    PARTS,
    TEXT_PARTS,
    VIDEO_PARTS,
    EncodedPrompt,
    VchitectPipeline,
    load_pipeline,
)
from t2v_eval.hardware import out_of_memory
from t2v_eval.utils import log

CONFIG = "transformer/config.json"
TEXTS_PER_LOAD = 256  # 2.7 MB each in main memory
DECODING_BYTES_PER_FRAME_PIXEL = 6000


class VchitectGenerator(DiffusersGenerator):
    """Makes clips with Vchitect-2.0. It encodes many prompts at once, then swaps the encoders for the transformer."""

    _upcoming: Sequence[str] = ()
    _encoded: dict[str, EncodedPrompt] = {}

    def expect(self, texts: Sequence[str]) -> None:
        """Remember the upcoming texts, so that one load of the text encoders serves them all."""
        self._upcoming = texts

    def _pipeline_class(self) -> Any:
        return VchitectPipeline

    @cached_property
    def _parts(self) -> list[str]:
        return list(PARTS)

    def _check_against_checkpoint(self) -> None:
        """Check the size against the checkpoint's position table. A default that is too large is scaled down."""
        settings, step = self._settings, self._preset.size_step
        positions = self._checkpoint.config(CONFIG).get("pos_embed_max_size")
        if not isinstance(positions, int) or positions < 1:
            raise InputError(f"{self._checkpoint.source}/{CONFIG} has no pos_embed_max_size. Is it Vchitect-2.0's?")
        longest = step * positions
        sides = {"width": settings.width or 0, "height": settings.height or 0}
        for name in sides.keys() & self._user_settings.keys():
            if sides[name] > longest:
                raise InputError(f"--set {name}={sides[name]}: this checkpoint makes at most {longest} pixels a side.")
        defaults = {name: side for name, side in sides.items() if name not in self._user_settings}
        shrink = max(defaults.values(), default=0) / longest
        if shrink > 1:
            smaller = {name: step * max(1, round(side / shrink / step)) for name, side in defaults.items()}
            self._settings = settings.model_copy(update=smaller)
            size = "{width}x{height}".format_map(sides | smaller)
            log.warning("This checkpoint makes at most %d pixels a side, so the videos are %s.", longest, size)

    def _adjust_estimate(self, estimate: machine.ClipEstimate) -> machine.ClipEstimate:
        """Correct the memory estimate: frames are decoded one at a time, and the text encoders are loaded apart."""
        frame_pixels = (self._settings.width or 0) * (self._settings.height or 0)
        return replace(estimate, decoding=frame_pixels * DECODING_BYTES_PER_FRAME_PIXEL, text_apart=True)

    def _text_arguments(self, text: str) -> dict[str, Any]:
        """Return the embeddings of the prompt and the negative prompt.

        If they are not cached, unload the transformer and encode them together with the upcoming texts.
        """
        negative = self._settings.negative_prompt or ""
        if text not in self._encoded:
            self._encoded = {}
            self.close()
            self._encoded = self._encode(list(dict.fromkeys([negative, text, *self._upcoming]))[:TEXTS_PER_LOAD])
            out_of_memory.release_memory()
        return {"prompt": self._encoded[text], "negative_prompt": self._encoded[negative]}

    def _encode(self, texts: list[str]) -> dict[str, EncodedPrompt]:
        """Encode the texts one at a time, since a batch would make a video's rounding depend on its neighbours."""
        encoders = self._load_parts(TEXT_PARTS)
        preparing.place(encoders, self._machine.device, replace(self._placements[0], tiling=False))
        encoded = (encoders.encode_prompt(text, self._settings.max_tokens) for text in texts)
        return {
            text: EncodedPrompt(tokens.cpu(), pooled.cpu())
            for text, (tokens, pooled) in zip(texts, encoded, strict=True)
        }

    def _load_pipeline(self) -> Any:
        """Load the transformer, VAE and scheduler, without the text encoders."""
        return self._load_parts(VIDEO_PARTS)

    def _load_parts(self, parts: dict[str, Any]) -> Any:
        """Download the checkpoint if need be, and load a pipeline that has only these components."""
        folder, variants = self._download(), {part: weights.variant for part, weights in self._weights.items()}
        with preparing.as_input_error(f"Cannot load {self._checkpoint.source}"):
            return load_pipeline(folder, self._dtype("default"), parts, variants)
