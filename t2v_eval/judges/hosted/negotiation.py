"""Learns from a server's rejections which optional request fields it takes. A rejection is not billed."""

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from t2v_eval.core.record import Record
from t2v_eval.errors import ItemError, Stopped
from t2v_eval.judges.hosted.errors import ContextOverflow, Rejected
from t2v_eval.judges.hosted.request import Request, without_rejected
from t2v_eval.judges.hosted.settings import RequestSettings
from t2v_eval.utils import log

Answer = TypeVar("Answer")
FEW_LOGPROBS = 5  # the most that OpenAI's current models give
SHORTEST_CAP = 256  # tokens. No verdict fits in fewer.


class SupportedFields(Record):
    """The optional fields that a server takes."""

    fields: frozenset[str]
    top_logprobs: int


class Negotiator:
    """Sends requests, and repeats a rejected one with fewer optional fields or a lower cap on the reply."""

    def __init__(self, model: str, title: str, settings: RequestSettings, supported: SupportedFields) -> None:
        self._model, self._title, self._settings = model, title, settings
        self.supported = supported  # shrinks as the server rejects fields
        self._accepted_fields: frozenset[str] = frozenset()
        self._frames_have_fitted = self._warned_of_cap = False
        self._lock = threading.Lock()

    def body(self, request: Request, supported: SupportedFields | None = None) -> dict[str, Any]:
        """Return the request's JSON body with the given optional fields, or by default those known to be supported."""
        supported = supported or self.supported
        return request.body(
            self._model, self._settings, request.relevant_fields(supported.fields), supported.top_logprobs
        )

    def post(self, request: Request, send: Callable[[dict[str, Any]], Answer]) -> Answer:
        """Send the request until the server accepts a form of it, and remember which fields that form had."""
        original_cap, wanted = request.cap, request.relevant_fields(self.supported.fields)
        trying = self.supported.model_copy(update={"fields": wanted})
        while True:
            try:
                answer = send(self.body(request, trying))
                break
            except ContextOverflow as rejection:
                request = replace(request, cap=self._lower_cap(request, trying, rejection))
            except Rejected as rejection:
                reduced = self._reduce_fields(trying, rejection.body)
                if reduced == trying:
                    raise
                trying = reduced
        with self._lock:
            dropped, substitutes = (wanted - trying.fields) & self.supported.fields, trying.fields - wanted
            if dropped:
                log.warning("%s does not take %s; going on without.", self._title, ", ".join(sorted(dropped)))
            if request.cap < original_cap and not self._warned_of_cap:
                self._warned_of_cap = True
                log.warning(
                    "The context of %s leaves %d tokens for a reply, so that is the cap.", self._title, request.cap
                )
            self.supported = SupportedFields(
                fields=(self.supported.fields - dropped) | substitutes,
                top_logprobs=min(self.supported.top_logprobs, trying.top_logprobs),
            )
            self._accepted_fields |= trying.fields
            self._frames_have_fitted |= bool(request.pictures)
        return answer

    def _reduce_fields(self, tried: SupportedFields, error_body: str) -> SupportedFields:
        """Return what to try after a rejection: fewer log-probabilities, or fewer fields.

        A field that the server has accepted before is never dropped.
        """
        if "logprobs" in tried.fields and re.search(r"top_logprobs|logprobs of \d+", error_body):
            limit = re.search(r"(?:equal to|at most|<=|allowed:|maximum (?:is|of)) (\d+)", error_body)
            max_logprobs = int(limit[1]) if limit else FEW_LOGPROBS
            if 0 < max_logprobs < tried.top_logprobs:
                return tried.model_copy(update={"top_logprobs": max_logprobs})
        untested = without_rejected(tried.fields - self._accepted_fields, error_body)
        return tried.model_copy(update={"fields": (tried.fields & self._accepted_fields) | untested})

    def _lower_cap(self, request: Request, supported: SupportedFields, rejection: ContextOverflow) -> int:
        """Return a lower cap on the reply after a context overflow.

        If none would help, fail the video, or stop the run if no request with frames has fitted yet.
        """
        # Some servers count the input only up to the first token too many, which leaves a room of one token less.
        room = rejection.room
        cap = room if room is not None and room < request.cap - 1 else request.cap // 2
        if cap >= SHORTEST_CAP and supported.fields & {"max_completion_tokens", "max_tokens"}:
            return cap
        error_type = ItemError if self._frames_have_fitted else Stopped
        raise error_type(
            f"{len(request.pictures)} frames and a reply do not fit the context of {self._title} ({rejection}). Lower "
            "--judge-set frames or max_side, or raise the server's context length."
        ) from None
