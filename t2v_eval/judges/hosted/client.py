"""One paid reply: within the window, the deadline and the budget, and again after a passing fault."""

import json
import logging
import threading
import time
from typing import TYPE_CHECKING, Any

import tenacity

from t2v_eval.errors import ItemError, Stopped
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.errors import Rejected, RetryableError, fault_of
from t2v_eval.judges.hosted.limiter import ConcurrencyLimiter
from t2v_eval.judges.hosted.prices import Pricing, text_tokens
from t2v_eval.judges.hosted.reply import Reply, read_completion, read_count
from t2v_eval.judges.hosted.request import Request, without_rejected
from t2v_eval.judges.hosted.settings import ClientSettings, RequestSettings
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.http import excerpt

if TYPE_CHECKING:
    import openai

log = logging.getLogger("t2v_eval")
INPUT_MARGIN = 2  # how far the estimate of a request's input may fall short
SILENT_REQUESTS = 3  # a server that has never answered gets the attempts of this many requests


class Client:
    def __init__(
        self,
        model: str,
        endpoint: Endpoint,
        fields: frozenset[str],
        settings: RequestSettings,
        client_settings: ClientSettings,
        pricing: Pricing,
        budget: Budget,
    ) -> None:
        self._model, self._endpoint, self._settings, self._client_settings = model, endpoint, settings, client_settings
        self._pricing, self._budget = pricing, budget
        self.fields = fields  # shrinks as the server rejects them
        self._proven: frozenset[str] = frozenset()
        self._limiter = ConcurrencyLimiter(client_settings.concurrency, client_settings.timeout)
        self._lock = threading.Lock()
        self._sdk: openai.OpenAI | None = None
        self._dearest = 0.0
        self._heard, self._silences = False, 0
        self._stopped = threading.Event()
        self._why_stopped = "The judge was closed."

    def send(self, request: Request) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(RetryableError),
            stop=tenacity.stop_after_attempt(self._client_settings.attempts),
            wait=self._wait,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            return retrying(self._attempt, request)
        except RetryableError as fault:
            raise ItemError(
                f"No reply from the judge in {self._client_settings.attempts} attempts. The last: {fault}"
            ) from None

    def close(self) -> None:
        self._stopped.set()
        if self._sdk is not None:
            self._sdk.close()
        self._endpoint.close()

    def _wait(self, state: tenacity.RetryCallState) -> float:
        fault = state.outcome.exception() if state.outcome else None
        assert isinstance(fault, RetryableError)
        first, most = self._client_settings.backoff, self._client_settings.max_wait
        if fault.wait > most:
            raise self._stop(
                f"{self._endpoint.origin} asks for a pause of {fault.wait:.0f} s ({fault}). "
                "Run the same command later, or raise --judge-set max_wait."
            )
        growing = tenacity.wait_exponential(multiplier=first, max=most)(state)
        seconds = max(fault.wait, growing) + tenacity.wait_random(0, growing / 2)(state)
        log.debug("The judge's server failed (%s); waiting %.1f s", fault, seconds)
        return seconds

    def _sleep(self, seconds: float) -> None:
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
            sdk = self._connect()
            sent_at = time.monotonic()
            try:
                reply = self._read(self._negotiate(sdk, request), likely)
            except Stopped as stop:
                raise self._stop(str(stop)) from None
            except RetryableError as fault:
                if fault.billed:
                    book(most)
                if fault.overload:
                    self._limiter.overloaded(sent_at)
                self._notice_silence(fault)
                raise
            book(reply.usage.cost or 0)
            with self._lock:
                self._dearest = max(self._dearest, reply.usage.cost or 0)
            self._limiter.answered(sent_at)
            return reply

    def _notice_silence(self, fault: RetryableError) -> None:
        self._silences += 1
        if not self._heard and self._silences >= SILENT_REQUESTS * self._client_settings.attempts:
            raise self._stop(f"Nothing answers at {self._endpoint.origin} ({fault}). Check --base-url and the server.")

    def _negotiate(self, sdk: "openai.OpenAI", request: Request) -> str:
        """Post the request, dropping optional fields until the server takes it. A rejection is not billed."""
        fields = wanted = request.usable(self.fields)
        while True:
            try:
                text = self._post(sdk, request.body(self._model, self._settings, fields))
                break
            except Rejected as rejection:
                if not fields - self._proven:
                    raise
                fields = fields & self._proven | without_rejected(fields - self._proven, rejection.body)
        with self._lock:
            if dropped := (wanted - fields) & self.fields:
                log.warning("%s does not take %s; going on without.", self._endpoint.origin, ", ".join(sorted(dropped)))
            self.fields = self.fields - dropped | fields - wanted
            self._proven |= fields
        return text

    def _connect(self) -> "openai.OpenAI":
        with self._lock:
            if self._sdk is None:
                self._sdk = self._endpoint.connect(self._client_settings.timeout)
                _ = self._sdk.chat.completions  # a slow import, which must not pass for the server's latency
            return self._sdk

    def _post(self, sdk: "openai.OpenAI", body: dict[str, Any]) -> str:
        import httpx2
        import openai

        timeout = self._client_settings.timeout
        late = RetryableError(f"no reply within {timeout:g} s (--judge-set timeout)", overload=True, billed=True)
        deadline, received = time.monotonic() + timeout, bytearray()
        try:
            # Streamed, because the SDK's timeout is for each read, and a server can trickle for ever.
            create = sdk.chat.completions.with_streaming_response.create
            with create(model=self._model, messages=[], extra_body=body) as response:
                self._heard = True
                for chunk in response.iter_bytes():
                    received += chunk
                    if time.monotonic() > deadline:
                        raise late
        except openai.APIStatusError as error:
            self._heard = True
            raise fault_of(error.status_code, error.response.text, error.response.headers, self._endpoint) from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            cause = error.__cause__ or error if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, httpx2.ReadTimeout | httpx2.WriteTimeout):
                raise late from None
            unsent = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
            what = f"the connection failed: {self._endpoint.hide_secrets(str(cause)) or type(cause).__name__}"
            raise RetryableError(what, billed=not unsent) from None
        return received.decode(errors="replace")

    def _read(self, text: str, likely_input: int) -> Reply:
        try:
            body = json.loads(text)
            reply = read_completion(body)
        except (ValueError, RecursionError):
            shown = excerpt(self._endpoint.hide_secrets(text), 120)
            raise RetryableError(f"the reply is not a chat completion: {shown}", billed=True) from None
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
        return reply.model_copy(update={"text": self._endpoint.hide_secrets(reply.text), "usage": usage})
