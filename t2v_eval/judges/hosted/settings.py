"""What --judge-set can change in a hosted judge."""

from typing import Any, Literal

from pydantic import Field, field_validator

from t2v_eval.core.record import Record
from t2v_eval.errors import InputError, unknown
from t2v_eval.utils.arguments import read_settings

FIRST_RETRY_SECONDS = 0.5
RESERVED = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")


class RequestSettings(Record):
    """Settings that change the answers, and so belong to the instrument."""

    server: str | None = None
    model: str | None = None  # the listed model behind a deployment or alias
    revision: str = Field("", coerce_numbers_to_str=True)
    reasoning_effort: str | None = None
    detail: Literal["low", "high", "original", "auto"] | None = None
    max_output_tokens: int | None = Field(None, ge=1)
    questions_per_request: int | None = Field(None, ge=1)  # closed questions; None is all of them
    decisions: bool | None = None  # whether they go to OpenAI's Decisions route
    extra: dict[str, Any] = {}  # further fields of the request

    @field_validator("extra")
    @classmethod
    def _reject_reserved_fields(cls, extra: dict[str, Any]) -> dict[str, Any]:
        if taken := [name for name in RESERVED if name in extra]:
            raise ValueError(f"it cannot hold {', '.join(taken)}")
        return extra


class ClientSettings(Record):
    """Settings that change only speed, patience and accounting."""

    concurrency: int = Field(64, ge=1, le=1000)
    timeout: float = Field(300, gt=0, le=86400)
    attempts: int = Field(6, ge=1)
    max_wait: float = Field(120, ge=0, le=86400)
    proof: bool = True
    max_images: int | None = Field(None, ge=1)  # of the pictures that are gathered into one request
    batch_api: bool = False
    key_env: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    same_server: str | None = Field(None, pattern=r"^https?://[^@?\s]+$")  # the address that the server had before
    price_in: float | None = Field(None, ge=0)
    price_out: float | None = Field(None, ge=0)
    price_cached: float | None = Field(None, ge=0)

    @property
    def retry_waits(self) -> tuple[float, float]:
        """The first and the longest wait, in seconds, before a failed request is sent again."""
        return FIRST_RETRY_SECONDS, self.max_wait


def split_settings(given: dict[str, Any]) -> tuple[RequestSettings, ClientSettings]:
    """Validate the --judge-set values, and split them into those that change answers and those that do not."""
    known = RequestSettings.model_fields.keys() | ClientSettings.model_fields.keys()
    if unknown_keys := sorted(given.keys() - known):
        if unknown_keys[0].lower().endswith("key"):
            raise InputError("Keys come from the environment. To name its variable: --judge-set key_env=NAME")
        raise unknown("setting of a hosted judge", unknown_keys[0], known)
    settings = read_settings(RequestSettings, given, "--judge-set", others=True)
    return settings, read_settings(ClientSettings, given, "--judge-set", others=True)
