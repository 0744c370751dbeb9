"""Gets one paid reply, within the limits on concurrency and spending, retrying where that may help."""

import threading
import time
from functools import partial
from typing import Any

from t2v_eval.errors import ItemError, Stopped
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.errors import Rejected
from t2v_eval.judges.hosted.limiter import ConcurrencyLimiter
from t2v_eval.judges.hosted.prices import Pricing, text_tokens
from t2v_eval.judges.hosted.reply import Reply, read_count
from t2v_eval.judges.hosted.request import Request, without_rejected
from t2v_eval.judges.hosted.settings import ClientSettings, RequestSettings
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.http import OutcomeUnknown, RetryableError, TimedOut, retry

INPUT_MARGIN = 2  # how far the estimate of a request's input may fall short
SILENT_REQUESTS = 3  # a server that has never answered gets the attempts of this many requests


class Client:
    def __init__(
        self,
        model: str,
        endpoint: Endpoint,
        fields: frozenset[str],
        settings: RequestSettings,
        limits: ClientSettings,
        pricing: Pricing,
        budget: Budget,
    ) -> None:
        self._model, self._endpoint, self._settings, self._limits = model, endpoint, settings, limits
        self._pricing, self._budget = pricing, budget
        self.fields = fields  # shrinks as the server rejects them
        self._proven: frozenset[str] = frozenset()
        self._limiter = ConcurrencyLimiter(limits.concurrency, limits.timeout)
        self._lock = threading.Lock()
        self._dearest = 0.0
        self._silences = 0
        self._stopped = threading.Event()
        self._why_stopped = "The judge was closed."

    def send(self, request: Request) -> Reply:
        own = self._limits
        try:
            return retry(partial(self._attempt, request), own.attempts, (own.backoff, own.max_wait), self._pause)
        except RetryableError as error:
            raise ItemError(f"No reply from the judge in {own.attempts} attempts. The last: {error}") from None

    def close(self) -> None:
        self._stopped.set()
        self._endpoint.close()

    def _pause(self, seconds: float, error: RetryableError) -> None:
        log.debug("The judge's server failed (%s); waiting %.1f s", error, seconds)
        self._stopped.wait(seconds)

    def _stop(self, why: str) -> Stopped:
        """Keep every other thread from sending, too."""
        self._why_stopped = why
        self._stopped.set()
        return Stopped(why)

    def _attempt(self, request: Request) -> Reply:
        likely = self._pricing.input_tokens([picture.size for picture in request.pictures], request.text)
        bound = self._pricing.usage(INPUT_MARGIN * likely, self._settings.max_output_tokens or 0).cost or 0
        with self._limiter.place(), self._budget.hold(most := max(bound, self._dearest)) as book:
            if self._stopped.is_set():
                raise Stopped(self._why_stopped)
            self._endpoint.connect()
            sent_at = time.monotonic()
            try:
                reply = self._priced(*self._negotiate(request), likely)
            except Stopped as stop:
                raise self._stop(str(stop)) from None
            except RetryableError as fault:
                if isinstance(fault, OutcomeUnknown) and fault.status in (None, 504):  # it may have been billed
                    book(most)
                if isinstance(fault, TimedOut) or fault.status in (429, 503, 529):
                    self._limiter.overloaded(sent_at)
                self._stop_if_hopeless(fault)  # while the place is held, or another request could slip out
                raise
            book(reply.usage.cost or 0)
            with self._lock:
                self._dearest = max(self._dearest, reply.usage.cost or 0)
            self._limiter.answered(sent_at)
            return reply

    def _stop_if_hopeless(self, fault: RetryableError) -> None:
        if fault.wait > self._limits.max_wait:
            raise self._stop(
                f"{self._endpoint.title} asks for a pause of {fault.wait:.0f} s ({fault}). "
                "Run the same command later, or raise --judge-set max_wait."
            )
        self._silences += 1
        if not self._endpoint.has_answered and self._silences >= SILENT_REQUESTS * self._limits.attempts:
            raise self._stop(f"Nothing answers at {self._endpoint.title} ({fault}). Check --base-url and the server.")

    def _negotiate(self, request: Request) -> tuple[Reply, Any]:
        """Post the request, dropping optional fields until the server takes it. A rejection is not billed."""
        fields = wanted = request.usable(self.fields)
        while True:
            try:
                answer = self._endpoint.post(request.body(self._model, self._settings, fields))
                break
            except Rejected as rejection:
                if not fields - self._proven:
                    raise
                fields = fields & self._proven | without_rejected(fields - self._proven, rejection.body)
        with self._lock:
            if dropped := (wanted - fields) & self.fields:
                log.warning("%s does not take %s; going on without.", self._endpoint.title, ", ".join(sorted(dropped)))
            self.fields = self.fields - dropped | fields - wanted
            self._proven |= fields
        return answer

    def _priced(self, reply: Reply, body: Any, likely_input: int) -> Reply:
        sent = read_count(body, "prompt_tokens") or likely_input
        written = read_count(body, "completion_tokens")
        written = text_tokens(reply.text) if written is None else written
        total = read_count(body, "total_tokens") or 0  # Gemini counts its thinking here only
        usage = self._pricing.usage(
            sent,
            max(written, total - sent),
            cached=read_count(body, "prompt_tokens_details", "cached_tokens") or 0,
            written=read_count(body, "prompt_tokens_details", "cache_write_tokens") or 0,
        )
        return reply.model_copy(update={"usage": usage})
