"""Counting a prompt with the model's own tokenizer, so that it is never cut."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, Refused
from t2v_eval.generators.fitting import TooLong, fit_clips
from t2v_eval.utils import hub


@dataclass(frozen=True)
class TokenLimit:
    """The most tokens that a model reads of a prompt, with the tokenizer that counts them."""

    tokenizer: Any
    limit: int
    template_tokens: int = 0
    is_adjustable: bool = False  # whether --set max_tokens can raise it

    def count(self, text: str) -> int:
        """Count the text's tokens, with those that the pipeline's template adds."""
        return len(self.tokenizer(text, verbose=False).input_ids) + self.template_tokens

    def fits(self, text: str) -> bool:
        return self.count(text) <= self.limit


def load_tokenizer(source: Path | str) -> Any:
    """Load a tokenizer from a folder or the hub. Raises `InputError` if it is damaged or has no vocabulary."""
    from transformers import AutoTokenizer

    try:
        with hub.fetching(str(source)):
            tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot load the tokenizer {source}: {str(error).strip().splitlines()[0]}") from error
    if len(tokenizer) - len(tokenizer.all_special_ids) < 2:  # what transformers builds when the vocabulary is absent
        raise InputError(f"The tokenizer {source} has no vocabulary file. Download the checkpoint again.")
    return tokenizer


def plan_clips(prompt: Prompt, limit: TokenLimit | None, shots_first: bool) -> tuple[str, ...]:
    """Return the text of each clip, fitted to the token limit if there is one. Raises `Refused` if it cannot fit."""
    if limit is None:
        return fit_clips(prompt, shots_first, None, len, "tokens")
    try:
        return fit_clips(prompt, shots_first, limit.limit, limit.count, "tokens")
    except TooLong as refusal:
        if not limit.is_adjustable:
            raise
        raise Refused(f"{refusal} --set max_tokens={refusal.needed} goes past what the model was trained on.") from None


def forbid_truncation(tokenizer: Any) -> None:
    """Patch a pipeline's tokenizer to raise `Refused` instead of truncating.

    This catches limits and templates that we do not know of.
    """
    tokenize: Callable[..., Any] = type(tokenizer).__call__

    def tokenize_or_refuse(self: Any, text: Any = None, *args: Any, **options: Any) -> Any:
        if options.get("truncation") and (limit := options.get("max_length") or self.model_max_length):
            special = options.get("add_special_tokens", True)
            texts = [text] if isinstance(text, str) else list(text)
            needed = max(map(len, tokenize(self, texts, add_special_tokens=special, verbose=False).input_ids))
            if needed > limit:
                raise Refused(
                    f"With the pipeline's own wording it takes {needed} tokens, and the pipeline cuts at {limit}. "
                    f"With --set max_tokens={limit} or less, a shorter wording or shots are sent where there are any."
                )
        return tokenize(self, text, *args, **options)

    tokenizer.__class__ = type(type(tokenizer).__name__, (type(tokenizer),), {"__call__": tokenize_or_refuse})
