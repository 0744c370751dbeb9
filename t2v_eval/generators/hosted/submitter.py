"""Submits paid jobs, each at most once.

A job's record is written before its request is sent, and its handle is added as soon as the reply comes. A record
without a handle is therefore a request whose outcome is unknown. It is looked up if the provider can do that, and is
otherwise left to the user.
"""

import threading
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from t2v_eval.core import Record, digest
from t2v_eval.errors import InputError, ItemError, NeedsResend, Refused, Stopped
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
JOB_FILE = "job.json"
USER_JOB_ID_FILE = "job-id.txt"  # where the user may write an id from the provider's dashboard


class SubmittedJob(Record):
    """The stored record of a paid request: our own id for it, and its handle once the provider has accepted it."""

    token: str
    ticket: JobHandle | None = None  # the handle; `ticket` is its key in stored files


class JobSubmitter:
    """Submits one generator's paid jobs."""

    def __init__(
        self, provider: Provider, limits: ServiceSettings, price: float | None, budget: Budget, resend: bool
    ) -> None:
        self.price, self.resend = price, resend
        self._unknown_in_a_row = 0
        self.stop_event = threading.Event()
        self._provider, self._settings, self._budget = provider, limits, budget

    def submit_once(self, folder: Path, send: Callable[[str], JobHandle]) -> JobHandle:
        """Return the handle of the job recorded in `folder`, or submit a new job with `send(token)`.

        Raises `ItemError` if a request may have been billed and it is not safe to send it again.
        """
        job = self._read_job(folder)
        user_allows_resend = self.resend  # only for a request that an earlier command sent
        for _ in range(self._settings.attempts):
            if job:
                handle = job.ticket or self._find_handle(folder, job)
                if handle:
                    return self._record_accepted(folder, job, handle)
                if not (self._provider.can_find_jobs or user_allows_resend):
                    break
            # The token is kept, so that a provider that holds tokens unique stops a request that was only slow.
            job = SubmittedJob(token=job.token if job else uuid.uuid4().hex)
            user_allows_resend = False
            try:
                return self.with_retries(partial(self._send, folder, job, send), NotAccepted)
            except OutcomeUnknown:
                self.pause(self._settings.poll_seconds if self._provider.can_find_jobs else 0)
        raise NeedsResend(self._unknown_outcome_message(folder))

    def has_job(self, folder: Path) -> bool:
        return (folder / JOB_FILE).exists()

    def forget_job(self, folder: Path) -> None:
        """Delete the record of the job in `folder`, so that the next submission is a new job."""
        for name in (JOB_FILE, USER_JOB_ID_FILE):
            (folder / name).unlink(missing_ok=True)

    def remove_receipt(self, folder: Path, handle: JobHandle) -> None:
        """Delete the receipt of a job that the provider has failed or refused, and so does not bill."""
        receipt_file(folder, digest(handle.id)).unlink(missing_ok=True)

    def with_retries(self, call: Callable[[], Answer], error_type: type[RetryableError] = RetryableError) -> Answer:
        """Return `call()`, retrying with backoff after an `error_type`.

        Raises `ItemError` when the attempts run out.
        """
        backoff = self._settings.poll_seconds / 4, LONGEST_PAUSE_SECONDS
        try:
            return retry(
                partial(_catch_malformed_reply, call), self._settings.attempts, backoff, self.pause, error_type
            )
        except error_type as error:
            raise ItemError(f"{self._provider.model.vendor.title} did not answer properly: {error}") from None

    def pause(self, seconds: float, after: RetryableError | None = None) -> None:
        """Sleep for up to an hour, and raise `Stopped` if the run is stopping.

        `retry` passes `after`, which is unused.
        """
        if self.stop_event.wait(min(seconds, 3600)):
            raise Stopped("Stopped while waiting. The same command goes on from there.")

    def _send(self, folder: Path, job: SubmittedJob, send: Callable[[str], JobHandle]) -> JobHandle:
        """Reserve the price in the budget, record the job, and send its request once.

        The budget is charged if the request was accepted or its outcome is unknown.
        """
        if self._unknown_in_a_row >= MOST_UNKNOWN_IN_A_ROW and not self._provider.can_find_jobs:
            raise Stopped(
                f"{self._unknown_in_a_row} paid requests in a row got no clear answer, so no more are sent. "
                f"Check {self._provider.model.vendor.title}'s status page, and run the same command later."
            )
        with self._budget.hold(self.price or 0) as charge:
            self.pause(0)
            _write_job(folder, job)
            try:
                handle = _catch_malformed_reply(lambda: send(job.token))
            except (NotAccepted, Refused, Stopped, JobFailed, NotFound) as error:
                if not self._provider.can_find_jobs:  # where it can, an earlier send under this token may yet appear
                    self.forget_job(folder)
                if isinstance(error, NotFound | JobFailed):
                    raise self._provider.connection.rejection_error(error) from None
                raise
            except OutcomeUnknown:
                self._unknown_in_a_row += 1
                charge(self.price or 0)
                raise
            self._unknown_in_a_row = 0
            charge(self.price or 0)
        return self._record_accepted(folder, job, handle)

    def _record_accepted(self, folder: Path, job: SubmittedJob, handle: JobHandle) -> JobHandle:
        """Store the job's handle and write its receipt. Return the handle."""
        _write_job(folder, SubmittedJob(token=job.token, ticket=handle))
        write_receipt(folder, digest(handle.id), self.price)
        return handle

    def _read_job(self, folder: Path) -> SubmittedJob | None:
        """Return the job recorded in `folder`, or None if there is none.

        A damaged record may stand for a paid job, and has no token to look it up by. It raises `ItemError` unless the
        user has supplied the job's id or allows a resend.
        """
        try:
            return SubmittedJob.model_validate_json((folder / JOB_FILE).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            if handle := _read_user_handle(folder):
                return SubmittedJob(token=uuid.uuid4().hex, ticket=handle)
            if self.resend:
                return None
            raise NeedsResend(
                self._unknown_outcome_message(folder, f"its record {folder / JOB_FILE} is damaged")
            ) from None

    def _find_handle(self, folder: Path, job: SubmittedJob) -> JobHandle | None:
        """Return the handle of a job whose reply was lost: from the id that the user supplied, or by asking the
        provider.
        """
        return _read_user_handle(folder) or self.with_retries(lambda: self._provider.find_job(job.token))

    def _unknown_outcome_message(self, folder: Path, reason: str = "no answer was recorded") -> str:
        """Return the message that says a request may have been billed, and what the user can do about it."""
        vendor = self._provider.model.vendor.title
        message = f"{vendor} may have accepted and billed this request, but {reason}, so it is not sent again. "
        if isinstance(self._provider, VideoProvider):
            message += f"If {vendor}'s dashboard shows the job, write its id into {folder / USER_JOB_ID_FILE}. "
        return message + "To risk paying twice, add --resend."


def count_accepted_jobs(folder: Path) -> int:
    """Count the jobs in a video's work folder that have been accepted, and so are not paid for again."""
    return sum(b'"ticket"' in file.read_bytes() for file in folder.rglob(JOB_FILE))


def _catch_malformed_reply(call: Callable[[], Answer]) -> Answer:
    """Return `call()`, turning the errors that a reply of an unexpected shape causes into `OutcomeUnknown`."""
    try:
        return call()
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise OutcomeUnknown(f"its reply had an unexpected shape ({type(error).__name__}: {error})") from None


def _read_user_handle(folder: Path) -> JobHandle | None:
    """Return the handle for the job id that the user has copied from the provider's dashboard into `folder`, if any."""
    try:
        text = read_text(folder / USER_JOB_ID_FILE) if (folder / USER_JOB_ID_FILE).is_file() else ""
    except InputError as error:
        raise ItemError(str(error)) from None
    words = text.replace('"', " ").replace("'", " ").split()
    if len(words) > 1:
        raise ItemError(f"{folder / USER_JOB_ID_FILE} must hold the job's id and nothing else.")
    return JobHandle(id=words[0]) if words else None


def _write_job(folder: Path, job: SubmittedJob) -> None:
    write_text(folder / JOB_FILE, job.model_dump_json(exclude_none=True))
