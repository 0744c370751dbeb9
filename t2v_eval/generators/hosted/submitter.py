"""Submits paid jobs, each at most once.

The intent is on disk before the request leaves, and the handle as soon as it comes back. An intent with no handle
is therefore a request of unknown fate, which is looked up where the provider can, and else left to the user.
"""

import threading
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from t2v_eval.core import Record, digest
from t2v_eval.errors import InputError, ItemError, Refused, Stopped
from t2v_eval.generators.hosted.connection import JobFailed, NotFound
from t2v_eval.generators.hosted.provider import JobHandle, Provider, VideoProvider
from t2v_eval.generators.hosted.settings import ServiceSettings
from t2v_eval.generators.receipts import receipt_file, write_receipt
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import write_text
from t2v_eval.utils.http import NotAccepted, OutcomeUnknown, RetryableError, retry
from t2v_eval.utils.text import read_text

Answer = TypeVar("Answer")
LONGEST_PAUSE_SECONDS = 120
MOST_UNKNOWN_IN_A_ROW = 5
JOB, FOUND_ID = "job.json", "job-id.txt"


class SubmittedJob(Record):
    token: str
    ticket: JobHandle | None = None  # the name under which it is stored


class JobSubmitter:
    """Submits one generator's paid jobs."""

    def __init__(
        self, provider: Provider, limits: ServiceSettings, price: float | None, budget: Budget, resend: bool
    ) -> None:
        self.price, self.resend = price, resend
        self._unknown_in_a_row = 0
        self.closing = threading.Event()
        self._provider, self._settings, self._budget = provider, limits, budget

    def buy(self, folder: Path, send: Callable[[str], JobHandle]) -> JobHandle:
        """The handle that `folder` holds, or else that of a new request."""
        job, is_old = self._held(folder), True
        for _ in range(self._settings.attempts):
            if job and (handle := job.ticket or self._trace(folder, job)):
                return self._accept(folder, job, handle)
            if job and not (self._provider.can_look_up or (is_old and self.resend)):
                break
            # The token is kept, so that a provider that holds tokens unique stops a request that was only slow.
            job, is_old = SubmittedJob(token=job.token if job else uuid.uuid4().hex), False
            try:
                return self.with_retries(partial(self._send, folder, job, send), NotAccepted)
            except OutcomeUnknown:
                self.pause(self._settings.poll_seconds if self._provider.can_look_up else 0)
        raise ItemError(self._unknown_fate(folder))

    def has_job(self, folder: Path) -> bool:
        return (folder / JOB).exists()

    def forget(self, folder: Path) -> None:
        """Drop the job in `folder`, so that the next one is new."""
        for name in (JOB, FOUND_ID):
            (folder / name).unlink(missing_ok=True)

    def void(self, folder: Path, handle: JobHandle) -> None:
        """Drop the receipt of a job that the provider has failed or refused, and so does not bill."""
        receipt_file(folder, digest(handle.id)).unlink(missing_ok=True)

    def with_retries(self, call: Callable[[], Answer], on: type[RetryableError] = RetryableError) -> Answer:
        """Repeat `call` after errors of this kind. If they last, the video fails."""
        backoff = self._settings.poll_seconds / 4, LONGEST_PAUSE_SECONDS
        try:
            return retry(partial(_expecting_shape, call), self._settings.attempts, backoff, self.pause, on)
        except on as error:
            raise ItemError(f"{self._provider.model.vendor.title} did not answer properly: {error}") from None

    def pause(self, seconds: float, after: RetryableError | None = None) -> None:
        if self.closing.wait(min(seconds, 3600)):
            raise Stopped("Stopped while waiting. The same command goes on from there.")

    def _send(self, folder: Path, job: SubmittedJob, send: Callable[[str], JobHandle]) -> JobHandle:
        if self._unknown_in_a_row >= MOST_UNKNOWN_IN_A_ROW and not self._provider.can_look_up:
            raise Stopped(
                f"{self._unknown_in_a_row} paid requests in a row got no clear answer, so no more are sent. "
                f"Check {self._provider.model.vendor.title}'s status page, and run the same command later."
            )
        with self._budget.hold(self.price or 0) as book:
            self.pause(0)
            _write(folder, job)
            try:
                handle = _expecting_shape(lambda: send(job.token))
            except (NotAccepted, Refused, Stopped, JobFailed, NotFound) as fault:
                if not self._provider.can_look_up:  # where it can, an earlier send under this token may yet appear
                    self.forget(folder)
                if isinstance(fault, NotFound | JobFailed):
                    raise self._provider.connection.rejected(fault) from None
                raise
            except OutcomeUnknown:
                self._unknown_in_a_row += 1
                book(self.price or 0)
                raise
            self._unknown_in_a_row = 0
            book(self.price or 0)
        return self._accept(folder, job, handle)

    def _accept(self, folder: Path, job: SubmittedJob, handle: JobHandle) -> JobHandle:
        _write(folder, SubmittedJob(token=job.token, ticket=handle))
        write_receipt(folder, digest(handle.id), self.price)
        return handle

    def _held(self, folder: Path) -> SubmittedJob | None:
        """A damaged record stood for a job that may have been paid for, and has no token to look that up by."""
        try:
            return SubmittedJob.model_validate_json((folder / JOB).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            if found := _found(folder):
                return SubmittedJob(token=uuid.uuid4().hex, ticket=found)
            if self.resend:
                return None
            raise ItemError(self._unknown_fate(folder, f"its record {folder / JOB} is damaged")) from None

    def _trace(self, folder: Path, job: SubmittedJob) -> JobHandle | None:
        return _found(folder) or self.with_retries(lambda: self._provider.look_up(job.token))

    def _unknown_fate(self, folder: Path, why: str = "no answer was recorded") -> str:
        vendor = self._provider.model.vendor.title
        adopt = f"If {vendor}'s dashboard shows the job, write its id into {folder / FOUND_ID}. "
        return (
            f"{vendor} may have accepted and billed this request, but {why}, so it is not sent again. "
            f"{adopt if isinstance(self._provider, VideoProvider) else ''}To risk paying twice, add --resend."
        )


def jobs_bought(folder: Path) -> int:
    """How many of the jobs in a video's work folder have been accepted, and so are not paid for again."""
    return sum(b'"ticket"' in file.read_bytes() for file in folder.rglob(JOB))


def _expecting_shape(call: Callable[[], Answer]) -> Answer:
    try:
        return call()
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise OutcomeUnknown(f"its reply had an unexpected shape ({type(error).__name__}: {error})") from None


def _found(folder: Path) -> JobHandle | None:
    """The job whose id the user has copied from the provider's dashboard."""
    try:
        text = read_text(folder / FOUND_ID) if (folder / FOUND_ID).is_file() else ""
    except InputError as error:
        raise ItemError(str(error)) from None
    words = text.replace('"', " ").replace("'", " ").split()
    if len(words) > 1:
        raise ItemError(f"{folder / FOUND_ID} must hold the job's id and nothing else.")
    return JobHandle(id=words[0]) if words else None


def _write(folder: Path, job: SubmittedJob) -> None:
    write_text(folder / JOB, job.model_dump_json(exclude_none=True))
