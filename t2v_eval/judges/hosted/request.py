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
    """A frame as a JPEG data URL, ready to send."""

    url: str
    sha256: str
    size: tuple[int, int]
    caption: str  # a model cannot count a long row of images, so each frame of a video is named


def encode(frames: Sequence[Frame]) -> tuple[EncodedImage, ...]:
    """Encode the frames as JPEG data URLs. A frame that has a time gets a caption with its number and time."""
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
    """What to ask a hosted judge, before it is fitted to the fields that the server takes."""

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
    def min_input_tokens(self) -> int:
        """A lower bound on the input tokens if the model reads every frame, or 0 if the frames are too small to tell.

        It allows under half the usual tokens for a frame.
        """
        frames = sum(min(math.prod(picture.size) // 4096, 32) for picture in self.pictures[:16])  # more may be shrunk
        return int(0.75 * text_tokens(self.text)) + frames if frames >= 32 or self.video else 0

    def tokens_per_frame(self, counted: int) -> float:
        """Estimate each frame's tokens from the server's count for the whole input."""
        return (counted - 0.75 * text_tokens(self.text)) / len(self.pictures)

    def relevant_fields(self, fields: Set[str]) -> frozenset[str]:
        """Return those of a server's optional fields that this request has a use for."""
        if self.questions:
            return frozenset(fields & {"prompt_cache_options"})
        unused = {
            "temperature": self.temperature is None,
            "response_format": self.schema is None,
            "logprobs": not self.logprobs,
        }
        return frozenset(name for name in fields if not unused.get(name))

    def body(self, model: str, settings: RequestSettings, fields: Set[str], top_logprobs: int) -> dict[str, Any]:
        """Return the JSON to send, with only the optional `fields`.

        Pictures come first, so that requests about one video share a prefix in a prompt cache.
        """
        parts = self._media_parts(settings.detail)
        caching = {}
        if "prompt_cache_options" in fields:
            # Writing to the cache costs extra. In explicit mode nothing is written but what comes before a mark.
            caching = {"prompt_cache_options": {"mode": "explicit"}}
            if self.shown_again and parts:
                parts[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        if self.questions:
            shown = (
                [{"role": "user", "content": list(map(_as_decisions_input, parts))}] if parts else "See each question."
            )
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
        if self.video:
            body |= self.video.fields
        if "logprobs" in fields:
            body["top_logprobs"] = top_logprobs
        if _EFFORTS & fields:
            body["reasoning_effort"] = settings.reasoning_effort
        return {"model": model, "messages": [{"role": "user", "content": parts}], **body, **settings.extra}

    def _media_parts(self, detail: str | None) -> list[dict[str, Any]]:
        """Return the message parts that show the video, or else each picture after its caption."""
        if self.video:
            return [self.video.part]
        parts: list[dict[str, Any]] = []
        options = {"detail": detail} if detail else {}
        for picture in self.pictures:
            if picture.caption:
                parts.append({"type": "text", "text": picture.caption})
            parts.append({"type": "image_url", "image_url": {"url": picture.url, **options}})
        return parts


def _as_decisions_input(part: dict[str, Any]) -> dict[str, Any]:
    """Convert a part of a chat message to the form that the Decisions route takes."""
    if part["type"] == "text":
        return part | {"type": "input_text"}
    image = dict(part["image_url"])
    return part | {"type": "input_image", "image_url": image.pop("url"), **image}


def without_rejected(fields: frozenset[str], error_body: str) -> frozenset[str]:
    """Return the fields to try after a rejection: without those that the error names.

    If it names none, only the reasoning effort is kept. `max_tokens` replaces a rejected `max_completion_tokens`.
    """
    named = {name for name in fields & OPTIONAL.keys() if re.search(rf"(?<![a-z])(?:{OPTIONAL[name]})", error_body)}
    if named > {"reasoning_effort"}:  # as in "temperature is not supported with this reasoning_effort"
        named.remove("reasoning_effort")
    if not named:
        return fields & _EFFORTS
    older_cap = {"max_tokens"} if "max_completion_tokens" in named else set()
    return (fields - named) | older_cap
