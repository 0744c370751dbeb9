"""Asks a language model for JSON, and keeps every reply on disk so that none is paid for twice."""

import json
import re
import time
from functools import partial
from pathlib import Path
from typing import Any

from t2v_eval.core import Usage, digest
from t2v_eval.errors import InputError, ItemError, Refused, Stopped
from t2v_eval.judges.hosted.client import INPUT_MARGIN
from t2v_eval.judges.hosted.defaults import OUTPUT_TOKENS
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.prices import Pricing, text_tokens
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.judges.hosted.services import SERVERS, find_model
from t2v_eval.judges.hosted.settings import ClientSettings
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.cache import cache_folder
from t2v_eval.utils.files import require_writable, write_text
from t2v_eval.utils.http import OutcomeUnknown, RetryableError, retry

TIMEOUT = 180  # seconds
ATTEMPTS, BACKOFF, LONGEST_PAUSE = 4, (0.5, 8), 60


class LlmClient:
    """A client for any server that speaks OpenAI's chat completions."""

    def __init__(self, model: str, base_url: str | None, budget: Budget) -> None:
        self._model, self._endpoint, self._budget = model, Endpoint(False, base_url, TIMEOUT), budget
        self._endpoint.check()
        self._pricing = Pricing(
            find_model(model), ClientSettings.model_validate({}), None, SERVERS[self._endpoint.server]
        )
        self._is_free = self._endpoint.is_own and not self._pricing.known
        if budget.cap is not None and not (self._pricing.known or self._is_free):
            raise InputError(f"--max-cost needs the price of {model}, which is not listed. Give --yes in its place.")
        self._dearest = 0.0
        self.close = self._endpoint.close

    def kept(self, instruction: str, material: object) -> dict[str, Any] | None:
        """The answer, if it has been paid for before."""
        file = self._file(_message(instruction, material))
        return _object_in(file.read_text(encoding="utf-8")) if file.is_file() else None

    def estimate(self, instruction: str, material: object) -> Usage:
        """The likely usage of one request, whose reply is taken to be as long as its message."""
        tokens = text_tokens(_message(instruction, material))
        return Usage(requests=1) if self._is_free else self._pricing.usage(tokens, tokens)

    def ask(self, instruction: str, material: object) -> dict[str, Any]:
        """The object in the reply; empty if there is none."""
        if (kept := self.kept(instruction, material)) is not None:
            return kept
        message = _message(instruction, material)
        require_writable(self._file(message).parent, "paid replies")
        reply = self._complete(message)
        if reply.ending in ("cut off", "broken"):
            log.warning(
                "The reply of %s was %s. It is not used, and is asked for again next time.", self._model, reply.ending
            )
            return {}
        write_text(self._file(message), reply.text)
        return _object_in(reply.text)

    def _file(self, message: str) -> Path:
        return cache_folder() / "llm" / f"{digest(self._endpoint.title, self._model, message)}.txt"

    def _complete(self, message: str) -> Reply:
        try:
            return retry(
                partial(self._buy, message), ATTEMPTS, BACKOFF, lambda pause, _: time.sleep(min(pause, LONGEST_PAUSE))
            )
        except Refused:
            return Reply(text="", ending="refused")
        except (RetryableError, ItemError) as error:
            raise Stopped(f"{self._model} gave no reply ({error}). The replies so far are cached.") from None

    def _buy(self, message: str) -> Reply:
        tokens = text_tokens(message)
        likely = max(self._pricing.usage(tokens, tokens).cost or 0, self._dearest)
        most = max(self._pricing.usage(INPUT_MARGIN * tokens, OUTPUT_TOKENS).cost or 0, likely)
        with self._budget.hold(most, likely) as book:
            try:
                sent = self._endpoint.post({"model": self._model, "messages": [{"role": "user", "content": message}]})
            except OutcomeUnknown as fault:
                if fault.status in (None, 504):  # it may have been billed
                    book(most)
                raise
            reply = self._pricing.priced(*sent, tokens)
            book(reply.usage.cost or 0)
            self._dearest = max(self._dearest, reply.usage.cost or 0)
        return reply


def _message(instruction: str, material: object) -> str:
    return f"{instruction}\n\n{json.dumps(material, ensure_ascii=False)}"


def _object_in(reply: str) -> dict[str, Any]:
    found = re.search(r"\{.*\}", reply.rpartition("</think>")[2], re.DOTALL)
    try:
        return dict(json.loads(found[0] if found else "{}"))
    except ValueError:
        return {}
