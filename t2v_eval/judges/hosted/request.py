"""The body of a request, with only the fields that its server takes."""

import base64
import hashlib
import io
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

from t2v_eval.judges.hosted.settings import RequestSettings
from t2v_eval.judges.hosted.video import VideoInput
from t2v_eval.video.frame import Frame

JPEG_QUALITY = 90
TOP_LOGPROBS = 20

# The fields that a request can do without, and how a server that rejects one names it.
OPTIONAL = {
    "max_completion_tokens": "max_completion_tokens",
    "max_tokens": "max_tokens",
    "temperature": "temperature",
    "response_format": "response_format|json_schema|structured output",
    "logprobs": "logprobs",
    "store": "store",
    "prompt_cache_breakpoint": "prompt_cache",
}


@dataclass(frozen=True)
class Picture:
    url: str
    sha256: str
    size: tuple[int, int]
    caption: str  # a model cannot count a long row of images, so each frame of a video is named


def encode(frames: Sequence[Frame]) -> tuple[Picture, ...]:
    pictures = []
    for number, frame in enumerate(frames, 1):
        jpeg = io.BytesIO()
        frame.image.save(jpeg, "JPEG", quality=JPEG_QUALITY)
        url = "data:image/jpeg;base64," + base64.b64encode(jpeg.getbuffer()).decode()
        caption = "" if frame.time is None else f"Image {number}, at {frame.time:.2f} s:"
        pictures.append(Picture(url, hashlib.sha256(jpeg.getbuffer()).hexdigest(), frame.image.size, caption))
    return tuple(pictures)


@dataclass(frozen=True)
class Request:
    pictures: tuple[Picture, ...]
    text: str
    schema: dict[str, Any] | None = None
    temperature: float | None = None
    logprobs: bool = False
    video: VideoInput | None = None  # sent in place of the pictures

    def usable(self, fields: Set[str]) -> frozenset[str]:
        """Those of a server's optional fields that this request has a use for."""
        unused = {
            "temperature": self.temperature is None,
            "response_format": self.schema is None,
            "logprobs": not self.logprobs,
            "prompt_cache_breakpoint": not self.pictures,
        }
        return frozenset(name for name in fields if not unused.get(name))

    def body(self, model: str, settings: RequestSettings, fields: Set[str]) -> dict[str, Any]:
        """The JSON to send. Pictures come first, so that requests about one video share a prefix in a prompt cache."""
        parts: list[dict[str, Any]] = [self.video.part] if self.video else []
        detail = {"detail": settings.detail} if settings.detail else {}
        for picture in () if self.video else self.pictures:
            if picture.caption:
                parts.append({"type": "text", "text": picture.caption})
            parts.append({"type": "image_url", "image_url": {"url": picture.url, **detail}})
        if "prompt_cache_breakpoint" in fields:
            parts[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        parts.append({"type": "text", "text": self.text})

        schema = {"name": "reply", "schema": self.schema, "strict": True}
        optional: dict[str, Any] = {
            "max_completion_tokens": settings.max_output_tokens,
            "max_tokens": settings.max_output_tokens,
            "temperature": self.temperature,
            "response_format": {"type": "json_schema", "json_schema": schema},
            "logprobs": True,
            "store": False,
        }
        body = {name: value for name, value in optional.items() if name in fields}
        body |= self.video.fields if self.video else {}
        if "logprobs" in fields:
            body["top_logprobs"] = TOP_LOGPROBS
        if settings.reasoning_effort:
            body["reasoning_effort"] = settings.reasoning_effort
        return {"model": model, "messages": [{"role": "user", "content": parts}], **body, **settings.extra}


def without_rejected(fields: frozenset[str], complaint: str) -> frozenset[str]:
    """The fields to try next: less those that the server names, or none if it names none."""
    named = {name for name in fields if re.search(rf"(?<![a-z])(?:{OPTIONAL[name]})", complaint)}
    if not named:
        return frozenset()
    older_cap = {"max_tokens"} if "max_completion_tokens" in named else set()
    return fields - named | older_cap
