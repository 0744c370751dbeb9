"""Runs decoding in child processes, so that a decoder that hangs or crashes costs one video.

The children are plain subprocesses. `multiprocessing` would run the user's script again, and daemonic workers may not
use it at all.
"""

import atexit
import ctypes
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from t2v_eval.errors import Unreadable
from t2v_eval.hardware import host

Item = TypeVar("Item")

STALL_SECONDS = 60.0  # without one more frame decoded
_START_SECONDS = 300.0  # imports from a cold network file system are slow
_WATCH_SECONDS = 0.5
_PIPE_BYTES = 1 << 20  # holds a frame or two, so that the child decodes on while the parent reads
_MAX_PROCESSES = min(8, host.cores())
_PR_SET_PDEATHSIG = 1
_CHILD_SCRIPT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Crashed(Unreadable):
    """The decoder process died, through the video's fault or not."""


class _DecoderProcess:
    """A child process that runs decoding jobs, and exchanges pickled messages with us over pipes."""

    def __init__(self) -> None:
        """Start the process, and wait until it says that it is ready."""
        self._deadline = math.inf  # for its next message
        self._closed = threading.Event()
        started: Future[subprocess.Popen[bytes]] = Future()
        with tempfile.TemporaryFile() as stderr_file:
            threading.Thread(
                target=self._start_and_watch, args=(started, stderr_file), name="decoder", daemon=True
            ).start()
            self.process = started.result()
            self.requests = cast(IO[bytes], self.process.stdin)
            self.replies = cast(IO[bytes], self.process.stdout)
            try:
                self.receive(_START_SECONDS)
            except Unreadable:
                self.close()
                stderr_file.seek(0)
                raise RuntimeError(
                    f"The decoder did not start:\n{stderr_file.read().decode(errors='replace')}"
                ) from None

    def _start_and_watch(self, started: "Future[subprocess.Popen[bytes]]", stderr_file: IO[bytes]) -> None:
        """Start the child, and kill it when it is closed or misses its deadline.

        This thread must outlive the child, since Linux ends the child when the thread that started it ends.
        """
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _CHILD_SCRIPT, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr_file,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
        except OSError as error:
            started.set_exception(error)
            return
        started.set_result(process)
        while not self._closed.wait(_WATCH_SECONDS) and time.monotonic() < self._deadline:
            pass
        process.kill()
        process.wait()

    def receive(self, seconds: float) -> tuple[str, Any]:
        """Return the child's next message, as its kind and value.

        Raises `Unreadable` if it crashes or takes too long.
        """
        self._deadline = time.monotonic() + seconds
        try:
            return cast(tuple[str, Any], pickle.load(self.replies))
        except (EOFError, pickle.UnpicklingError):
            if time.monotonic() >= self._deadline:
                raise Unreadable(f"the decoder hung on it for {seconds:g} seconds") from None
            raise _Crashed("the decoder crashed on it") from None
        finally:
            self._deadline = math.inf

    def send(self, request: object) -> None:
        """Pickle a request and write it to the child."""
        with suppress(OSError):  # `receive` reports a dead child
            self.requests.write(pickle.dumps(request))
            self.requests.flush()

    def close(self) -> None:
        """Kill the child and close its pipes."""
        self.process.kill()
        self._closed.set()
        with suppress(OSError):
            self.requests.close()
        self.replies.close()


class _Pool:
    """The idle decoder processes, and a semaphore that limits how many work at once."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all processes without closing them."""
        self.idle: list[_DecoderProcess] = []
        self.slots = threading.Semaphore(_MAX_PROCESSES)

    def acquire(self) -> _DecoderProcess:
        """Take an idle process that is still alive, or start a new one."""
        while True:
            try:
                child = self.idle.pop()  # not checked first, since another thread may take the last one
            except IndexError:
                break
            if child.process.poll() is None:
                return child
            child.close()
        return _DecoderProcess()

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()


_pool = _Pool()
atexit.register(_pool.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)  # a fork must not talk to its parent's children


def stream(job: Callable[..., Iterator[Item | None]], *arguments: object) -> Iterator[Item]:
    """Yield what `job(*arguments)` yields in a child process. The job yields None as a heartbeat, which is dropped."""
    child = _pool.acquire()
    kind = "item"
    try:
        child.send((job, arguments))
        while kind == "item":
            kind, value = child.receive(STALL_SECONDS)
            if kind == "item" and value is not None:
                yield value
    finally:
        if kind == "item":  # it died, or was left in the middle of its job
            child.close()
        else:
            _pool.idle.append(child)
    if kind == "failed":
        raise Unreadable(value)


def collect(job: Callable[..., Iterator[Item | None]], *arguments: object) -> list[Item]:
    """Run a job in a child process and return all that it yields.

    Waits for a free slot, and retries once after a crash.
    """
    with _pool.slots:
        try:
            return list(stream(job, *arguments))
        except _Crashed:  # an earlier video or a scheduler's signal may be to blame
            return list(stream(job, *arguments))


def serve() -> None:
    """Run the child's main loop: read jobs from stdin and send back what they yield, until the parent's pipe closes."""
    if sys.platform == "linux":
        import fcntl

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with suppress(OSError):  # over the user's quota
            fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    replies = os.fdopen(os.dup(1), "wb")

    def reply(kind: str, value: object = None) -> None:
        pickle.dump((kind, value), replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    # Whatever a decoder prints must not mix with the replies.
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for descriptor in (1, 2):
            os.dup2(nowhere.fileno(), descriptor)
    reply("ready")
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        job, arguments = pickle.load(sys.stdin.buffer)
        last_reply = time.monotonic()
        try:
            for item in job(*arguments):
                if item is not None or time.monotonic() - last_reply > 0.25:
                    reply("item", item)
                    last_reply = time.monotonic()
        except Unreadable as error:
            reply("failed", str(error))
        except Exception as error:  # noqa: BLE001 - decoders raise every kind of error on damaged files
            reply("failed", f"it cannot be decoded ({type(error).__name__}: {str(error).strip()[:200]})")
        else:
            reply("done")
