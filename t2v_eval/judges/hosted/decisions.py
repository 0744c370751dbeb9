"""OpenAI's Decisions route, which gives each option of a closed question its probability."""

import json
from collections.abc import Sequence
from typing import Any

from t2v_eval.judges.base import YES_NO, Choice
from t2v_eval.judges.hosted.reply import Reply

MOST_QUESTIONS = 400


def questions_of(choices: Sequence[Choice]) -> tuple[dict[str, Any], ...]:
    """Convert multiple-choice questions to the `questions` field of a Decisions request."""
    return tuple(
        {"type": "predicate", "instructions": choice.text}
        if choice.options == YES_NO
        else {
            "type": "choice",
            "instructions": choice.text,
            "choices": [{"value": option} for option in choice.options],
        }
        for choice in choices
    )


def as_completion(data: Any) -> dict[str, Any]:
    """Convert a Decisions response to a chat completion whose text is its answers. Raises `ValueError` if malformed."""
    try:
        refused = {answer["type"] for answer in data["answers"]} == {"refusal"}
        choice = {
            "message": {"content": json.dumps(data["answers"])},
            "finish_reason": "refusal" if refused else "stop",
        }
        counts = data.get("usage") or {}
        usage = {
            "prompt_tokens": counts.get("input_tokens"),
            "prompt_tokens_details": counts.get("input_tokens_details"),
            "completion_tokens": 0,  # this route bills no output
        }
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("not a decision") from error
    return {"choices": [choice], "model": data.get("model"), "usage": usage}


def read_answers(choices: Sequence[Choice], reply: Reply) -> list[tuple[float, ...] | None]:
    """Return each question's probabilities, or None where that question alone was refused."""
    try:
        pairs = zip(choices, json.loads(reply.text), strict=True)
        return [
            None if answer["type"] == "refusal" else _option_probabilities(choice, answer) for choice, answer in pairs
        ]
    except (LookupError, TypeError, ZeroDivisionError) as error:
        raise ValueError("it does not give each option a probability") from error


def _option_probabilities(choice: Choice, answer: dict[str, Any]) -> tuple[float, ...]:
    """Return the probabilities in one answer, in the order of the options and scaled to add up to 1."""
    if choice.options == YES_NO:
        shares = [answer["probability"], 1 - answer["probability"]]
    else:
        given = {entry["value"]: entry["probability"] for entry in answer["probabilities"]}
        shares = [given.get(option, 0) for option in choice.options]
    if not all(0 <= share <= 1 for share in shares):
        raise ValueError("a probability is not between 0 and 1")
    return tuple(share / sum(shares) for share in shares)
