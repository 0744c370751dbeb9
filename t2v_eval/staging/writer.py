"""Asks a judge for JSON about text alone, and keeps every reply on disk so that none is paid for twice."""

import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from t2v_eval.core import Record, Usage
from t2v_eval.errors import Deferred, ItemError, Refused, Stopped
from t2v_eval.judges.base import Judge, Transcript
from t2v_eval.utils import cache, log

Work = TypeVar("Work")
Result = TypeVar("Result")

_CHARACTERS_PER_TOKEN = 4
_REPLY_FACTOR = 3  # a list of events quotes the story and tells it again, with JSON around each


class WritingRequest(NamedTuple):
    """An instruction for a language model, the material to apply it to, and a JSON schema for the reply."""

    instruction: str
    material: object
    schema: dict[str, Any] | None = None

    @property
    def text(self) -> str:
        return f"{self.instruction}\n\n{json.dumps(self.material, ensure_ascii=False)}"

    @property
    def reply_tokens(self) -> int:
        """A rough estimate of the reply's length."""
        return 50 + _REPLY_FACTOR * len(str(self.material)) // _CHARACTERS_PER_TOKEN


class Writing(Record):
    """A cached reply, unparsed."""

    text: str


def can_write(judge: Judge) -> bool:
    """Return whether the judge generates text, and keeps to a format well enough to be given prose to read."""
    return judge.profile.writes and judge.profile.protocol == "written"


class Writer:
    """Sends text-only requests to a judge, and caches the replies."""

    def __init__(self, judge: Judge) -> None:
        self.name, self._judge = judge.name, judge
        self._failed_requests: set[str] = (
            set()
        )  # requests whose replies were cut off or broken, which the next command repeats

    def kept(self, request: WritingRequest) -> dict[str, Any] | None:
        """Return the cached answer to the request, or None."""
        writing = cache.cached(Writing, self._judge.identity(), request.text)
        return _json_object_in(writing.text) if writing else None

    def estimate(self, request: WritingRequest) -> Usage:
        """Estimate the request's usage, which is nothing if its answer is cached."""
        if self.kept(request) is not None:
            return Usage()
        return self._judge.estimate((), request.text, request.reply_tokens)

    def ask(self, request: WritingRequest) -> dict[str, Any]:
        """Return the JSON object in the cached or new reply; empty if there is none.

        Raise `Stopped` if no reply comes.
        """
        if (answer := self.kept(request)) is not None:
            return answer
        if request.text in self._failed_requests:
            return {}
        transcript = Transcript(reply_tokens=request.reply_tokens)
        try:
            text = self._judge.write((), request.text, transcript, parse=str, schema=request.schema, temperature=0)
        except Refused:
            text = ""
        except ItemError as error:
            if not transcript.exchanges:
                raise Stopped(f"{self.name} could not read the stories. {error} The replies so far are kept.") from None
            log.warning("A reply of %s is not used. %s", self.name, error)
            self._failed_requests.add(request.text)
            return {}
        cache.keep(Writing(text=text), self._judge.identity(), request.text)
        return _json_object_in(text)

    def each(self, do: Callable[[Work], Result], work: Sequence[Work]) -> list[Result]:
        """Map `do` over `work`, as many at once as the judge takes. Deferred batch answers are waited for."""

        def attempt(item: Work) -> Result | Deferred:
            try:
                return do(item)
            except Deferred as deferred:
                return deferred

        while True:
            if self._judge.concurrency == 1 or len(work) < 2:
                results = [attempt(item) for item in work]
            else:
                with ThreadPoolExecutor(self._judge.concurrency) as pool:
                    results = list(pool.map(attempt, work))
            done = [result for result in results if not isinstance(result, Deferred)]
            if len(done) == len(work):
                return done
            for settle in {result.settle for result in results if isinstance(result, Deferred)}:
                settle()


def _json_object_in(reply: str) -> dict[str, Any]:
    """Return the JSON object in a reply, after any thinking; empty if there is no valid one."""
    match = re.search(r"\{.*\}", reply.rpartition("</think>")[2], re.DOTALL)
    try:
        return dict(json.loads(match[0] if match else "{}"))
    except ValueError:
        return {}
