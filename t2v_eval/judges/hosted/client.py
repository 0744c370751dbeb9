"""Gets one paid reply, within the limits on concurrency and spending, retrying where that may help."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from t2v_eval.errors import ItemError, Stopped
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.errors import NotServed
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


class ConcurrencyLimiter:
    """An adaptive limit on the number of requests in flight.

    It is 1 until a reply shows that the key works, what a request costs and how long it takes. It then opens as far as
    a server that works through a queue could answer in time, grows with each prompt reply, and halves on overload.
    """

    def __init__(self, max_concurrency: int, timeout: float) -> None:
        self._max_size, self._prompt_reply_seconds = max_concurrency, timeout / 2
        self._size, self._busy = 1, 0
        self._has_had_reply = False
        self._narrowed_at = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[None]:
        """Wait until another request may be in flight, and count it as such for the `with` block."""
        with self._changed:
            self._changed.wait_for(lambda: self._busy < self._size)
            self._busy += 1
        try:
            yield
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify(self._size - self._busy)

    def answered(self, sent_at: float) -> None:
        """Raise the limit if the reply to a request sent at `sent_at` came promptly."""
        seconds = max(time.monotonic() - sent_at, 1e-6)
        with self._changed:
            if seconds < self._prompt_reply_seconds:
                self._size = min(
                    self._max_size, self._size + 1 if self._has_had_reply else int(self._prompt_reply_seconds / seconds)
                )
            self._has_had_reply = True

    def overloaded(self, sent_at: float) -> None:
        """Halve the limit after a request sent at `sent_at` met an overloaded server."""
        with self._changed:
            if sent_at >= self._narrowed_at:  # requests that were already on their way report the same overload
                self._size = max(1, self._size // 2)
                self._narrowed_at = time.monotonic()


class Client:
    """Sends requests to one endpoint from any number of threads, and books their cost."""

    def __init__(
        self, endpoint: Endpoint, negotiator: Negotiator, limits: ClientSettings, pricing: Pricing, budget: Budget
    ) -> None:
        self._endpoint, self.negotiator, self._limits = endpoint, negotiator, limits
        self._pricing, self._budget = pricing, budget
        self._limiter = ConcurrencyLimiter(limits.concurrency, limits.timeout)
        self._lock = threading.Lock()
        self._highest_cost = 0.0
        self._failed_attempts = 0
        self._stopped = threading.Event()
        self._why_stopped = "The judge was closed."

    def send(self, request: Request) -> Reply:
        """Send the request, retrying after transient errors, and return the reply with its cost."""
        attempts = self._limits.attempts
        try:
            return retry(partial(self._attempt, request), attempts, self._limits.retry_waits, self._pause)
        except RetryableError as error:
            raise ItemError(f"No reply from the judge in {attempts} attempts. The last: {error}") from None

    def cost_bound(self, request: Request, batched: bool = False) -> tuple[int, float]:
        """Return the request's likely input tokens, and the most that it can cost in dollars."""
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
        """Make every later request, on any thread, fail with this reason. Return the error to raise."""
        self._why_stopped = why
        self._stopped.set()
        return Stopped(why)

    def _attempt(self, request: Request) -> Reply:
        """Send the request once, within a concurrency slot and with its highest possible cost reserved."""
        likely_input, max_cost = self.cost_bound(request)
        usual_cost = self._pricing.usage(likely_input, request.reply_tokens).cost or 0
        with self._limiter.slot():
            reserved = max(max_cost, self._highest_cost)
            with self._budget.hold(reserved, max(usual_cost, self._highest_cost)) as book:
                if self._stopped.is_set():
                    raise Stopped(self._why_stopped)
                self._endpoint.connect()
                sent_at = time.monotonic()
                try:
                    reply, body = self.negotiator.post(request, self._endpoint.post)
                    reply = self._pricing.priced(reply, body, likely_input)
                except Stopped as error:
                    if request.questions and isinstance(error, NotServed):
                        raise  # only the Decisions route is missing, and chat may still be served
                    raise self.stop(str(error)) from None
                except RetryableError as error:
                    if isinstance(error, OutcomeUnknown) and error.status in (None, 504):  # it may have been billed
                        book(reserved)
                    if isinstance(error, TimedOut) or error.status in (429, 503, 529):
                        self._limiter.overloaded(sent_at)
                    self._stop_if_hopeless(error)  # while the slot is held, or another request could slip out
                    raise
                book(reply.usage.cost or 0)
                with self._lock:
                    self._highest_cost = max(self._highest_cost, reply.usage.cost or 0)
                self._limiter.answered(sent_at)
                return reply

    def _stop_if_hopeless(self, error: RetryableError) -> None:
        """Stop the run if the server asks for too long a pause, or has never answered after many attempts."""
        if error.wait > self._limits.max_wait:
            raise self.stop(
                f"{self._endpoint.title} asks for a pause of {error.wait:.0f} s ({error}). "
                "Run the same command later, or raise --judge-set max_wait."
            )
        self._failed_attempts += 1
        if not self._endpoint.has_answered and self._failed_attempts >= SILENT_REQUESTS * self._limits.attempts:
            raise self.stop(f"Nothing answers at {self._endpoint.title} ({error}). Check --base-url and the server.")
