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
    """Asks until a reply is usable, and stores what was paid for. `cap` is the limit on a reply's tokens."""

    def __init__(
        self,
        client: Client,
        frame_check: FrameCheck,
        cache: ReplyCache,
        batches: Batches | None,
        limits: ClientSettings,
        cap: int,
        cap_is_fixed: bool,
    ) -> None:
        self._client, self._frame_check, self._cache, self._batches, self._limits = (
            client,
            frame_check,
            cache,
            batches,
            limits,
        )
        self.cap, self._cap_is_fixed = cap, cap_is_fixed
        self._largest_cap = cap if cap_is_fixed else MOST_GROWTH * cap
        self.served_models: set[str] = set()
        self._fields_key = digest(sorted(client.negotiator.supported.fields))
        self._lock = threading.Lock()
        self._usable_count = self._unusable_count = 0

    def ask(self, key: str, request: Request, transcript: Transcript, read: Callable[[Reply], Parsed]) -> Parsed:
        """Return `read` of the reply stored under `key`, or else of a new one, asking again while that is unusable.

        Raises `Deferred` if the request waits for a batch, and `ItemError` if no try gives a usable reply.
        """
        if stored := self._cache.find(key):
            try:
                parsed = read(stored)
            except ValueError:
                pass  # stored by a version that read replies differently
            else:
                self._record_exchange(request, stored, transcript)
                return parsed

        # The usual cap holds a reply of the usual length, and any thinking. A longer one gets the rest on top.
        extra_tokens = 0 if self._cap_is_fixed else max(0, REPLY_MARGIN * request.reply_tokens - OUTPUT_TOKENS)
        request, tries = replace(request, cap=self.cap + extra_tokens), 0
        try_names = (f"{key}-{number}" for number in count())  # a batch's replies are stored by try, usable or not
        while True:
            name = next(try_names)
            batch_reply = self._from_batch(name)
            if batch_reply:
                assert self._batches
                # A bad reply that an earlier command collected is skipped, and uses up none of this command's tries.
                reply, is_new = batch_reply, name in self._batches.just_collected
            else:
                reply, is_new = self._send_or_queue(name, request), True
            transcript.usage += reply.usage
            self._record_exchange(request, reply, transcript)
            if fault := self._frame_check.fault_in(request, reply):
                if not batch_reply:
                    self._cache.record_cost(reply)
                if is_new:
                    raise self._client.stop(fault)
                continue
            try:
                parsed = self._parse_reply(reply, read)
            except ItemError as error:
                if not batch_reply:
                    self._cache.record_cost(reply)
                if is_new:
                    tries += 1
                hit_fixed_cap = reply.ending == "cut off" and self._cap_is_fixed and not reply.ran_into_white_space
                if reply.ending == "refused" or (is_new and (hit_fixed_cap or tries >= MAX_TRIES)):
                    raise self._final_error(error, reply) from None
                request = self._next_try(request, reply, self._largest_cap + MOST_GROWTH * extra_tokens)
            else:
                if not batch_reply:
                    self._cache.keep(key, reply)
                with self._lock:
                    self._usable_count += 1
                    if not extra_tokens:  # a long story's cap says nothing of the next story's
                        self.cap = max(self.cap, request.cap)
                return parsed

    def _from_batch(self, name: str) -> Reply | None:
        """Return the collected batch reply of this name, or None. Raises `Deferred` if its batch is still running."""
        if self._batches is None:
            return None
        if (reply := self._cache.find(name)) is None and self._batches.awaits(name):
            raise Deferred(self._batches.settle)
        return reply

    def _send_or_queue(self, name: str, request: Request) -> Reply:
        """Send the request and return its reply, or with `batch_api` queue it and raise `Deferred`."""
        self._cache.require_writable()
        self._frame_check.require_proof(request)
        if not (self._batches and self._limits.batch_api) or request.questions:
            return self._client.send(request)
        supported = self._batches.supported_fields(self._fields_key, self._negotiate)
        likely_input, max_cost = self._client.cost_bound(request, batched=True)
        self._batches.add(name, self._client.negotiator.body(request, supported), likely_input, max_cost)
        raise Deferred(self._batches.settle)

    def _negotiate(self) -> SupportedFields:
        """Find the fields that the server takes, by sending one small ordinary request that has them all."""
        prompt, picture = ChoicePrompt([Choice(TRIAL)]), encode(plain_frames(["red"], (64, 64), timed=False))
        trial = Request(
            picture, prompt.text, prompt.schema, temperature=0, logprobs=True, shown_again=True, cap=self.cap
        )
        self._cache.record_cost(self._client.send(trial))
        return self._client.negotiator.supported

    def _next_try(self, request: Request, reply: Reply, largest_cap: int) -> Request:
        """Return the request to send after an unusable reply: without its schema, with a larger cap, or sampled."""
        if reply.ran_into_white_space and request.schema:
            return replace(request, schema=None)
        if reply.ending == "cut off" and not reply.ran_into_white_space:
            request = replace(request, cap=min(2 * request.cap, largest_cap))
        if request.temperature == 0 and reply.ending != "broken":  # or the same reply would be bought again
            request = replace(request, temperature=1)
        return request

    def _parse_reply(self, reply: Reply, read: Callable[[Reply], Parsed]) -> Parsed:
        """Return `read(reply)`. Raises `Refused`, or `ItemError` for a broken, cut-off or unparsable reply."""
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

    def _final_error(self, error: ItemError, reply: Reply) -> Exception:
        """Return the error to raise after the last try: the given one, or `Stopped` if every video would fail."""
        if isinstance(error, Refused) or reply.ending != "complete":
            return error
        with self._lock:
            self._unusable_count += 1
            hopeless = reply.thought or (
                not self._frame_check.keeps_format and self._unusable_count >= UNUSABLE_AT_FIRST
            )
            if hopeless and not self._usable_count:
                return self._client.stop(f"No reply has been usable. {error}")
        return error

    def _record_exchange(self, request: Request, reply: Reply, transcript: Transcript) -> None:
        transcript.exchanges.append(Exchange(sent=request.text, received=reply.text))
        if reply.model:
            self.served_models.add(reply.model)
