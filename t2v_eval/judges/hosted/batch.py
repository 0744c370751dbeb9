"""Buys replies at half price through OpenAI's Batch API, each at most once.

A request is queued, and its video set aside with `Deferred`. `settle` submits the queue, waits, and stores the replies
in the run, where the next pass over those videos finds them. A batch is on disk before it is created, so one whose
creation got no answer is found again by its input file.
"""

import json
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

from filelock import FileLock

from t2v_eval.core.record import Record
from t2v_eval.errors import InputError, ItemError, Refused, Stopped
from t2v_eval.judges.hosted.cache import ReplyCache
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.errors import NotServed, error_of
from t2v_eval.judges.hosted.negotiation import SupportedFields
from t2v_eval.judges.hosted.prices import Pricing
from t2v_eval.judges.hosted.reply import Reply, read_completion
from t2v_eval.judges.hosted.settings import ClientSettings
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import slug, write_text
from t2v_eval.utils.http import SLOWEST_TRANSFER, RetryableError, excerpt, retry, within

Answer = TypeVar("Answer")
MOST_BYTES, MOST_REQUESTS = 190 * 10**6, 50_000  # of one input file, which may hold 200 MB
POLL_SECONDS = 30
_ROUTE: Any = "/v1/chat/completions"
_FINAL_STATUSES = ("completed", "failed", "expired", "cancelled")
_CLOCK_SKEW = 24 * 3600
_REPLY_BYTES = 20_000  # a generous guess, for the time that a download may take


class Batch(Record):
    """A batch that has been submitted, or may have been, and whose replies are not all stored yet."""

    input_file: str
    requests: dict[str, int]  # each one's likely input tokens, for a reply that gives no count
    most: float  # the most that it can cost, in dollars
    created: float
    id: str | None = None


class _NotFound(Stopped):
    """The server has no such route, batch or file."""


class _QueuedRequest(NamedTuple):
    """Where a request's line is in the spool file, its likely input tokens, and the most that it can cost."""

    offset: int
    length: int
    likely_input: int
    max_cost: float


class Batches:
    """Queues requests, submits them in batches, and stores their replies in the run."""

    def __init__(
        self, folder: Path, endpoint: Endpoint, limits: ClientSettings, pricing: Pricing, budget: Budget
    ) -> None:
        """`folder` holds the run's paid replies, whose files alone end in .json."""
        self._folder, self._cache = folder / "batches", ReplyCache(folder)
        self._endpoint, self._limits, self._pricing, self._budget = endpoint, limits, pricing, budget
        self._queue: dict[str, _QueuedRequest] = {}
        self._lock = threading.Lock()
        self._awaited = self._requests_in_flight()
        self.just_collected: set[str] = set()  # the replies that this command has collected

    def awaits(self, name: str) -> bool:
        """Whether the request of this name is in a submitted batch whose replies have not been collected."""
        return name in self._awaited

    def add(self, name: str, body: dict[str, Any], likely_input: int, max_cost: float) -> None:
        """Queue a request for the next batch, unless one of this name is queued already."""
        line = json.dumps({"custom_id": name, "method": "POST", "url": _ROUTE, "body": body}).encode() + b"\n"
        with self._lock:
            if name not in self._queue:
                self._queue[name] = _QueuedRequest(self._spool.seek(0, 2), len(line), likely_input, max_cost)
                self._spool.write(line)

    def supported_fields(self, key: str, negotiate: Callable[[], SupportedFields]) -> SupportedFields:
        """Return the optional fields that the server takes, from the run's folder or else by calling `negotiate`.

        They have to be known beforehand, since a batch gives no chance to retry with fewer.
        """
        with self._lock:
            file = self._folder / f"{key}.terms"
            with suppress(FileNotFoundError, ValueError):
                return SupportedFields.model_validate_json(file.read_bytes())
            supported = negotiate()
            write_text(file, supported.model_dump_json())
            return supported

    def settle(self) -> None:
        """Submit as much of the queue as the cap allows, wait for every batch, and store the replies."""
        with FileLock(self._folder / "lock"):
            for batch in self._open_batches():
                try:
                    if batch.id is None:
                        self._recover_id(batch)
                except _NotFound:
                    raise self._lost_error([batch]) from None
            self._submit_queue()
        try:
            self._wait()
        finally:
            self._awaited = self._requests_in_flight()

    def close(self) -> None:
        """Discard the queue and its spool file."""
        self._queue.clear()
        if spool := self.__dict__.pop("_spool", None):
            spool.close()

    @cached_property
    def _spool(self) -> IO[bytes]:
        """A temporary file of the queued requests, whose frames would be too large for memory."""
        self._folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=self._folder)

    def _open_batches(self) -> list[Batch]:
        """Read from the run the records of all batches whose replies have not been collected."""
        batches = []
        for file in sorted(self._folder.glob("[!.]*.batch")):
            try:
                batches.append(Batch.model_validate_json(file.read_bytes()))
            except FileNotFoundError:
                pass  # another process has just collected it
            except ValueError:
                raise InputError(
                    f"{file} is damaged. It stood for a batch that may have been paid for, whose input file is named "
                    "alike. Restore it, or delete it to buy those replies again."
                ) from None
        return batches

    def _requests_in_flight(self) -> set[str]:
        """Return the names of the requests in all batches that have not been collected."""
        return {name for batch in self._open_batches() for name in batch.requests}

    def _record_path(self, batch: Batch) -> Path:
        return self._folder / f"{slug(batch.input_file, 120)}.batch"

    def _submit_queue(self) -> None:
        """Submit the queued requests that are new and fit the cost cap, split into batches within the API's limits."""
        in_flight = self._requests_in_flight()
        dollars_left = self._budget.room - sum(batch.most for batch in self._open_batches())
        pending = {
            name: queued for name, queued in self._queue.items() if name not in in_flight and not self._cache.find(name)
        }
        parts: list[dict[str, _QueuedRequest]] = []
        part_bytes = 0
        for name, queued in pending.items():
            dollars_left -= queued.max_cost
            if dollars_left < 0:
                break
            if not parts or part_bytes + queued.length > MOST_BYTES or len(parts[-1]) == MOST_REQUESTS:
                parts.append({})
                part_bytes = 0
            parts[-1][name] = queued
            part_bytes += queued.length
        if pending and not parts and not in_flight:
            raise self._budget.exhausted()
        for part in parts:
            self._submit(part)
        self.close()

    def _submit(self, part: dict[str, _QueuedRequest]) -> None:
        """Upload these requests as one input file, and create a batch from it."""
        lines = bytearray()
        for queued in part.values():
            self._spool.seek(queued.offset)
            lines += self._spool.read(queued.length)
        sdk = self._endpoint.connect()
        file = self._call_with_retries(
            partial(sdk.files.create, file=("requests.jsonl", bytes(lines)), purpose="batch"), len(lines)
        )
        requests = {name: queued.likely_input for name, queued in part.items()}
        max_cost = sum(queued.max_cost for queued in part.values())

        def create() -> None:
            """Record the batch on disk, and then create it, so that a lost response cannot make it be bought twice."""
            batch = Batch(input_file=file.id, requests=requests, most=max_cost, created=time.time())
            write_text(self._record_path(batch), batch.model_dump_json())
            try:
                created_batch = self._call_once(
                    partial(sdk.batches.create, input_file_id=file.id, endpoint=_ROUTE, completion_window="24h")
                )
            except RetryableError:
                if not self._recover_id(batch):
                    raise
            except (Stopped, ItemError):  # turned down, so there is no batch
                self._record_path(batch).unlink()
                raise
            else:
                write_text(
                    self._record_path(batch), batch.model_copy(update={"id": created_batch.id}).model_dump_json()
                )

        self._retry(create)
        log.info("Submitted a batch of %d requests.", len(part))

    def _recover_id(self, batch: Batch) -> bool:
        """Look on the server for a batch whose creation got no response, and return whether it exists.

        If it does, its id is stored. Otherwise its record is deleted.
        """

        def find_on_server() -> str | None:
            for listed in self._endpoint.connect().batches.list(limit=100):  # newest first
                if listed.input_file_id == batch.input_file:
                    return listed.id
                if listed.created_at < batch.created - _CLOCK_SKEW:
                    break
            return None

        if not (batch_id := self._call_with_retries(find_on_server)):
            time.sleep(POLL_SECONDS)  # the request may still be on its way
            batch_id = self._call_with_retries(find_on_server)
        if batch_id:
            write_text(self._record_path(batch), batch.model_copy(update={"id": batch_id}).model_dump_json())
        else:
            self._record_path(batch).unlink()
        return bool(batch_id)

    def _wait(self) -> None:
        """Poll every open batch until it ends, and store its replies.

        Raises `Stopped` if a batch is lost or cancelled, or if none gave a reply.
        """
        sdk, waiting = self._endpoint.connect(), {batch.id: batch for batch in self._open_batches() if batch.id}
        stored, cancelled, problem = 0, False, ""
        lost: list[Batch] = []
        if waiting:
            log.info(
                "Waiting for %d requests in batches, for up to 24 hours. Ctrl-C is safe: the same command goes on.",
                sum(len(batch.requests) for batch in waiting.values()),
            )
        while waiting:
            for batch_id in list(waiting):
                try:
                    state = self._call_with_retries(partial(sdk.batches.retrieve, batch_id))
                    if state.status not in _FINAL_STATUSES:
                        continue
                    stored += self._collect(waiting[batch_id], [state.output_file_id, state.error_file_id])
                except _NotFound:
                    lost.append(waiting.pop(batch_id))
                    continue
                del waiting[batch_id]
                cancelled |= state.status == "cancelled"
                errors = [str(error.message) for error in state.errors.data or ()] if state.errors else []
                problem = f"Batch {batch_id} ended as {state.status}. {excerpt(' '.join(errors))}".strip()
            time.sleep(POLL_SECONDS if waiting else 0)
        if lost:
            raise self._lost_error(lost)
        # One that fails beside others has mostly met the account's limit on queued tokens, and goes in the next round.
        if problem and (cancelled or not stored):
            raise Stopped(
                f"{self._endpoint.hide_secrets(problem)} The replies that came are kept, and the same command submits "
                "the rest again; with --limit, fewer at a time."
            )

    def _lost_error(self, batches: list[Batch]) -> Stopped:
        """Return the error for batches that the server no longer gives out."""
        files = ", ".join(str(self._record_path(batch)) for batch in batches)
        return Stopped(
            f"{self._endpoint.title} does not give out a batch of this run, or its replies: they have expired, or "
            "belong to another account or project. If so, use the key that submitted it. To buy those "
            f"{sum(len(batch.requests) for batch in batches)} replies again, delete {files} and run the same command."
        )

    def _collect(self, batch: Batch, outputs: list[str | None]) -> int:
        """Store the batch's replies, and only then forget it. Returns how many there were."""
        sdk, stored = self._endpoint.connect(), 0
        for output in filter(None, outputs):
            content = self._call_with_retries(
                partial(sdk.files.content, output), _REPLY_BYTES * len(batch.requests)
            ).content
            for name, reply in self._parse_output(batch, content):
                if self._cache.find(name) is None:
                    self._cache.put(name, reply)
                    self._budget.book(reply.usage.cost or 0)
                self.just_collected.add(name)
                stored += 1
        self._record_path(batch).unlink(missing_ok=True)
        with suppress(RetryableError, Stopped, ItemError):
            self._call_once(partial(sdk.files.delete, batch.input_file))  # it holds the frames
        return stored

    def _parse_output(self, batch: Batch, content: bytes) -> Iterator[tuple[str, Reply]]:
        """Yield the name and reply of each answered request in a batch's output file."""
        for line in filter(bytes.strip, content.splitlines()):
            try:
                row = json.loads(line)
                name, response = row["custom_id"], row.get("response")
                if name in batch.requests and response:  # one without a response has expired, and was not billed
                    yield name, self._parse_response(response["status_code"], response["body"], batch.requests[name])
            except (ValueError, LookupError, TypeError):
                raise Stopped(
                    f"The output of batch {batch.id} is damaged. The same command fetches it again."
                ) from None

    def _parse_response(self, status: int, body: Any, likely_input: int) -> Reply:
        """Turn one response of a batch into a priced reply. An HTTP error becomes a refused or broken reply."""
        if status != 200:
            error = error_of(status, json.dumps(body), {}, self._endpoint)
            return Reply(text=str(error), ending="refused" if isinstance(error, Refused) else "broken")
        try:
            reply = read_completion(body)
        except ValueError as error:
            reply = Reply(text=str(error), ending="broken")
        reply = reply.model_copy(update={"text": self._endpoint.hide_secrets(reply.text)})
        return self._pricing.priced(reply, body, likely_input, batched=True)

    def _call_with_retries(self, call: Callable[[], Answer], size: int = 0) -> Answer:
        return self._retry(partial(self._call_once, call, size))

    def _call_once(self, call: Callable[[], Answer], size: int = 0) -> Answer:
        """Make one SDK call, with a timeout that allows for transferring a file of `size` bytes."""
        with self._endpoint.calling():
            return within(self._limits.timeout + size / SLOWEST_TRANSFER, call)

    def _retry(self, call: Callable[[], Answer]) -> Answer:
        """Repeat `call` after transient errors. Raises `_NotFound` for a missing route or batch, and otherwise
        `Stopped`.
        """
        try:
            return retry(call, self._limits.attempts, self._limits.retry_waits, lambda seconds, _: time.sleep(seconds))
        except NotServed:
            raise _NotFound(
                f"{self._endpoint.title} has no Batch API, or none for this key. Leave out --judge-set batch_api."
            ) from None
        except (RetryableError, ItemError) as error:
            raise Stopped(
                f"The Batch API of {self._endpoint.title} failed ({error}). The same command goes on from there."
            ) from None
