"""What every paid service has in common: keys, the meaning of failures, and retries."""

import math
import os
import random
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

from t2v_eval.errors import InputError, ItemError, Stopped

Answer = TypeVar("Answer")
SHORTEST_SECRET = 6  # hiding a placeholder such as "x" would garble every reply
SLOWEST_TRANSFER = 20_000  # bytes a second. A file may take longer than the timeout, if it moves at this rate.
MOST_REPLY_BYTES = 128 << 20
OPENAI_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|billing_not_active|billing_hard_limit"
    r"|credit balance is too low"
)
GOOGLE_NO_MONEY = re.compile(
    r"credits? (are |is )?depleted|prepay|spending cap|billing (is )?(not enabled|disabled)", re.I
)
_DAILY_QUOTA = re.compile(r"PerDay|per_day")  # in the name of Google's quota
_RETRY_DELAY = re.compile(r"(?:retryDelay\W+|[Pp]lease retry in )(\d+(?:\.\d+)?)s")


class RetryableError(Exception):
    """A failure that the same request may not meet again. `wait` is the seconds that the server asked for."""

    def __init__(self, what: str, wait: float = 0, status: int | None = None) -> None:
        super().__init__(what)
        self.wait, self.status = wait, status


class NotAccepted(RetryableError):
    """The request was turned away or never sent, so it is safe to send again."""


class OutcomeUnknown(RetryableError):
    """No clear answer came. A read can be repeated; a paid request may have been accepted."""


class TimedOut(OutcomeUnknown):
    """The request was sent, and no whole answer came in time."""


class TooLarge(ItemError):
    """The reply is over the size limit."""

    def __init__(self) -> None:
        super().__init__(f"The server's reply is longer than {MOST_REPLY_BYTES >> 20} MiB, so it was not read.")


def limit_size(response: Any) -> None:
    """Make reading this reply raise `TooLarge` before it fills the memory. It is an HTTP client's response hook.

    A downloaded file may be of any size.
    """
    import httpx2

    source = response.stream

    class Limited(httpx2.SyncByteStream):
        def __iter__(self) -> Iterator[bytes]:
            size = 0
            for chunk in source:
                size += len(chunk)
                if size > MOST_REPLY_BYTES:
                    raise TooLarge
                yield chunk

        def close(self) -> None:
            source.close()

    if not (response.request.method == "GET" and response.is_success):
        response.stream = Limited()


class Service:
    """A paid service and its key, which is read from the first of `variables` that is set."""

    def __init__(self, title: str, variables: Sequence[str], secrets: Iterable[str] = ()) -> None:
        self.title, self._variables = title, variables
        self.key_variable = next((name for name in variables if os.environ.get(name, "").strip()), "")
        self._key = os.environ[self.key_variable].strip() if self.key_variable else ""
        self._secrets = sorted({secret for secret in (self._key, *secrets) if len(secret) >= SHORTEST_SECRET}, key=len)[
            ::-1
        ]

    def check_key(self, needed: bool = True, alternative: str = "") -> None:
        """Raise `InputError` if the key is malformed, or is `needed` and not set."""
        if needed and not self._key:
            raise InputError(f"{self.title} needs a key. Set {' or '.join(self._variables)}{alternative}.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self.key_variable} holds characters that no key has. Copy the key again.")

    def hide_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text

    def error_for(self, status: int, said: str, wait: float, body: str = "") -> Exception | None:
        """Return the error that an HTTP status means at any service, or None where that depends on the API."""
        if status in (401, 402):
            return self.bad_key(status) if status == 401 else self.no_money(said)
        if status == 429 and _DAILY_QUOTA.search(body):  # it too names a wait of seconds, which does not help
            return Stopped(f"The daily quota at {self.title} is used up ({said}). Run the same command tomorrow.")
        if status in (408, 409, 429) or status >= 500:
            return (NotAccepted if status == 429 else OutcomeUnknown)(said, wait, status)
        return None

    def bad_key(self, status: int) -> Stopped:
        """The error for a rejected key. It leaves out the server's words, which may quote part of it."""
        return Stopped(
            f"{self.title} did not accept the key (HTTP {status}). Set {self.key_variable or self._variables[0]}."
        )

    def no_money(self, why: object) -> Stopped:
        """Return the error for an account that has run out of credit."""
        return Stopped(f"{self.title} reports no credit or no balance ({why}). Add some, and run the same command.")

    @contextmanager
    def sending(self, *wrappers: type[Exception]) -> Iterator[None]:
        """Turn a failed connection into a `RetryableError`. `wrappers` are an SDK's errors around one."""
        import httpx2

        kinds: tuple[type[Exception], ...] = (httpx2.HTTPError, httpx2.InvalidURL, *wrappers)
        try:
            yield
        except kinds as error:
            cause = error.__cause__ if isinstance(error, wrappers) and error.__cause__ else error
            if isinstance(cause, TooLarge):
                raise cause from None
            what = f"the connection failed ({type(cause).__name__})"
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout):
                raise NotAccepted(what) from None
            raise (TimedOut if isinstance(cause, httpx2.TimeoutException) else OutcomeUnknown)(what) from None


def within(seconds: float, call: Callable[[], Answer]) -> Answer:
    """Return what `call` returns, or raise `TimedOut` after `seconds`.

    An HTTP client's timeout is for each read, so a server that sends slowly could otherwise take for ever.
    """
    outcome: Future[Answer] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # a pool's thread would hold up the exit
    if not wait([outcome], seconds).done:
        raise TimedOut(f"no reply within the timeout of {seconds:g} s")
    return outcome.result()


def retry(
    call: Callable[[], Answer],
    attempts: int,
    backoff: tuple[float, float],
    pause: Callable[[float, RetryableError], object],
    on: type[RetryableError] = RetryableError,
) -> Answer:
    """Repeat `call` after errors of one kind. The wait doubles between the bounds, and honours Retry-After."""
    import tenacity

    def sleep(state: tenacity.RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, RetryableError)
        growing = tenacity.wait_exponential(*backoff)(state)
        pause(max(error.wait, growing) + random.SystemRandom().uniform(0, growing / 2), error)

    stop, condition = tenacity.stop_after_attempt(attempts), tenacity.retry_if_exception_type(on)
    return tenacity.Retrying(stop=stop, retry=condition, before_sleep=sleep, reraise=True)(call)


def asked_wait(headers: Mapping[str, str], body: str = "") -> float:
    """Return the seconds to wait that Retry-After asks for, or that Google names in the body, or 0."""
    for name, unit in (("retry-after-ms", 1e-3), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else math.nan
        if math.isfinite(seconds):
            return max(seconds, 0)
    return max(map(float, _RETRY_DELAY.findall(body)), default=0)


def excerpt(text: str, length: int = 300) -> str:
    """Return the text as one printable line, cut to `length` characters."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= length else f"{line[:length]}..."
