"""The worker loop, which does a stage's pending items, and the file locks by which processes share them."""

import os
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from filelock import FileLock, Timeout

from t2v_eval.engine.progress import ProgressMeter
from t2v_eval.errors import Deferred, InputError, Stopped
from t2v_eval.runs.records import Item
from t2v_eval.utils import log
from t2v_eval.utils.signals import interrupted_by_sigterm

CRASH_LIMIT = 3  # an item is set aside once this many workers have died on it
LOOK_AHEAD = 32  # how many upcoming items a stage is told of
SIGNAL_POLL_SECONDS = 0.1  # a signal that another thread receives does not wake the main one


@runtime_checkable
class WindsDown(Protocol):
    """A judge or generator whose requests are paid for."""

    def wind_down(self) -> None:
        """Send no further request. Those in flight go on, and their replies are kept."""


class Stage(ABC):
    """Generating or judging, for one run."""

    label: str
    locks: Path
    concurrency: int
    paid: bool
    model: object = None  # the judge or generator

    @abstractmethod
    def is_done(self, item: Item) -> bool:
        """Return whether the item needs no further work."""

    @abstractmethod
    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        """Do what is missing and record it. False if the item failed and is worth another try."""

    @abstractmethod
    def record_failure(self, item: Item, reason: str) -> None:
        """Record that the item failed, without trying it."""


@dataclass(frozen=True)
class WorkerOptions:
    """How this process works with others."""

    attempt: str = field(default_factory=lambda: uuid.uuid4().hex)  # shared by the workers of one command
    wait: bool = True  # stay until items held by other processes are done
    item_seconds: float | None = None  # end the process if one item takes longer
    on_finished: Callable[[], None] = lambda: None


def work(stage: Stage, items: Sequence[Item], worker: WorkerOptions) -> int:
    """Do `items`, and return how many failed."""
    if not items:
        return 0
    if not stage.paid:
        # What killed an earlier process goes last. Paid jobs keep their place, since their links expire.
        journals = {file.name for file in stage.locks.glob("*.journal")}
        if journals:
            items = sorted(items, key=lambda item: journal_of(stage.locks, item.key).name in journals)
    with interrupted_by_sigterm(), ProgressMeter(stage.label, len(items)) as meter:
        queue = _WorkQueue(stage, items, worker, meter)
        while True:
            if stage.concurrency == 1 and not stage.paid:  # an interrupt would cut a request on this thread short
                queue.drain()
            else:
                queue.drain_in_threads(min(stage.concurrency, len(items)))
            if not queue.take_up_deferred():
                break
    return len(queue.failed)


class Claim:
    """A worker's exclusive hold on one item, with the journal of what workers of the same `attempt` did with it."""

    def __init__(self, journal: Path, attempt: str) -> None:
        self._journal = journal
        self._attempt = attempt
        try:
            lines = journal.read_text().splitlines()
        except FileNotFoundError:
            lines = []
        self.failed = f"{attempt} failed" in lines
        self.crashes = lines.count(f"{attempt} started") - lines.count(f"{attempt} left")
        self.finished = False

    def note(self, what: Literal["started", "left", "failed"]) -> None:
        """Append a line to the journal. "left" says that the worker stopped in good order, and did not crash."""
        with self._journal.open("a") as journal:
            journal.write(f"{self._attempt} {what}\n")


@contextmanager
def claiming(folder: Path, key: str, attempt: str) -> Iterator[Claim | None]:
    """Yield the claim on `key`, or None if a live worker holds it. `attempt` names one command and its workers."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / key)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield None
        return
    try:
        claim = Claim(journal_of(folder, key), attempt)
        yield claim
        if claim.finished:
            # Unlinking a lock is safe only now: whoever takes the old or a new one finds the work done.
            for file in (journal_of(folder, key), folder / key):
                with suppress(OSError):
                    file.unlink()
    finally:
        lock.release()


def journal_of(folder: Path, key: str) -> Path:
    return folder / f"{key}.journal"


class _WorkQueue:
    """The items that this process has yet to do, shared by its threads."""

    def __init__(self, stage: Stage, items: Sequence[Item], worker: WorkerOptions, meter: ProgressMeter) -> None:
        self.failed: list[Item] = []
        self._stage, self._worker, self._meter = stage, worker, meter
        self._queue = deque(items)
        self._deferred: list[tuple[Item, Callable[[], None]]] = []
        self._seen_claimed: set[str] = set()
        self._lock = threading.Lock()
        self._active_threads = 0  # threads that are draining
        self._stop = threading.Event()

    def drain(self) -> None:
        """Claim and process items until the queue is empty or a stop is asked for. Deferred items are set aside."""
        while not self._stop.is_set():
            with self._lock:
                if not self._queue:
                    return
                item = self._queue.popleft()
                upcoming = list(islice(self._queue, LOOK_AHEAD))
            try:
                with claiming(self._stage.locks, item.key, self._worker.attempt) as claim:
                    if claim:
                        self._process(item, upcoming, claim)
            except Deferred as deferred:
                self._deferred.append((item, deferred.settle))
                continue
            if claim or not self._worker.wait:
                self._meter.advance()
            else:
                self._requeue(item)

    def take_up_deferred(self) -> bool:
        """Wait for the answers that deferred items lack, and queue those again. False if there are none."""
        deferred, self._deferred = self._deferred, []
        for settle in {settle for _, settle in deferred}:
            settle()
        self._queue.extend(item for item, _ in deferred)
        return bool(deferred)

    def drain_in_threads(self, count: int) -> None:
        """Run `drain` on `count` threads, and raise the first error. On Ctrl-C, wait for the requests in flight."""
        errors: list[BaseException] = []
        ended = threading.Semaphore(0)  # not join(), which an interrupt leaves believing that the thread has ended

        def drain() -> None:
            with self._lock:
                self._active_threads += 1
            try:
                self.drain()
            except BaseException as error:  # noqa: BLE001 - raised again on the main thread
                errors.append(error)
                self._stop.set()
            finally:
                with self._lock:
                    self._active_threads -= 1
                ended.release()

        try:
            for _ in range(count):
                threading.Thread(target=drain, daemon=True).start()
            for _ in range(count):
                while not ended.acquire(timeout=SIGNAL_POLL_SECONDS):
                    pass
        except KeyboardInterrupt:
            self._wait_for_replies()
            raise
        if errors:
            raise errors[0]

    def _wait_for_replies(self) -> None:
        """Stop sending, and wait for the threads to finish their requests. A second Ctrl-C gives those up."""
        try:
            self._stop.set()
            if isinstance(self._stage.model, WindsDown):
                self._stage.model.wind_down()
            log.warning("Waiting for the requests in flight, and sending no more. To give them up, press Ctrl-C again.")
            while self._active_threads:
                time.sleep(0.01)
        except KeyboardInterrupt:
            cost = " Those may be billed, and are sent again next time." if self._stage.paid else ""
            log.warning("Gave up the requests in flight for %d videos.%s", self._active_threads, cost)
            raise

    def _requeue(self, item: Item) -> None:
        """Put back an item that another process has claimed, after a pause if that has happened before."""
        if item.key in self._seen_claimed:
            self._stop.wait(0.2)
        with self._lock:
            self._seen_claimed.add(item.key)
            self._queue.append(item)

    def _process(self, item: Item, upcoming: Sequence[Item], claim: Claim) -> None:
        """Do a claimed item, unless it is done, has failed in this command, or has crashed too many workers."""
        if self._stage.is_done(item):
            claim.finished = True
            return
        if not claim.failed:
            if claim.crashes >= CRASH_LIMIT:
                self._stage.record_failure(item, f"Set aside: {claim.crashes} workers died or hung on it.")
            elif self._attempt_item(item, upcoming, claim):
                claim.finished = True
                self._worker.on_finished()
                return
            claim.note("failed")
        self.failed.append(item)

    def _attempt_item(self, item: Item, upcoming: Sequence[Item], claim: Claim) -> bool:
        """Run the stage on an item, and return whether it succeeded. The journal tells a clean stop from a crash."""
        progress = self._meter.partly if self._stage.concurrency == 1 else lambda share: None
        claim.note("started")
        try:
            with _deadline(item, self._worker.item_seconds):
                return self._stage.do(item, upcoming, progress)
        except (KeyboardInterrupt, Deferred, Stopped, InputError, OSError):
            with suppress(OSError):
                claim.note("left")
            raise


@contextmanager
def _deadline(item: Item, seconds: float | None) -> Iterator[None]:
    """Exit the process after `seconds`, since a hung GPU call cannot be interrupted. Its supervisor starts another."""
    if seconds is None:
        yield
        return

    def give_up() -> None:
        log.error("%s took more than %g s. Ending this worker.", item.prompt.id, seconds)
        os._exit(70)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
