"""Finds, from a server's rejections, the fullest request that it takes. A rejection is not billed."""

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
    def __init__(self, model: str, title: str, settings: RequestSettings, terms: SupportedFields) -> None:
        self._model, self._title, self._settings = model, title, settings
        self.terms = terms  # shrinks as the server rejects fields
        self._proven: frozenset[str] = frozenset()
        self._has_fitted = self._has_lowered = False
        self._lock = threading.Lock()

    def body(self, request: Request, terms: SupportedFields | None = None) -> dict[str, Any]:
        terms = terms or self.terms
        return request.body(self._model, self._settings, request.usable(terms.fields), terms.top_logprobs)

    def post(self, request: Request, send: Callable[[dict[str, Any]], Answer]) -> Answer:
        asked, wanted = request, request.usable(self.terms.fields)
        terms = self.terms.model_copy(update={"fields": wanted})
        while True:
            try:
                answer = send(self.body(request, terms))
                break
            except ContextOverflow as rejection:
                request = replace(request, cap=self._lower_cap(request, terms, rejection))
            except Rejected as rejection:
                if (fewer := self._fewer(terms, rejection.body)) == terms:
                    raise
                terms = fewer
        with self._lock:
            if dropped := (wanted - terms.fields) & self.terms.fields:
                log.warning("%s does not take %s; going on without.", self._title, ", ".join(sorted(dropped)))
            if request.cap < asked.cap and not self._has_lowered:
                self._has_lowered = True
                log.warning(
                    "The context of %s leaves %d tokens for a reply, so that is the cap.", self._title, request.cap
                )
            self.terms = SupportedFields(
                fields=self.terms.fields - dropped | terms.fields - wanted,
                top_logprobs=min(self.terms.top_logprobs, terms.top_logprobs),
            )
            self._proven |= terms.fields
            self._has_fitted |= bool(request.pictures)
        return answer

    def _fewer(self, terms: SupportedFields, complaint: str) -> SupportedFields:
        if "logprobs" in terms.fields and re.search(r"top_logprobs|logprobs of \d+", complaint):
            limit = re.search(r"(?:equal to|at most|<=|allowed:|maximum (?:is|of)) (\d+)", complaint)
            if 0 < (most := int(limit[1]) if limit else FEW_LOGPROBS) < terms.top_logprobs:
                return terms.model_copy(update={"top_logprobs": most})
        unproven = without_rejected(terms.fields - self._proven, complaint)
        return terms.model_copy(update={"fields": terms.fields & self._proven | unproven})

    def _lower_cap(self, request: Request, terms: SupportedFields, rejection: ContextOverflow) -> int:
        # Some servers count the input only up to the first token too many, which leaves a room of one token less.
        room = rejection.room
        cap = room if room is not None and room < request.cap - 1 else request.cap // 2
        if cap >= SHORTEST_CAP and terms.fields & {"max_completion_tokens", "max_tokens"}:
            return cap
        raise (ItemError if self._has_fitted else Stopped)(
            f"{len(request.pictures)} frames and a reply do not fit the context of {self._title} ({rejection}). Lower "
            "--judge-set frames or max_side, or raise the server's context length."
        ) from None
