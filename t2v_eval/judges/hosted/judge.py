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
from t2v_eval.judges.hosted.defaults import default_cap, initial_fields, thinks, with_defaults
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
    """A model behind OpenAI's, Azure's or a compatible API."""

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
        self._model_name, self._server_kind = given.model or name, SERVERS[endpoint.server]
        self._model = model = find_model(self._model_name)
        self._settings = settings = with_defaults(given, model, endpoint.server)
        self._thinks = thinks(settings, self._model_name)
        self._pricing = Pricing(model, limits, settings.detail, self._server_kind)
        if options.budget.cap is not None and not (self._pricing.known or self.is_free):
            raise InputError(
                f"--max-cost needs the price of {name}, which is not listed. Give it in dollars per million tokens "
                "(--judge-set price_in=X --judge-set price_out=Y), or name the listed model behind it "
                "(--judge-set model=NAME)."
            )
        self.name, self.revision, self.concurrency = spec, settings.revision, limits.concurrency
        self.server = "" if settings.revision else endpoint.identity(limits.same_server)
        self._folder = options.replies(self.server) if options.replies else None
        if limits.batch_api and not (self._server_kind.batches and self._folder):
            raise InputError("--judge-set batch_api needs a run folder, and OpenAI or a server that has its Batch API.")
        self.batched = limits.batch_api
        profile = PROFILES["hosted"]
        max_pictures = min(profile.pictures_per_request, limits.max_images or profile.pictures_per_request)
        self.profile = profile.model_copy(
            update={"video_frames": self._server_kind.video_frames, "pictures_per_request": max_pictures}
        )

        by_default = model.decides and endpoint.server == "openai"
        self._uses_decisions = by_default if given.decisions is None else given.decisions
        recorded = settings.model_copy(update={"decisions": self._uses_decisions or None}).as_dict()
        self.settings = {_STORED_NAMES.get(name, name): value for name, value in recorded.items()}
        self.settings["choice_wording"] = VERSION
        if settings.extra:  # it may hold anything, a token included
            self.settings["extra"] = digest(settings.extra)

        self._initial_fields = initial_fields(settings, model, effort_is_default=not given.reasoning_effort)
        negotiator, replies = Negotiator(name, endpoint.title, settings, self._initial_fields), ReplyCache(self._folder)
        self._client = Client(endpoint, negotiator, limits, self._pricing, options.budget)
        self._frame_check = FrameCheck(spec, self._request_with_frames, self._client, replies, limits.proof)
        self._batches = Batches(self._folder, endpoint, limits, self._pricing, options.budget) if self._folder else None
        cap = given.max_output_tokens or default_cap(settings, self._thinks)
        self._runner = RequestRunner(
            self._client, self._frame_check, replies, self._batches, limits, cap, bool(given.max_output_tokens)
        )

    @property
    def is_free(self) -> bool:
        """Whether it is the user's own server, and has no price."""
        return self._endpoint.is_self_hosted and not self._pricing.known

    @property
    def doubt(self) -> str:
        return self._frame_check.doubt

    def check(self) -> None:
        """Raise `InputError` if the address or key is missing, and warn if OpenAI is retiring the model."""
        self._endpoint.check()
        if self._model.ends and self._endpoint.server == "openai":
            log.warning(
                "OpenAI ends %s on %s; its scores cannot be repeated after that.", self._model_name, self._model.ends
            )

    def prove(self, frames: int) -> Proof:
        shape = RequestShape(frames, _USUAL_SIZE, 1 < frames <= self._server_kind.video_frames)
        return self._frame_check.prove(shape, self._runner.cap)

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        """Ask the questions in as few requests as the settings allow, and return each one's probabilities."""
        per_request = self._settings.questions_per_request or len(choices) or 1
        if self._uses_decisions:
            per_request = min(per_request, decisions.MOST_QUESTIONS)
        base_request = Request(encode(frames), "", shown_again=len(choices) > per_request)
        answers = []
        for start in range(0, len(choices), per_request):
            answers += self._choose_in_one_request(base_request, choices[start : start + per_request], transcript)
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
        """Ask for a free-text reply about the frames, and return `parse` of it."""
        shown_again = transcript.follows_up or self.votes > 1
        request = replace(
            self._request_with_frames(frames),
            text=text,
            schema=schema,
            temperature=temperature,
            shown_again=shown_again,
        )
        request = replace(request, reply_tokens=transcript.reply_tokens)
        return self._ask(request, transcript, lambda reply: parse(reply.answer))

    def estimate(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        return self._estimate(self._pricing.input_tokens(frames, text), output_tokens)

    def estimate_video(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        return self._estimate(self._pricing.input_tokens(frames, text, as_video=True), output_tokens)

    def estimate_choices(self, frames: Sequence[tuple[int, int]], text: str, output_tokens: int) -> Usage:
        if self._uses_decisions:
            return self._zero_cost_if_free(self._pricing.usage(self._pricing.input_tokens(frames, text), 0))
        return self.estimate(frames, text, output_tokens)

    def environment(self) -> dict[str, Any]:
        """Return the SDK's version, the server, the model names that it reported and the fields that it rejected."""
        rejected = self._initial_fields.fields - self._client.negotiator.supported.fields
        if self.settings.get("decisions") and not self._uses_decisions:
            rejected |= {"decisions"}
        return {
            "openai": installed("openai"),
            "server": self._endpoint.title,
            "served_as": sorted(self._runner.served_models.copy()),
            "fields_rejected": sorted(rejected),
        }

    def wind_down(self) -> None:
        """Send no further requests, but let those in flight finish."""
        self._client.stop("Interrupted.")

    def close(self) -> None:
        self._client.close()
        if self._batches:
            self._batches.close()

    def _request_with_frames(self, frames: Sequence[Frame]) -> Request:
        """Return a request, without text yet, that holds the frames as one video if possible, else as pictures."""
        request = Request(encode(frames), "")
        if not (isinstance(frames, VideoFrames) and len(frames) > 1 and self._server_kind.video):
            return request
        urls = [picture.url for picture in request.pictures]
        return replace(
            request, video=for_vllm(frames, urls) if self._server_kind.video == "vllm" else for_gemini(frames)
        )

    def _choose_in_one_request(
        self, base_request: Request, choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        """Ask by the Decisions route if it is in use. Ask in chat if it is missing, and for any question that it
        refuses.
        """
        if self._uses_decisions:
            text = "\n".join(f"{choice.text} ({' / '.join(choice.options)})" for choice in choices)
            request = replace(base_request, text=text, questions=decisions.questions_of(choices))
            try:
                answers = self._ask(request, transcript, partial(decisions.read_answers, choices))
            except NotServed:
                if self._uses_decisions:
                    log.warning("%s has no Decisions route; going on with chat.", self._endpoint.title)
                self._uses_decisions = False
            else:
                refused = [choice for choice, answer in zip(choices, answers, strict=True) if answer is None]
                by_chat = iter(self._choose_by_chat(base_request, refused, transcript) if refused else ())
                return [answer or next(by_chat) for answer in answers]
        return self._choose_by_chat(base_request, choices, transcript)

    def _choose_by_chat(
        self, base_request: Request, choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        """Ask the questions in one chat request, and read the probabilities from the letters in the reply."""
        prompt = ChoicePrompt(choices)
        request = replace(base_request, text=prompt.text, schema=prompt.schema, temperature=0, logprobs=True)
        return self._ask(replace(request, reply_tokens=TOKENS_PER_ANSWER * len(choices)), transcript, prompt.read)

    def _ask(self, request: Request, transcript: Transcript, read: Callable[[Reply], Parsed]) -> Parsed:
        """Compute the request's cache key, and return `read` of its stored or newly bought reply."""
        pictures = [(picture.caption, picture.sha256) for picture in request.pictures]
        if request.video:
            pictures.append(("as", "video"))
        key = digest(
            self.name, self.settings, pictures, request.text, request.schema, request.temperature, transcript.vote
        )
        return self._runner.ask(key, request, transcript, read)

    def _estimate(self, input_tokens: int, output_tokens: int) -> Usage:
        """Return the usage of a request of these token counts, with an allowance for a model that thinks."""
        output_tokens += THINKING_TOKENS if self._thinks else 0
        return self._zero_cost_if_free(self._pricing.usage(input_tokens, output_tokens, batched=self.batched))

    def _zero_cost_if_free(self, usage: Usage) -> Usage:
        return usage.model_copy(update={"cost": 0.0}) if self.is_free else usage
