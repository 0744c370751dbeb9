"""What is sent to a model on a kind of server where the user sets nothing."""

import json
import re

from t2v_eval.judges.hosted.negotiation import SupportedFields
from t2v_eval.judges.hosted.services import SERVERS, THINKING, ListedModel
from t2v_eval.judges.hosted.settings import RequestSettings

OUTPUT_TOKENS = 4096
OUTPUT_TOKENS_FOR_LONG_THINKING = 16384
_BRIEF = ("none", "minimal", "low")


def completed(settings: RequestSettings, model: ListedModel, server: str) -> RequestSettings:
    """Spell out the defaults, for the record. They are part of the key, so a change here buys verdicts again."""
    takes = SERVERS[server]
    effort = settings.reasoning_effort or (model.reasoning_effort if takes.fields else None)
    cap = OUTPUT_TOKENS if effort in (None, *_BRIEF) else OUTPUT_TOKENS_FOR_LONG_THINKING
    return settings.model_copy(
        update={
            "server": server,
            "reasoning_effort": effort,
            "max_output_tokens": settings.max_output_tokens or cap,
            "detail": settings.detail or takes.detail,
        }
    )


def thinks(settings: RequestSettings, model: str) -> bool:
    if settings.reasoning_effort:
        return settings.reasoning_effort != "none"
    return bool(re.search(THINKING, model, re.IGNORECASE)) and '"enable_thinking": false' not in json.dumps(
        settings.extra
    )


def first_cap(settings: RequestSettings, thinking: bool) -> int:
    return OUTPUT_TOKENS_FOR_LONG_THINKING if thinking and settings.reasoning_effort not in _BRIEF else OUTPUT_TOKENS


def terms_of(settings: RequestSettings, model: ListedModel, effort_is_ours: bool) -> SupportedFields:
    takes = SERVERS[str(settings.server)]
    reasons = settings.reasoning_effort not in (None, "none")
    sampling_is_fixed = reasons and (model.reasoning_effort is not None or settings.server in ("openai", "azure"))
    unwanted = {
        "temperature": sampling_is_fixed or not model.takes_temperature,
        "logprobs": sampling_is_fixed,
        "prompt_cache_options": not model.marks_cache,
    }
    fields = {name for name in takes.fields if not unwanted.get(name)}
    if settings.reasoning_effort:  # one that the user chose is never dropped
        fields.add("reasoning_effort" if effort_is_ours else "chosen_effort")
    return SupportedFields(fields=frozenset(fields), top_logprobs=takes.top_logprobs)
