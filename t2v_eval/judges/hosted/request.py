"""The body of a request, with only the fields that its server takes."""

import base64
import hashlib
import io
import math
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

from t2v_eval.judges.hosted.prices import text_tokens
from t2v_eval.judges.hosted.settings import RequestSettings
from t2v_eval.judges.hosted.video import VideoInput
from t2v_eval.video.frame import Frame

JPEG_QUALITY = 90

# The fields that a request can do without, and how a server that rejects one names it.
OPTIONAL = {
    "max_completion_tokens": "max_completion_tokens",
    "max_tokens": "max_tokens",
    "temperature": "temperature",
    "response_format": "response_format|json_schema|structured output",
    "logprobs": "logprobs",
    "store": "store",
    "prompt_cache_options": "prompt_cache",
    "reasoning_effort": "reasoning[_.]effort",
}
_EFFORTS = frozenset({"reasoning_effort", "chosen_effort"})  # the default, and the user's own


@dataclass(frozen=True)
class EncodedImage:
    url: str
    sha256: str
    size: tuple[int, int]
    caption: str  # a model cannot count a long row of images, so each frame of a video is named


def encode(frames: Sequence[Frame]) -> tuple[EncodedImage, ...]:
    pictures = []
    for number, frame in enumerate(frames, 1):
        jpeg = io.BytesIO()
        frame.image.save(jpeg, "JPEG", quality=JPEG_QUALITY)
        url = "data:image/jpeg;base64," + base64.b64encode(jpeg.getbuffer()).decode()
        caption = "" if frame.time is None else f"Image {number}, at {frame.time:.2f} s:"
        pictures.append(EncodedImage(url, hashlib.sha256(jpeg.getbuffer()).hexdigest(), frame.image.size, caption))
    return tuple(pictures)


@dataclass(frozen=True)
class Request:
    pictures: tuple[EncodedImage, ...]
    text: str
    schema: dict[str, Any] | None = None
    temperature: float | None = None
    logprobs: bool = False
    video: VideoInput | None = None  # sent in place of the pictures
    questions: tuple[dict[str, Any], ...] = ()  # for the Decisions route, in place of the text
    shown_again: bool = False  # another request shows the same pictures
    reply_tokens: int = 0  # the likely length of the reply, without thinking
    cap: int = 0  # on the reply's tokens

    @property
    def least_tokens(self) -> int:
        """A lower bound on what a model reads of the request, at under half the usual tokens for a frame."""
        frames = sum(min(math.prod(one.size) // 4096, 32) for one in self.pictures[:16])  # more may be shrunk
        return int(0.75 * text_tokens(self.text)) + frames if frames >= 32 or self.video else 0

    def tokens_per_frame(self, counted: int) -> float:
        """What a server's count of the input tokens leaves for each frame, about."""
        return (counted - 0.75 * text_tokens(self.text)) / len(self.pictures)

    def usable(self, fields: Set[str]) -> frozenset[str]:
        """Those of a server's optional fields that this request has a use for."""
        if self.questions:
            return frozenset(fields & {"prompt_cache_options"})
        unused = {
            "temperature": self.temperature is None,
            "response_format": self.schema is None,
            "logprobs": not self.logprobs,
        }
        return frozenset(name for name in fields if not unused.get(name))

    def body(self, model: str, settings: RequestSettings, fields: Set[str], top_logprobs: int) -> dict[str, Any]:
        """The JSON to send. Pictures come first, so that requests about one video share a prefix in a prompt cache."""
        parts: list[dict[str, Any]] = [self.video.part] if self.video else []
        detail = {"detail": settings.detail} if settings.detail else {}
        for picture in () if self.video else self.pictures:
            if picture.caption:
                parts.append({"type": "text", "text": picture.caption})
            parts.append({"type": "image_url", "image_url": {"url": picture.url, **detail}})
        # Writing to the cache costs extra. In explicit mode nothing is written but what comes before a mark.
        if "prompt_cache_options" in fields and self.shown_again and parts:
            parts[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        caching = {"prompt_cache_options": {"mode": "explicit"}} if "prompt_cache_options" in fields else {}
        if self.questions:
            shown = [{"role": "user", "content": list(map(_as_input, parts))}] if parts else "See each question."
            return {"model": model, "input": shown, "questions": self.questions, **caching}
        parts.append({"type": "text", "text": self.text})

        schema = {"name": "reply", "schema": self.schema, "strict": True}
        optional: dict[str, Any] = {
            "max_completion_tokens": self.cap,
            "max_tokens": self.cap,
            "temperature": self.temperature,
            "response_format": {"type": "json_schema", "json_schema": schema},
            "logprobs": True,
            "store": False,
        }
        body = {name: value for name, value in optional.items() if name in fields} | caching
        body |= self.video.fields if self.video else {}
        if "logprobs" in fields:
            body["top_logprobs"] = top_logprobs
        if _EFFORTS & fields:
            body["reasoning_effort"] = settings.reasoning_effort
        return {"model": model, "messages": [{"role": "user", "content": parts}], **body, **settings.extra}


def _as_input(part: dict[str, Any]) -> dict[str, Any]:
    """A part of a chat message as the Decisions route takes it."""
    if part["type"] == "text":
        return part | {"type": "input_text"}
    image = dict(part["image_url"])
    return part | {"type": "input_image", "image_url": image.pop("url"), **image}


def without_rejected(fields: frozenset[str], complaint: str) -> frozenset[str]:
    """The fields to try next: less those that the server names, or only the effort if it names none."""
    named = {name for name in fields & OPTIONAL.keys() if re.search(rf"(?<![a-z])(?:{OPTIONAL[name]})", complaint)}
    if named > {"reasoning_effort"}:  # as in "temperature is not supported with this reasoning_effort"
        named.remove("reasoning_effort")
    if not named:
        return fields & _EFFORTS
    older_cap = {"max_tokens"} if "max_completion_tokens" in named else set()
    return fields - named | older_cap
