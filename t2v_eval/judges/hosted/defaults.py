"""Default request settings for each model and kind of server."""

import json
import re

from t2v_eval.judges.hosted.negotiation import SupportedFields
from t2v_eval.judges.hosted.services import SERVERS, THINKING, ListedModel
from t2v_eval.judges.hosted.settings import RequestSettings

OUTPUT_TOKENS = 4096
OUTPUT_TOKENS_FOR_LONG_THINKING = 16384
_BRIEF_EFFORTS = ("none", "minimal", "low")


def with_defaults(settings: RequestSettings, model: ListedModel, server: str) -> RequestSettings:
    """Return the settings with their defaults filled in. They are part of the key, so a change here buys verdicts
    again.
    """
    server_kind = SERVERS[server]
    effort = settings.reasoning_effort or (model.reasoning_effort if server_kind.fields else None)
    cap = OUTPUT_TOKENS if effort in (None, *_BRIEF_EFFORTS) else OUTPUT_TOKENS_FOR_LONG_THINKING
    return settings.model_copy(
        update={
            "server": server,
            "reasoning_effort": effort,
            "max_output_tokens": settings.max_output_tokens or cap,
            "detail": settings.detail or server_kind.detail,
        }
    )


def thinks(settings: RequestSettings, model: str) -> bool:
    """Whether the model is expected to reason before it answers, by its reasoning effort or else by its name."""
    if settings.reasoning_effort:
        return settings.reasoning_effort != "none"
    turned_off = '"enable_thinking": false' in json.dumps(settings.extra)
    return bool(re.search(THINKING, model, re.IGNORECASE)) and not turned_off


def default_cap(settings: RequestSettings, thinking: bool) -> int:
    """Return the default limit on a reply's tokens, which is higher for a model that thinks at length."""
    return (
        OUTPUT_TOKENS_FOR_LONG_THINKING
        if thinking and settings.reasoning_effort not in _BRIEF_EFFORTS
        else OUTPUT_TOKENS
    )


def initial_fields(settings: RequestSettings, model: ListedModel, effort_is_default: bool) -> SupportedFields:
    """Return the optional request fields to try first: those of the server's kind, less those the model cannot take."""
    server_kind = SERVERS[str(settings.server)]
    is_reasoning = settings.reasoning_effort not in (None, "none")
    sampling_is_fixed = is_reasoning and (model.reasoning_effort is not None or settings.server in ("openai", "azure"))
    unwanted = {
        "temperature": sampling_is_fixed or not model.takes_temperature,
        "logprobs": sampling_is_fixed,
        "prompt_cache_options": not model.marks_cache,
    }
    fields = {name for name in server_kind.fields if not unwanted.get(name)}
    if settings.reasoning_effort:  # one that the user chose is never dropped
        fields.add("reasoning_effort" if effort_is_default else "chosen_effort")
    return SupportedFields(fields=frozenset(fields), top_logprobs=server_kind.top_logprobs)
