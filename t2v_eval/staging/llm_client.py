"""Asks a language model for JSON, and keeps every reply on disk so that none is paid for twice."""

import json
import re
from typing import Any

from t2v_eval.core.record import digest
from t2v_eval.errors import Stopped
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.sources.download import cache_folder
from t2v_eval.utils.files import write_text
from t2v_eval.utils.http import excerpt

TIMEOUT = 180  # seconds
RETRIES = 3


class LlmClient:
    """Any server that speaks OpenAI's chat completions."""

    def __init__(self, model: str, base_url: str | None) -> None:
        self._model = model
        self._endpoint = Endpoint(azure=False, base_url=base_url, server=None, key_env=None)
        self._sdk = self._endpoint.connect(TIMEOUT).with_options(max_retries=RETRIES)

    def ask(self, instruction: str, material: object) -> dict[str, Any]:
        """The object in the reply; empty if there is none."""
        message = f"{instruction}\n\n{json.dumps(material, ensure_ascii=False)}"
        path = cache_folder() / "llm" / f"{digest(self._endpoint.origin, self._model, message)}.txt"
        if not path.is_file():
            write_text(path, self._complete(message))
        found = re.search(r"\{.*\}", path.read_text(encoding="utf-8").rpartition("</think>")[2], re.DOTALL)
        try:
            return dict(json.loads(found[0] if found else "{}"))
        except ValueError:
            return {}

    def close(self) -> None:
        self._sdk.close()
        self._endpoint.close()

    def _complete(self, message: str) -> str:
        import openai

        try:
            reply = self._sdk.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": message}]
            )
        except openai.APIStatusError as error:
            if re.search("content_filter|content_policy", error.response.text):
                return ""
            # A server that rejects a key quotes part of it.
            said = "the key was not accepted" if error.status_code == 401 else error.response.text
            raise self._stop(f"HTTP {error.status_code}: {said}") from None
        except (openai.APIError, ValueError) as error:
            raise self._stop(str(error)) from None
        if not getattr(reply, "choices", None):
            raise self._stop("the reply is not a chat completion")
        return self._endpoint.hide_secrets(reply.choices[0].message.content or "")

    def _stop(self, why: str) -> Stopped:
        return Stopped(
            f"{self._model} at {self._endpoint.origin} gave no reply ({excerpt(self._endpoint.hide_secrets(why))}). "
            f"Check --llm, --base-url and {self._endpoint.key_variable}. The replies so far are cached."
        )
