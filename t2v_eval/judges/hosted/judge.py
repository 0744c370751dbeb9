"""A judge that asks a chat-completions server, and pays for no answer twice."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from t2v_eval.core.record import digest
from t2v_eval.core.usage import Usage
from t2v_eval.errors import InputError
from t2v_eval.judges.base import TOKENS_PER_ANSWER, Choice, Judge, JudgeOptions, Parsed, Transcript
from t2v_eval.judges.hosted import decisions
from t2v_eval.judges.hosted.batch import Batches
from t2v_eval.judges.hosted.cache import ReplyCache
from t2v_eval.judges.hosted.choices import VERSION, ChoicePrompt
from t2v_eval.judges.hosted.client import Client
from t2v_eval.judges.hosted.defaults import completed, first_cap, terms_of, thinks
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.judges.hosted.errors import NotServed
from t2v_eval.judges.hosted.negotiation import Negotiator
from t2v_eval.judges.hosted.prices import Pricing
from t2v_eval.judges.hosted.proof import FrameCheck, RequestShape
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.judges.hosted.request import Request, encode
from t2v_eval.judges.hosted.runner import RequestRunner
from t2v_eval.judges.hosted.services import MODELS, SERVERS, find_model
from t2v_eval.judges.hosted.settings import split_settings
from t2v_eval.judges.hosted.video import for_gemini, for_vllm
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.judges.proof import Proof
from t2v_eval.utils import log
from t2v_eval.utils.environment import installed
from t2v_eval.video.frame import Frame, VideoFrames

THINKING_TOKENS = 500  # a guess, for estimates
_USUAL_SIZE = 512, 288
_STORED_NAMES = {"questions_per_request": "batch"}  # as the keys of stored verdicts and replies spell it


class HostedJudge(Judge):
    reply_cap = "max_output_tokens"

    def __init__(self, spec: str, options: JudgeOptions) -> None:
        scheme, _, name = spec.partition(":")
        if not name.strip():
            examples = ", ".join(list(MODELS)[:4])
            raise InputError(
                f"--judge {spec} names no model. Write openai:MODEL (such as {examples}) or azure:DEPLOYMENT."
            )
        given, limits = split_settings(options.settings)
        self._endpoint = endpoint = Endpoint(
            scheme == "azure", options.base_url, limits.timeout, given.server, limits.key_env
        )
        self._model_name, self._takes = given.model or name, SERVERS[endpoint.server]
        self._model = model = find_model(self._model_name)
        self._settings = settings = completed(given, model, endpoint.server)
        self._thinks = thinks(settings, self._model_name)
        self._pricing = Pricing(model, limits, settings.detail, self._takes)
        if options.budget.cap is not None and not (self._pricing.known or self.is_free):
            raise InputError(
                f"--max-cost needs the price of {name}, which is not listed. Give it in dollars per million tokens "
                "(--judge-set price_in=X --judge-set price_out=Y), or name the listed model behind it "
                "(--judge-set model=NAME)."
            )
        self.name, self.revision, self.concurrency = spec, settings.revision, limits.concurrency
        self.server = "" if settings.revision else endpoint.identity(limits.same_server)
        self._folder = options.replies(self.server) if options.replies else None
        if limits.batch_api and not (self._takes.batches and self._folder):
            raise InputError("--judge-set batch_api needs a run folder, and OpenAI or a server that has its Batch API.")
        self.batched = limits.batch_api
        usual = PROFILES["hosted"]
        most = min(usual.pictures_per_request, limits.max_images or usual.pictures_per_request)
        self.profile = usual.model_copy(update={"video_frames": self._takes.video_frames, "pictures_per_request": most})

        by_default = model.decides and endpoint.server == "openai"
        self._decides = by_default if given.decisions is None else given.decisions
        recorded = settings.model_copy(update={"decisions": self._decides or None}).as_dict()
        self.settings = {_STORED_NAMES.get(name, name): value for name, value in recorded.items()}
        self.settings["choice_wording"] = VERSION
        if settings.extra:  # it may hold anything, a token included
            self.settings["extra"] = digest(settings.extra)

        self._terms = terms_of(settings, model, effort_is_ours=not given.reasoning_effort)
        negotiator, replies = Negotiator(name, endpoint.title, settings, self._terms), ReplyCache(self._folder)
        self._client = Client(endpoint, negotiator, limits, self._pricing, options.budget)
        self._gate = FrameCheck(spec, self._showing, self._client, replies, limits.proof)
        self._batches = Batches(self._folder, endpoint, limits, self._pricing, options.budget) if self._folder else None
        cap = given.max_output_tokens or first_cap(settings, self._thinks)
        self._asker = RequestRunner(
            self._client, self._gate, replies, self._batches, limits, cap, bool(given.max_output_tokens)
        )

    @property
    def is_free(self) -> bool:
        """Whether it is the user's own server, and has no price."""
        return self._endpoint.is_own and not self._pricing.known

    @property
    def doubt(self) -> str:
        return self._gate.doubt

    def check(self) -> None:
        self._endpoint.check()
        if self._model.ends and self._endpoint.server == "openai":
            log.warning(
                "OpenAI ends %s on %s; its scores cannot be repeated after that.", self._model_name, self._model.ends
            )

    def prove(self, frames: int) -> Proof:
        shape = RequestShape(frames, _USUAL_SIZE, 1 < frames <= self._takes.video_frames)
        return self._gate.prove(shape, self._asker.cap)

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        pictures, size = encode(frames), self._settings.questions_per_request or len(choices) or 1
        size = min(size, decisions.MOST_QUESTIONS) if self._decides else size
        shown = Request(pictures, "", shown_again=len(choices) > size)
        parts = (choices[start : start + size] for start in range(0, len(choices), size))
        return [answer for part in parts for answer in self._choose(shown, part, transcript)]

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
        again = transcript.follows_up or self.votes > 1
        request = replace(self._showing(frames), text=text, schema=schema, temperature=temperature, shown_again=again)
        request = replace(request, reply_tokens=transcript.reply_tokens)
        return self._ask(request, transcript, lambda reply: parse(reply.answer))

    def estimate(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        return self._estimate(self._pricing.input_tokens(frames, text), output_tokens)

    def estimate_video(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        return self._estimate(self._pricing.input_tokens(frames, text, as_video=True), output_tokens)

    def estimate_choices(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        if self._decides:
            return self._expected(self._pricing.usage(self._pricing.input_tokens(frames, text), 0))
        return self.estimate(frames, text, output_tokens)

    def environment(self) -> dict[str, Any]:
        rejected = self._terms.fields - self._client.negotiator.terms.fields
        rejected |= {"decisions"} if self.settings.get("decisions") and not self._decides else set()
        return {
            "openai": installed("openai"),
            "server": self._endpoint.title,
            "served_as": sorted(self._asker.served.copy()),
            "fields_rejected": sorted(rejected),
        }

    def wind_down(self) -> None:
        self._client.stop("Interrupted.")

    def close(self) -> None:
        self._client.close()
        if self._batches:
            self._batches.close()

    def _showing(self, frames: Sequence[Frame]) -> Request:
        request = Request(encode(frames), "")
        if not (isinstance(frames, VideoFrames) and len(frames) > 1 and self._takes.video):
            return request
        urls = [picture.url for picture in request.pictures]
        return replace(request, video=for_vllm(frames, urls) if self._takes.video == "vllm" else for_gemini(frames))

    def _choose(self, shown: Request, choices: Sequence[Choice], transcript: Transcript) -> list[tuple[float, ...]]:
        if self._decides:
            text = "\n".join(f"{choice.text} ({' / '.join(choice.options)})" for choice in choices)
            request = replace(shown, text=text, questions=decisions.questions_of(choices))
            try:
                answers = self._ask(request, transcript, partial(decisions.read_answers, choices))
            except NotServed:
                if self._decides:
                    log.warning("%s has no Decisions route; going on with chat.", self._endpoint.title)
                self._decides = False
            else:
                refused = [choice for choice, answer in zip(choices, answers, strict=True) if answer is None]
                by_chat = iter(self._choose_by_chat(shown, refused, transcript) if refused else ())
                return [answer or next(by_chat) for answer in answers]
        return self._choose_by_chat(shown, choices, transcript)

    def _choose_by_chat(
        self, shown: Request, choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        prompt = ChoicePrompt(choices)
        request = replace(shown, text=prompt.text, schema=prompt.schema, temperature=0, logprobs=True)
        return self._ask(replace(request, reply_tokens=TOKENS_PER_ANSWER * len(choices)), transcript, prompt.read)

    def _ask(self, request: Request, transcript: Transcript, read: Callable[[Reply], Parsed]) -> Parsed:
        pictures = [(picture.caption, picture.sha256) for picture in request.pictures]
        pictures += [("as", "video")] if request.video else []
        key = digest(
            self.name, self.settings, pictures, request.text, request.schema, request.temperature, transcript.vote
        )
        return self._asker.ask(key, request, transcript, read)

    def _estimate(self, input_tokens: int, output_tokens: int) -> Usage:
        output_tokens += THINKING_TOKENS if self._thinks else 0
        return self._expected(self._pricing.usage(input_tokens, output_tokens, batched=self.batched))

    def _expected(self, usage: Usage) -> Usage:
        return usage.model_copy(update={"cost": 0.0}) if self.is_free else usage
