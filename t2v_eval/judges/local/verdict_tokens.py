"""Reads how sure a model was of each "true" or "false" that it wrote."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from transformers import LogitsProcessor

_VERDICT = re.compile(r"\b(?:true|false)\b", re.IGNORECASE)


class VerdictOdds(LogitsProcessor):
    """Notes at each step of a generation the probability of "true" against "false". It changes nothing."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._true, self._false = _spellings(tokenizer, "true"), _spellings(tokenizer, "false")
        self._steps: list[torch.Tensor] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        row = scores[0].float()
        self._steps.append((row[self._true].logsumexp(0) - row[self._false].logsumexp(0)).sigmoid())
        return scores

    def by_place(self, tokens: Sequence[int], text: str) -> dict[int, float]:
        """By the place in `text`, which is `tokens` decoded. A word that took several tokens is left out."""
        found = {}
        for step, token in enumerate(tokens):
            if self._true and self._false and token in self._true + self._false:
                before = self._tokenizer.decode(tokens[:step], skip_special_tokens=True)
                word = _VERDICT.search(text, len(before.rstrip()))
                if word and self._steps[step].isfinite():
                    found[word.start()] = float(self._steps[step])
        return found


def _spellings(tokenizer: Any, word: str) -> list[int]:
    """The single tokens that spell the word, with or without a space or a capital."""
    forms = [space + form for space in ("", " ") for form in (word, word.capitalize())]
    encoded = [tokenizer.encode(form, add_special_tokens=False) for form in forms]
    return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})
