"""A judge that reads its probabilities from a local model's logits."""

import gc
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from t2v_eval.core.verdict import SMALL_JUDGE, Exchange
from t2v_eval.errors import InputError, ItemError, Stopped, Unavailable
from t2v_eval.hardware import cuda
from t2v_eval.hardware.devices import GB
from t2v_eval.judges import proof
from t2v_eval.judges.base import REPLY_MARGIN, Choice, Judge, Parsed, Transcript, Written
from t2v_eval.judges.local import chat
from t2v_eval.judges.local.checkpoint import JudgeFiles
from t2v_eval.judges.local.machine import JudgeDevice
from t2v_eval.judges.local.model import CutOff, VisionLanguageModel
from t2v_eval.judges.local.proof import LEAST_SHARE, prove
from t2v_eval.judges.local.settings import LocalSettings
from t2v_eval.judges.local.stacking import PrecomputedAnswers, option_log_probs
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.utils import cache, hub, log
from t2v_eval.utils.environment import installed
from t2v_eval.video.frame import Frame

_SMALL = 3 * 10**9  # parameters
_HEADROOM = 1.1  # memory needed, over the weights alone
_KERNEL_PACKAGES = ("flash-linear-attention", "causal-conv1d")  # which transformers uses if they are there
_ATTEMPTS = 3
_RETRY_TEMPERATURE = 0.7  # greedy decoding would only repeat the unusable reply


class LocalJudge(Judge):
    """A vision-language model on this machine, whose weights are loaded at first use."""

    reply_cap = "max_tokens"  # the setting max_output_tokens, as the keys of stored verdicts spell it

    def __init__(self, model: str, machine: JudgeDevice, settings: LocalSettings) -> None:
        folder = Path(model).expanduser()
        if folder.exists() and not (folder / "config.json").is_file():
            raise InputError(f"{model} holds no config.json. Name the folder that `save_pretrained` wrote.")
        self.name = f"hf:{model}"
        self.revision = hub.revision(model)
        self._source = str(folder) if folder.exists() else model
        self._machine = machine
        self.runs_on = str(machine.device)
        self._options = settings
        self._model: VisionLanguageModel | None = None
        self._lock, self._precomputed = threading.Lock(), PrecomputedAnswers()
        self._proven, self._warned, self._doubt = not settings.proof, set[str](), ""
        self._files = JudgeFiles(self._source, self.revision)
        self._config, self.parameters = self._read_config()
        with self._explaining_load_errors():
            self.writing = {"sampled_freely": True} if self._files.samples_greedily() else {}
        changed = settings.model_dump(include={"dtype", "max_output_tokens"}, exclude_defaults=True)
        if "max_output_tokens" in changed:
            changed[self.reply_cap] = changed.pop("max_output_tokens")
        self.settings = {"chat": chat.VERSION, **changed}
        by_size = PROFILES["small" if self.parameters < _SMALL else "local"]
        self.profile = PROFILES.get(f"{self._config.model_type}:{self.parameters}", by_size)
        if self.parameters < _SMALL:
            self.note = (
                f"{SMALL_JUDGE} ({self.parameters / 1e9:.1f}B parameters), good for a first look. For numbers "
                "to publish, use a larger or hosted one, and measure it with the audit command."
            )

    def _read_config(self) -> tuple[Any, int]:
        """Return the model's configuration and parameter count. Raises `InputError` if it cannot be a judge."""
        with self._explaining_load_errors():
            config = AutoConfig.from_pretrained(self._source, revision=self.revision, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or config.is_encoder_decoder:
            raise InputError(
                f"{self._source} is a {config.model_type} model, but a judge must chat about images, "
                "as Qwen3-VL, LLaVA-OneVision and SmolVLM2 do."
            )
        with torch.device("meta"):
            return config, int(AutoModelForImageTextToText.from_config(config).num_parameters())

    @cached_property
    def _needed_bytes(self) -> float:
        """The estimated device memory that the model needs."""
        if quantisation := getattr(self._config, "quantization_config", None):
            with self._explaining_load_errors():
                return self._files.quantised_bytes(dict(quantisation), self.parameters) * _HEADROOM
        return float(self.parameters * self._machine.dtype.itemsize * _HEADROOM)

    def check(self) -> None:
        """Raise `InputError` if torch has no kernels for the GPU or the model seems too large, unless forced."""
        if self._options.force:
            return
        if self._machine.device.type == "cuda" and (fault := cuda.card_fault(self._machine.device.index)):
            raise InputError(fault)
        if self._needed_bytes > self._machine.pooled:
            raise InputError(
                f"{self._source} needs about {self._needed_bytes / GB:.0f} GB, and {self._machine.label} has "
                f"{self._machine.pooled / GB:.0f} GB. Use --judge auto, or serve it elsewhere and use openai:MODEL. "
                "--judge-set force=true tries anyway."
            )

    def prove(self, frames: int = 0) -> proof.Proof:
        """Test the model on a synthetic clip, whose length is fixed, and cache the outcome."""
        with self._locked_model() as model:
            outcome = prove(model)
        cache.keep(outcome, *self._proof_key)
        return outcome

    def sharing_fault(self) -> str | None:
        with self._locked_model() as model:
            return model.sharing_fault(proof.plain_frames(proof.colours(2), (256, 144))) if model.shares else None

    @property
    def _proof_key(self) -> tuple[object, ...]:
        """Everything that a cached proof depends on."""
        return proof.VERSION, self.revision, chat.VERSION, self.environment()

    def _require_proof(self, writing: bool) -> None:
        """Test the model on a synthetic clip, or use the cached outcome, and raise `Stopped` if it failed.

        With `writing`, a model that only fails to answer at once is let through.
        """
        if self._proven:
            return
        outcome = cache.cached(proof.Proof, *self._proof_key) or self.prove()
        applies = outcome.keeps_format or not writing  # a written reply may open as it likes
        self._proven = applies and not outcome.fault
        if applies and outcome.fault:
            raise Stopped(f"{self.name} failed on a made-up clip: {outcome.fault}. {proof.HOW_TO_SKIP}")
        if applies and outcome.doubt:
            self._doubt = f"{self.name} failed on a made-up clip: {outcome.doubt}."
            self._warn_once(self._doubt)

    @property
    def doubt(self) -> str:
        return self._doubt

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)

    @property
    def model(self) -> VisionLanguageModel:
        """The weights, loaded on first use."""
        if self._model is None:
            self.check()
            log.info("Loading %s on %s", self._source, self._machine.label)
            with self._explaining_load_errors():
                processor = AutoProcessor.from_pretrained(
                    self._source,
                    revision=self.revision,
                    trust_remote_code=False,
                    local_files_only=self._files.is_downloaded(),
                )
                if not getattr(processor, "chat_template", None) or not hasattr(processor, "image_processor"):
                    raise InputError(
                        f"{self._source} has no chat template for images. Use its instruction-tuned version."
                    )
                network, report = AutoModelForImageTextToText.from_pretrained(
                    self._source,
                    revision=self.revision,
                    dtype=self._machine.dtype,
                    device_map="auto" if self._needed_bytes > self._machine.memory else self._machine.device,
                    output_loading_info=True,
                    use_kernels=False,  # they are code from the hub, which a node without internet cannot fetch
                )
            if missing := sorted(report["missing_keys"]):  # transformers would fill them in at random
                raise InputError(f"{self._source} lacks {len(missing)} weights, such as {missing[0]}. Fetch it again.")
            self._model = VisionLanguageModel(network, processor, self._options)
        return self._model

    @contextmanager
    def _explaining_load_errors(self) -> Iterator[None]:
        """Silence transformers' warnings, and turn its loading errors into `InputError` or `Unavailable`."""
        try:
            with hub.fetching(self._source), hub.without_warnings("transformers"):
                yield
        except InputError:
            raise
        except ImportError as error:  # a quantised model needs its method's library, which transformers names
            raise Unavailable(f"Cannot load the judge {self._source}: {' '.join(str(error).split())}") from error
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(f"Cannot load the judge {self._source}: {str(error).strip().splitlines()[0]}") from error

    @contextmanager
    def _locked_model(self) -> Iterator[VisionLanguageModel]:
        """Give one thread at a time the loaded model, and turn running out of memory into `Stopped`."""
        with self._lock:
            try:
                yield self.model
            except torch.OutOfMemoryError as error:
                raise Stopped(
                    f"{self._machine.label} ran out of memory for {self._source}. Free it, lower --judge-set frames=N, "
                    "or choose a smaller judge."
                ) from error

    def load(self) -> None:
        with self._locked_model():
            pass

    def expect(self, requests: Sequence[tuple[Frame, tuple[Choice, ...]]]) -> None:
        """Answer the announced single-frame questions now, in shared batches, for `choose` to look up."""
        if requests:
            self._require_proof(writing=False)
        with self._locked_model() as model:
            self._precomputed.compute(model, requests)

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        """Return each option's probability, from the model's distribution over the first token of its reply."""
        if not choices:
            return []
        self._require_proof(writing=False)
        with self._locked_model() as model:
            turns, tokens = zip(*map(model.chat.pose, choices), strict=True)
            all_log_probs = self._precomputed.find(frames, choices) or option_log_probs(
                model.next_token(frames, turns), tokens
            )
        answers = []
        for choice, turn, log_probs in zip(choices, turns, all_log_probs, strict=True):
            if not log_probs.logsumexp(0).isfinite():
                wider = "bfloat16, or float32" if self._machine.dtype == torch.float16 else "float32"
                raise ItemError(f"{self.name} overflowed in {self._machine.dtype}. Use --judge-set dtype={wider}.")
            if (share := float(log_probs.logsumexp(0).exp())) < LEAST_SHARE:
                self._warn_once(
                    f"{self.name} gave the options of a question under {LEAST_SHARE:.0%} of its probability, so it "
                    "did not mean to answer, and that answer may be noise. The report shows the share of each."
                )
            answers.append(tuple(log_probs.softmax(0).tolist()))
            received = ", ".join(f"{option} {p:.3f}" for option, p in zip(choice.options, answers[-1], strict=True))
            received += f" (the options had {share:.1%} of the probability)"
            transcript.exchanges.append(Exchange(sent=_frame_placeholders(frames) + turn.text, received=received))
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
        """Generate a reply and return `parse` of it. An unusable one is sampled again, with a larger cap if it was cut
        off.
        """
        self._require_proof(writing=True)
        cap, cap_is_fixed = self._options.max_output_tokens, "max_output_tokens" in self._options.model_fields_set
        if not cap_is_fixed:
            cap = max(cap, REPLY_MARGIN * transcript.reply_tokens)
        for attempt in range(_ATTEMPTS):
            attempt_temperature = temperature or (_RETRY_TEMPERATURE if attempt else 0.0)
            seed = transcript.vote * _ATTEMPTS + attempt
            with self._locked_model() as model:
                reply = model.generate(frames, chat.ChatTurn(text), cap, attempt_temperature, seed)
            transcript.exchanges.append(Exchange(sent=_frame_placeholders(frames) + text, received=reply.strip()))
            is_cut_off = isinstance(reply, CutOff)
            cut_off_note = f"it was cut off after {cap} tokens. Raise --judge-set max_output_tokens"
            try:
                if is_cut_off and transcript.needs_whole_replies:
                    raise ValueError(cut_off_note)
                parsed = parse(_without_thinking(reply))
            except ValueError as error:
                problem = cut_off_note if is_cut_off else str(error)
                if is_cut_off and not cap_is_fixed:
                    cap *= 2
            else:
                if is_cut_off:
                    self._warn_once(f"A description by {self.name} is used although {cut_off_note}.")
                return parsed
        advice = " If it cannot keep to the format, use --protocol choices." if schema else ""
        raise ItemError(f"{self.name} gave no usable reply in {_ATTEMPTS} tries: {problem}.{advice}")

    def download_bytes(self) -> float:
        return 0 if self._files.is_downloaded() else min(self._needed_bytes / _HEADROOM, 2 * self.parameters)

    def environment(self) -> dict[str, Any]:
        return {
            "device": self._machine.label,
            "dtype": str(self._machine.dtype).removeprefix("torch."),
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
            **{name: version for name in _KERNEL_PACKAGES if (version := installed(name))},
        }

    def close(self) -> None:
        """Drop the weights, and free their memory."""
        self._model = None
        gc.collect()
        if self._machine.device.type == "cuda":
            torch.cuda.empty_cache()


def _without_thinking(reply: Written) -> Written:
    """Return the reply without any <think> block, with the offsets in `p_true` moved to match."""
    rest = reply.rpartition("</think>")[2].lstrip()
    answer, skipped = Written(rest.rstrip()), len(reply) - len(rest)
    answer.p_true = {offset - skipped: p for offset, p in reply.p_true.items()}
    return answer


def _frame_placeholders(frames: Sequence[Frame]) -> str:
    """Return text that stands for the frames in a transcript, such as "[0.50 s] "."""
    return "".join("[image] " if frame.time is None else f"[{frame.time:.2f} s] " for frame in frames)
