"""Estimates a request's tokens, and converts tokens to dollars."""

import math
from collections.abc import Sequence
from typing import Any

from t2v_eval.core.usage import Usage
from t2v_eval.errors import InputError
from t2v_eval.judges.hosted.reply import Reply, read_count
from t2v_eval.judges.hosted.services import ListedModel, Server
from t2v_eval.judges.hosted.settings import ClientSettings

CACHE_WRITE_PREMIUM = 0.25
CAPTION_TOKENS = 12
TOKENS_PER_PATCH = 1.2
BATCH_PRICE_FACTOR = 0.5
GEMINI_TOKENS_PER_IMAGE, GEMINI_TOKENS_PER_VIDEO_FRAME = 1120, 70
CLAUDE_PIXELS_PER_TOKEN = 750


class Pricing:
    """A model's prices in dollars per million tokens, from the user's settings or else from the list."""

    def __init__(self, model: ListedModel, settings: ClientSettings, detail: str | None, server: Server) -> None:
        self._image_scheme, self._detail = model.images or server.images, detail
        given = settings.price_in is not None
        self._input_price = settings.price_in if given else model.price_in
        self._output_price = settings.price_out if settings.price_out is not None else model.price_out
        self._cached_price = settings.price_cached if given or settings.price_cached is not None else model.price_cached
        if (self._input_price is None) != (self._output_price is None):
            raise InputError("Give both prices, in dollars per million tokens: --judge-set price_in=X and price_out=Y")
        self.known = self._input_price is not None

    def usage(
        self, input_tokens: int, output_tokens: int, cached: int = 0, written: int = 0, batched: bool = False
    ) -> Usage:
        """Return the usage of one request. `cached` input tokens came from the prompt cache, and `written` went into
        it.
        """
        cost = None
        if self._input_price is not None and self._output_price is not None:
            cached = min(cached, input_tokens) if self._cached_price is not None else 0
            fresh = input_tokens - cached + CACHE_WRITE_PREMIUM * written
            cost = (
                fresh * self._input_price + cached * (self._cached_price or 0) + output_tokens * self._output_price
            ) / 1e6
            cost *= BATCH_PRICE_FACTOR if batched else 1
        return Usage(requests=1, input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)

    def priced(self, reply: Reply, body: Any, likely_input: int, batched: bool = False) -> Reply:
        """Return the reply with its usage, from the token counts in the response `body` or else from estimates."""
        counted = read_count(body, "prompt_tokens") or None
        input_tokens = counted or likely_input
        output_tokens = read_count(body, "completion_tokens")
        if output_tokens is None:
            output_tokens = text_tokens(reply.text)
        total = read_count(body, "total_tokens") or 0  # Gemini counts its thinking here only
        usage = self.usage(
            input_tokens,
            max(output_tokens, total - input_tokens),
            cached=read_count(body, "prompt_tokens_details", "cached_tokens") or 0,
            written=read_count(body, "prompt_tokens_details", "cache_write_tokens") or 0,
            batched=batched,
        )
        return reply.model_copy(update={"usage": usage, "counted": counted})

    def input_tokens(self, sizes: Sequence[tuple[int, int]], text: str, as_video: bool = False) -> int:
        """Estimate the input tokens of this text with pictures of these sizes. Only the server knows its tokenizer."""
        if as_video and self._image_scheme == "gemini":
            return text_tokens(text) + GEMINI_TOKENS_PER_VIDEO_FRAME * len(sizes)
        images = sum(sizes.count(size) * self._image_tokens(*size) for size in set(sizes))
        return text_tokens(text) + CAPTION_TOKENS * len(sizes) + images

    def _image_tokens(self, width: int, height: int) -> int:
        """Estimate one picture's tokens by the vendor's formula."""
        if self._image_scheme == "gemini":
            return GEMINI_TOKENS_PER_IMAGE
        if self._image_scheme == "claude":
            return math.ceil(width * height / CLAUDE_PIXELS_PER_TOKEN)
        if self._image_scheme == "tiles":
            scale = min(1, 2048 / max(width, height), 768 / min(width, height))
            tiles = math.ceil(width * scale / 512) * math.ceil(height * scale / 512)
            return 85 if self._detail == "low" else 85 + 170 * tiles
        scale = min(1, 512 / max(width, height)) if self._detail == "low" else 1
        return math.ceil(TOKENS_PER_PATCH * math.ceil(width * scale / 32) * math.ceil(height * scale / 32))


def text_tokens(text: str) -> int:
    """Estimate a text's tokens at four bytes each."""
    return math.ceil(len(text.encode(errors="replace")) / 4)
