"""Asks a language model for JSON, and keeps every reply on disk so that none is paid for twice."""

import json
import re
import time
from functools import partial
from typing import Any

from t2v_eval.core import digest
from t2v_eval.errors import ItemError, Refused, Stopped
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.utils import log
from t2v_eval.utils.cache import cache_folder
from t2v_eval.utils.files import write_text
from t2v_eval.utils.http import RetryableError, retry

TIMEOUT = 180  # seconds
ATTEMPTS, BACKOFF, LONGEST_PAUSE = 4, (0.5, 8), 60


class LlmClient:
    """A client for any server that speaks OpenAI's chat completions."""

    def __init__(self, model: str, base_url: str | None) -> None:
        self._model, self._endpoint = model, Endpoint(False, base_url, TIMEOUT)
        self._endpoint.check()
        self.close = self._endpoint.close

    def ask(self, instruction: str, material: object) -> dict[str, Any]:
        """The object in the reply; empty if there is none."""
        message = f"{instruction}\n\n{json.dumps(material, ensure_ascii=False)}"
        path = cache_folder() / "llm" / f"{digest(self._endpoint.title, self._model, message)}.txt"
        if not path.is_file():
            if (reply := self._complete(message)).ending in ("cut off", "broken"):
                log.warning(
                    "The reply of %s was %s. It is not used, and is asked for again next time.",
                    self._model,
                    reply.ending,
                )
                return {}
            write_text(path, reply.text)
        found = re.search(r"\{.*\}", path.read_text(encoding="utf-8").rpartition("</think>")[2], re.DOTALL)
        try:
            return dict(json.loads(found[0] if found else "{}"))
        except ValueError:
            return {}

    def _complete(self, message: str) -> Reply:
        send = partial(self._endpoint.post, {"model": self._model, "messages": [{"role": "user", "content": message}]})
        try:
            return retry(send, ATTEMPTS, BACKOFF, lambda seconds, _: time.sleep(min(seconds, LONGEST_PAUSE)))[0]
        except Refused:
            return Reply(text="", ending="refused")
        except (RetryableError, ItemError) as error:
            raise Stopped(f"{self._model} gave no reply ({error}). The replies so far are cached.") from None
