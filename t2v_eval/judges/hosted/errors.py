"""What an HTTP error means for the request, the video and the run."""

import json
import re
from collections.abc import Mapping

from t2v_eval.errors import ItemError, Refused, Stopped
from t2v_eval.utils.http import OPENAI_NO_MONEY, Service, asked_wait, excerpt

BAD_KEY = re.compile(r"invalid_api_key|API_KEY_INVALID|API key not valid|pass a valid API key")
FILTERED = re.compile(
    r"content_filter\b|ResponsibleAIPolicyViolation|content_policy_violation|moderation_blocked|invalid_prompt"
    r"|PROHIBITED_CONTENT"
)


class Rejected(ItemError):
    """The server does not take the request as it stands."""

    def __init__(self, what: str, body: str) -> None:
        super().__init__(what)
        self.body = body


def error_of(status: int, body: str, headers: Mapping[str, str], service: Service) -> Exception:
    body = service.hide_secrets(body)
    said = f"HTTP {status}: {excerpt(_message(body))}"
    if OPENAI_NO_MONEY.search(body):
        return service.no_money(said)
    if (
        error := service.bad_key(status)
        if BAD_KEY.search(body)
        else service.error_for(status, said, asked_wait(headers))
    ):
        return error
    if FILTERED.search(body):
        return Refused(f"The judge's content filter refused the request ({said}).")
    if status in (403, 404, 405) or status < 400:
        return Stopped(
            f"{service.title} does not serve this model ({said}). Check the model's name, your access to it, "
            "and the base URL, which usually ends in /v1; then run the same command again."
        )
    return Rejected(f"The server rejected the request ({said}).", body)


def _message(body: str) -> str:
    try:
        data = json.loads(body)
        data = data[0] if isinstance(data, list) else data  # Gemini wraps its errors in a list
        return str(data.get("error", data)["message"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return body
