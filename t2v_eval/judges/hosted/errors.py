"""What an HTTP error means for the request, the video and the run."""

import json
import re
from collections.abc import Mapping

from t2v_eval.errors import ItemError, Refused, Stopped
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.utils.http import OPENAI_NO_MONEY, asked_wait, excerpt

BAD_KEY = re.compile(r"invalid_api_key|API_KEY_INVALID|API key not valid|pass a valid API key")
FILTERED = re.compile(
    r"content_filter\b|ResponsibleAIPolicyViolation|content_policy_violation|moderation_blocked|invalid_prompt"
    r"|PROHIBITED_CONTENT"
)


class RetryableError(Exception):
    """A fault that the same request may not meet again."""

    def __init__(self, what: str, *, wait: float = 0, overload: bool = False, billed: bool = False) -> None:
        super().__init__(what)
        self.wait = wait  # seconds that the server asked for
        self.overload = overload
        self.billed = billed  # the server may have done the work, and charged for it


class Rejected(ItemError):
    """The server does not take the request as it stands."""

    def __init__(self, what: str, body: str) -> None:
        super().__init__(what)
        self.body = body


def fault_of(status: int, body: str, headers: Mapping[str, str], endpoint: Endpoint) -> Exception:
    body = endpoint.hide_secrets(body)
    said = f"HTTP {status}: {excerpt(_message(body))}"
    again = "then run the same command again"
    if status == 402 or OPENAI_NO_MONEY.search(body):
        return Stopped(f"The account at {endpoint.origin} has no credit left ({said}). Add some, {again}.")
    if status == 401 or BAD_KEY.search(body):  # the server's words are left out, since they quote part of the key
        return Stopped(
            f"{endpoint.origin} did not accept the key (HTTP {status}). Set {endpoint.key_variable}, {again}."
        )
    if status in (408, 409, 429) or status >= 500:
        return RetryableError(said, wait=asked_wait(headers), overload=status in (429, 503, 529), billed=status == 504)
    if FILTERED.search(body):
        return Refused(f"The judge's content filter refused the request ({said}).")
    if status in (403, 404, 405) or status < 400:
        return Stopped(
            f"{endpoint.origin} does not serve this judge ({said}). Check the model's name, your access to it, "
            f"and the base URL, which usually ends in /v1; {again}."
        )
    return Rejected(f"The judge's server rejected the request ({said}).", body)


def _message(body: str) -> str:
    try:
        data = json.loads(body)
        data = data[0] if isinstance(data, list) else data  # Gemini wraps its errors in a list
        return str(data.get("error", data)["message"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return body
