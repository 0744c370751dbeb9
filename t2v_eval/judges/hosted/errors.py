"""What an HTTP error means for the request, the video and the run."""

import json
import re
from collections.abc import Mapping

from t2v_eval.errors import ItemError, Refused, Stopped
from t2v_eval.utils.http import GOOGLE_NO_MONEY, OPENAI_NO_MONEY, Service, asked_wait, excerpt

BAD_KEY = re.compile(r"invalid_api_key|API_KEY_INVALID|API key not valid|pass a valid API key")
FILTERED = re.compile(
    r"content_filter\b|ResponsibleAIPolicyViolation|content_policy_violation|moderation_blocked|invalid_prompt"
    r"|PROHIBITED_CONTENT"
)
NAMES_A_FIELD = re.compile(r"logprobs|response_format|json_schema|temperature|prompt_cache|reasoning_effort")
TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|max_model_len|prompt is too long"
    r"|max_(completion_|new_)?tokens['`\"]? (is too large|must be (<=|less|at most))|max_tokens: \d+ > \d+",
    re.IGNORECASE,
)
TOO_MANY_IMAGES = re.compile(
    r"(?:at most|(?:maximum|max|limit) of|up to|more than|only(?: supports?)?) (?:a )?(\d+|one|single) image"
    r"|(?:number of|too many) images(?:.*?(?:max|limit|allowed)\D{0,20}(\d+)|\D{0,5}(\d+)\))?"
    r"|image count \d+ exceeds limit (\d+)|multiple images (?:are|is) not supported",
    re.IGNORECASE,
)
_CONTEXT = re.compile(r"(?:context length|model length) (?:is|of) (?:only )?(\d+)")
_INPUT = re.compile(r"(\d+) (?:input tokens|in the messages|tokens from the input)|\(length (\d+)\)")


class Rejected(ItemError):
    """The server does not take the request as it stands."""

    def __init__(self, what: str, body: str) -> None:
        super().__init__(what)
        self.body = body


class ContextOverflow(Rejected):
    """The input and the cap on the reply do not fit the server's context together."""

    @property
    def room(self) -> int | None:
        """The number of tokens left for a reply, if the server's message gives the context and input sizes."""
        context, given = _CONTEXT.search(self.body), _INPUT.search(self.body)
        return int(context[1]) - int(given[1] or given[2]) if context and given else None


class NotServed(Stopped):
    """The server has no such route or model."""


def error_of(status: int, body: str, headers: Mapping[str, str], service: Service) -> Exception:
    """Return the exception for an HTTP error response.

    Its type says whether to retry, change the request, fail the video or stop the run.
    """
    body = service.hide_secrets(body)
    message = _message(body)
    summary = f"HTTP {status}: {excerpt(message)}"
    if OPENAI_NO_MONEY.search(body) or (status in (403, 429) and GOOGLE_NO_MONEY.search(body)):
        return service.no_money(summary)
    if BAD_KEY.search(body):
        return service.bad_key(status)
    if status in (400, 413, 422, 500) and (limit := TOO_MANY_IMAGES.search(message)):
        return _too_many_images(service, summary, next(filter(None, limit.groups()), None))
    if status in (400, 413, 422, 500) and TOO_LONG.search(body):
        return ContextOverflow(summary, body)
    if error := service.error_for(status, summary, asked_wait(headers, body), body):
        return error
    if FILTERED.search(body):
        return Refused(f"The judge's content filter refused the request ({summary}).")
    if status in (404, 405) or status < 400 or (status == 403 and not NAMES_A_FIELD.search(body)):
        return NotServed(
            f"{service.title} does not serve this model ({summary}). Check the model's name, your access to it, "
            "and the base URL, which usually ends in /v1; then run the same command again."
        )
    return Rejected(f"The server rejected the request ({summary}).", body)


def _too_many_images(service: Service, summary: str, limit: str | None) -> Stopped:
    """Return the error for a server's limit on images. `limit` is its own word for it, such as "8" or "single"."""
    max_images: int | str = "N"
    if limit is not None:
        max_images = int(limit) if limit.isdigit() else 1
    if max_images == 0:
        advice = "Enable images there"
    else:
        advice = f"Send fewer with --judge-set frames={max_images} --judge-set max_images={max_images}"
    return Stopped(
        f"{service.title} limits the images in a request ({summary}). {advice}, or raise the server's limit "
        "(in vLLM, --limit-mm-per-prompt)."
    )


def _message(body: str) -> str:
    """Return the message in a JSON error body, or the whole body if it has none."""
    try:
        data = json.loads(body)
        data = data[0] if isinstance(data, list) else data  # Gemini wraps its errors in a list
        return str(data.get("error", data)["message"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return body
