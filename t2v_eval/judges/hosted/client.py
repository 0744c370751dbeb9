"""Gets one paid reply, within the limits on concurrency and spending, retrying where that may help."""

import threading
import time
from functools import partial

from t2v_eval.errors import ItemError, Stopped
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.errors import NotServed
from t2v_eval.judges.hosted.limiter import ConcurrencyLimiter
from t2v_eval.judges.hosted.negotiation import Negotiator
from t2v_eval.judges.hosted.prices import Pricing
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.judges.hosted.request import Request
from t2v_eval.judges.hosted.settings import ClientSettings
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.http import OutcomeUnknown, RetryableError, TimedOut, retry

INPUT_MARGIN = 2  # how far the estimate of a request's input may fall short
SILENT_REQUESTS = 3  # a server that has never answered gets the attempts of this many requests


class Client:
    def __init__(
        self, endpoint: Endpoint, negotiator: Negotiator, limits: ClientSettings, pricing: Pricing, budget: Budget
    ) -> None:
        self._endpoint, self.negotiator, self._limits = endpoint, negotiator, limits
        self._pricing, self._budget = pricing, budget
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

    def bound(self, request: Request, batched: bool = False) -> tuple[int, float]:
        """The request's likely input tokens, and the most that it can cost."""
        sizes = [picture.size for picture in request.pictures]
        likely = self._pricing.input_tokens(sizes, request.text, bool(request.video))
        return likely, self._pricing.usage(INPUT_MARGIN * likely, request.cap, batched=batched).cost or 0

    def close(self) -> None:
        self._stopped.set()
        self._endpoint.close()

    def _pause(self, seconds: float, error: RetryableError) -> None:
        log.debug("The judge's server failed (%s); waiting %.1f s", error, seconds)
        self._stopped.wait(seconds)

    def stop(self, why: str) -> Stopped:
        """Keep every other thread from sending, too."""
        self._why_stopped = why
        self._stopped.set()
        return Stopped(why)

    def _attempt(self, request: Request) -> Reply:
        likely, bound = self.bound(request)
        usual = self._pricing.usage(likely, request.reply_tokens).cost or 0
        with (
            self._limiter.place(),
            self._budget.hold(most := max(bound, self._dearest), max(usual, self._dearest)) as book,
        ):
            if self._stopped.is_set():
                raise Stopped(self._why_stopped)
            self._endpoint.connect()
            sent_at = time.monotonic()
            try:
                reply = self._pricing.priced(*self.negotiator.post(request, self._endpoint.post), likely)
            except Stopped as stop:
                if request.questions and isinstance(stop, NotServed):
                    raise  # chat may still be served
                raise self.stop(str(stop)) from None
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
            raise self.stop(
                f"{self._endpoint.title} asks for a pause of {fault.wait:.0f} s ({fault}). "
                "Run the same command later, or raise --judge-set max_wait."
            )
        self._silences += 1
        if not self._endpoint.has_answered and self._silences >= SILENT_REQUESTS * self._limits.attempts:
            raise self.stop(f"Nothing answers at {self._endpoint.title} ({fault}). Check --base-url and the server.")
