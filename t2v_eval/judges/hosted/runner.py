"""Gets a usable answer to one request: from the run if it was paid for before, else from a batch or the server."""

import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from t2v_eval.core.record import digest
from t2v_eval.core.verdict import Exchange
from t2v_eval.errors import Deferred, ItemError, Refused
from t2v_eval.judges.base import REPLY_MARGIN, Choice, Parsed, Transcript
from t2v_eval.judges.hosted.batch import Batches
from t2v_eval.judges.hosted.cache import ReplyCache
from t2v_eval.judges.hosted.choices import ChoicePrompt
from t2v_eval.judges.hosted.client import Client
from t2v_eval.judges.hosted.defaults import OUTPUT_TOKENS
from t2v_eval.judges.hosted.negotiation import SupportedFields
from t2v_eval.judges.hosted.proof import FrameCheck
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.judges.hosted.request import Request, encode
from t2v_eval.judges.hosted.settings import ClientSettings
from t2v_eval.judges.proof import plain_frames
from t2v_eval.utils.http import excerpt

MAX_TRIES = 3  # to get a usable reply to one request
MOST_GROWTH = 4  # of the default cap, after replies that were cut off
UNUSABLE_AT_FIRST = 10  # requests, after which a judge that has never kept to a format is given up
TRIAL = "This is a test clip. Is it red?"
_NO_THINKING = (
    "In vLLM, this turns thinking off: --judge-set "
    """extra='{"chat_template_kwargs":{"enable_thinking":false}}'"""
)


class RequestRunner:
    def __init__(
        self,
        client: Client,
        gate: FrameCheck,
        cache: ReplyCache,
        batches: Batches | None,
        limits: ClientSettings,
        cap: int,
        cap_is_fixed: bool,
    ) -> None:
        self._client, self._gate, self._cache, self._batches, self._limits = client, gate, cache, batches, limits
        self.cap, self._cap_is_fixed = cap, cap_is_fixed
        self._largest_cap = cap if cap_is_fixed else MOST_GROWTH * cap
        self.served: set[str] = set()
        self._terms_key = digest(sorted(client.negotiator.terms.fields))
        self._lock = threading.Lock()
        self._usable = self._unusable = 0

    def ask(self, key: str, request: Request, transcript: Transcript, read: Callable[[Reply], Parsed]) -> Parsed:
        if kept := self._cache.find(key):
            try:
                parsed = read(kept)
            except ValueError:
                pass  # kept by a version that read replies differently
            else:
                self._note(request, kept, transcript)
                return parsed

        # The usual cap holds a reply of the usual length, and any thinking. A longer one gets the rest on top.
        more = 0 if self._cap_is_fixed else max(0, REPLY_MARGIN * request.reply_tokens - OUTPUT_TOKENS)
        request, tries = replace(request, cap=self.cap + more), 0
        names = (f"{key}-{number}" for number in count())
        while True:
            # A batch's replies are kept by the number of the try, usable or not.
            if batched := self._from_batch(name := next(names)):
                assert self._batches
                reply, counts = batched, name in self._batches.fresh
            else:
                reply, counts = self._buy(name, request), True
            transcript.usage += reply.usage
            self._note(request, reply, transcript)
            if fault := self._gate.fault_in(request, reply):
                self._spent(reply, batched)
                if counts:
                    raise self._client.stop(fault)
                continue
            try:
                parsed = self._accept(reply, read)
            except ItemError as error:
                self._spent(reply, batched)
                tries += counts
                stuck = reply.ending == "cut off" and self._cap_is_fixed and not reply.ran_into_white_space
                if reply.ending == "refused" or (counts and (stuck or tries >= MAX_TRIES)):
                    raise self._final(error, reply) from None
                request = self._next_try(request, reply, self._largest_cap + MOST_GROWTH * more)
            else:
                if not batched:
                    self._cache.keep(key, reply)
                with self._lock:
                    self._usable += 1
                    if not more:  # a long story's cap says nothing of the next story's
                        self.cap = max(self.cap, request.cap)
                return parsed

    def _from_batch(self, name: str) -> Reply | None:
        if self._batches is None:
            return None
        if (reply := self._cache.find(name)) is None and self._batches.awaits(name):
            raise Deferred(self._batches.settle)
        return reply

    def _buy(self, name: str, request: Request) -> Reply:
        self._cache.require_writable()
        self._gate.require_proof(request)
        if not (self._batches and self._limits.batch_api) or request.questions:
            return self._client.send(request)
        terms = self._batches.terms(self._terms_key, self._negotiate)
        likely, most = self._client.bound(request, batched=True)
        self._batches.add(name, self._client.negotiator.body(request, terms), likely, most)
        raise Deferred(self._batches.settle)

    def _negotiate(self) -> SupportedFields:
        """Send one small ordinary request that has every optional field."""
        prompt, picture = ChoicePrompt([Choice(TRIAL)]), encode(plain_frames(["red"], (64, 64), timed=False))
        trial = Request(
            picture, prompt.text, prompt.schema, temperature=0, logprobs=True, shown_again=True, cap=self.cap
        )
        self._cache.record_cost(self._client.send(trial))
        return self._client.negotiator.terms

    def _spent(self, reply: Reply, batched: Reply | None) -> None:
        if not batched:
            self._cache.record_cost(reply)

    def _next_try(self, request: Request, reply: Reply, largest_cap: int) -> Request:
        if reply.ran_into_white_space and request.schema:
            return replace(request, schema=None)
        if reply.ending == "cut off" and not reply.ran_into_white_space:
            request = replace(request, cap=min(2 * request.cap, largest_cap))
        # Or the same reply would be bought again.
        return replace(request, temperature=1) if request.temperature == 0 and reply.ending != "broken" else request

    def _accept(self, reply: Reply, read: Callable[[Reply], Parsed]) -> Parsed:
        if reply.ending == "refused" or reply.declines:
            raise Refused(f"The judge refused: {excerpt(reply.text) or 'its content filter withheld the reply.'}")
        if reply.ending == "broken":
            raise ItemError(
                f"The server ended the judge's reply with an error. It began: {excerpt(reply.text, 200)!r}."
            )
        if reply.ran_into_white_space:
            raise ItemError(f"The judge's reply ran into endless white space. It began: {excerpt(reply.text, 80)!r}.")
        if reply.ending == "cut off":
            raise ItemError(
                f"The judge's reply was cut off after {reply.usage.output_tokens} tokens. Raise --judge-set "
                f"max_output_tokens, or the server's context length. {_NO_THINKING if reply.thought else ''}".strip()
            )
        try:
            return read(reply)
        except ValueError as error:
            if reply.thought:
                raise ItemError(
                    "The server put the whole reply under `reasoning`, with no answer in it. Its reasoning parser may "
                    f"not suit this model. {_NO_THINKING}"
                ) from None
            raise ItemError(
                f"The judge's reply was unparsable: {error}. It began: {excerpt(reply.text, 80)!r}. "
                "A small model may need --protocol choices --judge-set questions_per_request=1."
            ) from None

    def _final(self, error: ItemError, reply: Reply) -> Exception:
        """The video's failure, or the end of the run if every video would fail in this way."""
        if isinstance(error, Refused) or reply.ending != "complete":
            return error
        with self._lock:
            self._unusable += 1
            hopeless = reply.thought or (not self._gate.keeps_format and self._unusable >= UNUSABLE_AT_FIRST)
            return self._client.stop(f"No reply has been usable. {error}") if hopeless and not self._usable else error

    def _note(self, request: Request, reply: Reply, transcript: Transcript) -> None:
        transcript.exchanges.append(Exchange(sent=request.text, received=reply.text))
        if reply.model:
            self.served.add(reply.model)
