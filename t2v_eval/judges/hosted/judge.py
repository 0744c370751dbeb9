"""A judge that asks a chat-completions server, and pays for no answer twice."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from t2v_eval.core.record import digest
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Exchange
from t2v_eval.errors import InputError, ItemError, Refused, Stopped
from t2v_eval.judges.base import Choice, Judge, JudgeOptions, Parsed, Transcript
from t2v_eval.judges.hosted.cache import ReplyCache
from t2v_eval.judges.hosted.choices import VERSION, ChoicePrompt
from t2v_eval.judges.hosted.client import Client
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.prices import Pricing, text_tokens
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.judges.hosted.request import Request, encode
from t2v_eval.judges.hosted.services import MODELS, SERVERS, Model, find_model
from t2v_eval.judges.hosted.settings import RequestSettings, split_settings
from t2v_eval.judges.hosted.video import for_gemini, for_vllm
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.utils import log
from t2v_eval.utils.environment import installed
from t2v_eval.utils.http import excerpt
from t2v_eval.video.frame import Frame, VideoFrames

OUTPUT_TOKENS = 4096
OUTPUT_TOKENS_FOR_LONG_THINKING = 16384
THINKING_TOKENS = 500  # a guess, for estimates


class HostedJudge(Judge):
    def __init__(self, spec: str, options: JudgeOptions) -> None:
        scheme, _, name = spec.partition(":")
        if not name.strip():
            raise InputError(
                f"--judge {spec} names no model. Write openai:MODEL (such as {', '.join(MODELS)}) or azure:DEPLOYMENT."
            )
        settings, limits = split_settings(options.settings)
        self._endpoint = Endpoint(scheme == "azure", options.base_url, limits.timeout, settings.server, limits.key_env)
        self._model_name = settings.model or name
        self._model = model = find_model(self._model_name)
        self._settings = settings = _complete(settings, model, self._endpoint.server)
        self._pricing = Pricing(model, limits, settings.detail)
        if options.budget.cap is not None and not self._pricing.known:
            raise InputError(
                f"--max-cost needs the price of {name}, which is not listed. Give it in dollars per million tokens "
                "(--judge-set price_in=X --judge-set price_out=Y), or name the listed model behind it "
                "(--judge-set model=NAME)."
            )
        self._takes = SERVERS[self._endpoint.server]
        self.profile = PROFILES["hosted"].model_copy(update={"video_frames": self._takes.video_frames})
        self._tries = limits.tries
        self._fields = _fields(settings, model, self._endpoint.server)
        self._client = Client(name, self._endpoint, self._fields, settings, limits, self._pricing, options.budget)
        self.server = "" if settings.revision else self._endpoint.identity(limits.same_server)
        self._cache = ReplyCache(options.replies(self.server) if options.replies else None)
        self._served: set[str] = set()

        self.name, self.revision, self.concurrency = spec, settings.revision, limits.concurrency
        self.settings = {**settings.as_dict(), "choice_wording": VERSION}
        if settings.extra:  # it may hold anything, a token included
            self.settings["extra"] = digest(settings.extra)

    def check(self) -> None:
        self._endpoint.check()
        if self._model.ends and self._endpoint.server == "openai":
            log.warning(
                "OpenAI ends %s on %s; its scores cannot be repeated after that.", self._model_name, self._model.ends
            )

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        pictures, size = encode(frames), self._settings.batch or len(choices) or 1
        answers = []
        for start in range(0, len(choices), size):
            questions = ChoicePrompt(choices[start : start + size])
            request = Request(pictures, questions.text, questions.schema, temperature=0, logprobs=True)
            answers += self._ask(request, transcript, questions.read)
        return answers

    def write(
        self,
        frames: Sequence[Frame],
        text: str,
        transcript: Transcript,
        *,
        parse: Callable[[str], Parsed],
        schema: dict[str, Any] | None = None,
        temperature: float | None = None,
    ) -> Parsed:
        request = Request(encode(frames), text, schema, temperature)
        if isinstance(frames, VideoFrames) and len(frames) > 1 and self._takes.video:
            urls = [picture.url for picture in request.pictures]
            request = replace(
                request, video=for_vllm(frames, urls) if self._takes.video == "vllm" else for_gemini(frames)
            )
        return self._ask(request, transcript, lambda reply: parse(reply.answer))

    def estimate(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        output_tokens += THINKING_TOKENS if _thinks(self._settings) else 0
        return self._pricing.usage(self._pricing.input_tokens(frames, text), output_tokens)

    def environment(self) -> dict[str, Any]:
        return {
            "openai": installed("openai"),
            "server": self._endpoint.title,
            "served_as": sorted(self._served.copy()),
            "fields_rejected": sorted(self._fields - self._client.fields),
        }

    def close(self) -> None:
        self._client.close()

    def _ask(self, request: Request, transcript: Transcript, read: Callable[[Reply], Parsed]) -> Parsed:
        pictures = [(picture.caption, picture.sha256) for picture in request.pictures]
        pictures += [("as", "video")] if request.video else []
        key = digest(
            self.name, self.settings, pictures, request.text, request.schema, request.temperature, transcript.vote
        )
        if kept := self._cache.find(key):
            try:
                parsed = read(kept)
            except ValueError:
                pass  # kept by a version that read replies differently
            else:
                self._note(request, kept, transcript)
                return parsed

        for _ in range(self._tries):
            reply = self._client.send(request)
            transcript.usage += reply.usage
            if request.video and reply.ending != "refused" and reply.usage.input_tokens < _least_tokens(request):
                self._cache.record_cost(reply)
                raise Stopped(
                    f"{self._endpoint.title} read only {reply.usage.input_tokens} tokens, so it dropped the video. "
                    "Send pictures with --judge-set as_video=false."
                )
            self._note(request, reply, transcript)
            try:
                parsed = self._accept(reply, read)
            except ItemError as error:
                self._cache.record_cost(reply)
                if reply.ending == "refused":
                    raise
                failure = error
                if request.temperature == 0:  # or the same reply would be bought again
                    request = replace(request, temperature=1)
            else:
                self._cache.keep(key, reply)
                return parsed
        raise failure

    def _accept(self, reply: Reply, read: Callable[[Reply], Parsed]) -> Parsed:
        if reply.ending == "refused" or reply.declines:
            raise Refused(f"The judge refused: {excerpt(reply.text) or 'its content filter withheld the reply.'}")
        if reply.ending == "cut off":
            raise ItemError(
                f"The judge's reply was cut off after {reply.usage.output_tokens} tokens. "
                "Raise --judge-set max_output_tokens, or the server's context length."
            )
        try:
            return read(reply)
        except ValueError as error:
            raise ItemError(
                f"The judge's reply was unparsable: {error}. It began: {excerpt(reply.text, 80)!r}. "
                "A small model may need --protocol choices --judge-set batch=1."
            ) from None

    def _note(self, request: Request, reply: Reply, transcript: Transcript) -> None:
        transcript.exchanges.append(Exchange(sent=request.text, received=reply.text))
        if reply.model:
            self._served.add(reply.model)


def _complete(settings: RequestSettings, model: Model, server: str) -> RequestSettings:
    """Spell out the defaults, so that the record says what the judge was given."""
    takes = SERVERS[server]
    effort = settings.reasoning_effort or (model.reasoning_effort if takes.fields else None)
    cap = OUTPUT_TOKENS if effort in (None, "none", "minimal", "low") else OUTPUT_TOKENS_FOR_LONG_THINKING
    return settings.model_copy(
        update={
            "server": server,
            "reasoning_effort": effort,
            "max_output_tokens": settings.max_output_tokens or cap,
            "detail": settings.detail or takes.detail,
        }
    )


def _least_tokens(request: Request) -> int:
    """A lower bound on what a model reads of the request, at under half the usual tokens for a frame."""
    return int(0.75 * text_tokens(request.text)) + sum(min(math.prod(one.size) // 4096, 32) for one in request.pictures)


def _thinks(settings: RequestSettings) -> bool:
    return settings.reasoning_effort not in (None, "none")


def _fields(settings: RequestSettings, model: Model, server: str) -> frozenset[str]:
    sampling_is_fixed = _thinks(settings) and (model.reasoning_effort is not None or server in ("openai", "azure"))
    unwanted = {
        "temperature": sampling_is_fixed,
        "logprobs": sampling_is_fixed or not settings.logprobs,
        "response_format": not settings.structured,
        "prompt_cache_breakpoint": not model.marks_cache,
    }
    return frozenset(name for name in SERVERS[server].fields if not unwanted.get(name))
