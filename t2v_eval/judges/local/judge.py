"""The judge: probabilities read from a local model's logits."""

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
from t2v_eval.judges.local.stacking import Ahead, option_weights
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
        self._options = settings
        self._model: VisionLanguageModel | None = None
        self._lock, self._ahead = threading.Lock(), Ahead()
        self._proven, self._warned, self._doubt = not settings.proof, set[str](), ""
        self._files = JudgeFiles(self._source, self.revision)
        self._config, self.parameters = self._read_config()
        with self._loading():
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
        """The configuration and the number of parameters."""
        with self._loading():
            config = AutoConfig.from_pretrained(self._source, revision=self.revision, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or config.is_encoder_decoder:
            raise InputError(
                f"{self._source} is a {config.model_type} model, but a judge must chat about images, "
                "as Qwen3-VL, LLaVA-OneVision and SmolVLM2 do."
            )
        with torch.device("meta"):
            return config, int(AutoModelForImageTextToText.from_config(config).num_parameters())

    @cached_property
    def _need(self) -> float:
        if quantisation := getattr(self._config, "quantization_config", None):
            with self._loading():
                return self._files.quantised_bytes(dict(quantisation), self.parameters) * _HEADROOM
        return float(self.parameters * self._machine.dtype.itemsize * _HEADROOM)

    def check(self) -> None:
        if self._options.force:
            return
        if self._machine.device.type == "cuda" and (fault := cuda.card_fault(self._machine.device.index)):
            raise InputError(fault)
        if self._need > self._machine.pooled:
            raise InputError(
                f"{self._source} needs about {self._need / GB:.0f} GB, and {self._machine.label} has "
                f"{self._machine.pooled / GB:.0f} GB. Use --judge auto, or serve it elsewhere and use openai:MODEL. "
                "--judge-set force=true tries anyway."
            )

    def prove(self, frames: int = 0) -> proof.Proof:
        with self._running() as model:
            found = prove(model)
        cache.keep(found, *self._proof_key)
        return found

    def sharing_fault(self) -> str | None:
        with self._running() as model:
            return model.sharing_fault(proof.plain_frames(proof.colours(2), (256, 144))) if model.shares else None

    @property
    def _proof_key(self) -> tuple[object, ...]:
        return proof.VERSION, self.revision, chat.VERSION, self.environment()

    def _require_proof(self, writing: bool) -> None:
        if self._proven:
            return
        found = cache.cached(proof.Proof, *self._proof_key) or self.prove()
        matters = found.keeps_format or not writing  # a written reply may open as it likes
        self._proven = matters and not found.fault
        if matters and found.fault:
            raise Stopped(f"{self.name} failed on a made-up clip: {found.fault}. {proof.WAY_THROUGH}")
        if matters and found.doubt:
            self._doubt = f"{self.name} failed on a made-up clip: {found.doubt}."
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
            with self._loading():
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
                    device_map="auto" if self._need > self._machine.memory else self._machine.device,
                    output_loading_info=True,
                    use_kernels=False,  # they are code from the hub, which a node without internet cannot fetch
                )
            if missing := sorted(report["missing_keys"]):  # transformers would fill them in at random
                raise InputError(f"{self._source} lacks {len(missing)} weights, such as {missing[0]}. Fetch it again.")
            self._model = VisionLanguageModel(network, processor, self._options)
        return self._model

    @contextmanager
    def _loading(self) -> Iterator[None]:
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()
        try:
            with hub.fetching(self._source):
                yield
        except InputError:
            raise
        except ImportError as error:  # a quantised model needs its method's library, which transformers names
            raise Unavailable(f"Cannot load the judge {self._source}: {' '.join(str(error).split())}") from error
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(f"Cannot load the judge {self._source}: {str(error).strip().splitlines()[0]}") from error
        finally:
            transformers.logging.set_verbosity(verbosity)

    @contextmanager
    def _running(self) -> Iterator[VisionLanguageModel]:
        with self._lock:
            try:
                yield self.model
            except torch.OutOfMemoryError as error:
                raise Stopped(
                    f"{self._machine.label} ran out of memory for {self._source}. Free it, lower --judge-set frames=N, "
                    "or choose a smaller judge."
                ) from error

    def load(self) -> None:
        with self._running():
            pass

    def expect(self, requests: Sequence[tuple[Frame, tuple[Choice, ...]]]) -> None:
        if requests:
            self._require_proof(writing=False)
        with self._running() as model:
            self._ahead.work_out(model, requests)

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        if not choices:
            return []
        self._require_proof(writing=False)
        with self._running() as model:
            turns, tokens = zip(*map(model.chat.pose, choices), strict=True)
            each = self._ahead.find(frames, choices) or option_weights(model.next_token(frames, turns), tokens)
        answers = []
        for choice, turn, weights in zip(choices, turns, each, strict=True):
            if not weights.logsumexp(0).isfinite():
                wider = "bfloat16, or float32" if self._machine.dtype == torch.float16 else "float32"
                raise ItemError(f"{self.name} overflowed in {self._machine.dtype}. Use --judge-set dtype={wider}.")
            if (share := float(weights.logsumexp(0).exp())) < LEAST_SHARE:
                self._warn_once(
                    f"{self.name} gave the options of a question under {LEAST_SHARE:.0%} of its probability, so it "
                    "did not mean to answer, and that answer may be noise. The report shows the share of each."
                )
            answers.append(tuple(weights.softmax(0).tolist()))
            received = ", ".join(f"{option} {p:.3f}" for option, p in zip(choice.options, answers[-1], strict=True))
            received += f" (the options had {share:.1%} of the probability)"
            transcript.exchanges.append(Exchange(sent=_shown(frames) + turn.text, received=received))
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
        self._require_proof(writing=True)
        cap, is_fixed = self._options.max_output_tokens, "max_output_tokens" in self._options.model_fields_set
        cap = cap if is_fixed else max(cap, REPLY_MARGIN * transcript.reply_tokens)
        for attempt in range(_ATTEMPTS):
            warmth = temperature or (_RETRY_TEMPERATURE if attempt else 0.0)
            seed = transcript.vote * _ATTEMPTS + attempt
            with self._running() as model:
                reply = model.generate(frames, chat.ChatTurn(text), cap, warmth, seed)
            transcript.exchanges.append(Exchange(sent=_shown(frames) + text, received=reply.strip()))
            cut = (
                f"it was cut off after {cap} tokens. Raise --judge-set max_output_tokens"
                if isinstance(reply, CutOff)
                else ""
            )
            try:
                if cut and transcript.needs_whole_replies:
                    raise ValueError(cut)
                parsed = parse(_without_thinking(reply))
            except ValueError as error:
                problem = cut or str(error)
                cap *= 2 if cut and not is_fixed else 1
            else:
                if cut:
                    self._warn_once(f"A description by {self.name} is used although {cut}.")
                return parsed
        advice = " If it cannot keep to the format, use --protocol choices." if schema else ""
        raise ItemError(f"{self.name} gave no usable reply in {_ATTEMPTS} tries: {problem}.{advice}")

    def download_bytes(self) -> float:
        return 0 if self._files.is_downloaded() else min(self._need / _HEADROOM, 2 * self.parameters)

    def environment(self) -> dict[str, Any]:
        return {
            "device": self._machine.label,
            "dtype": str(self._machine.dtype).removeprefix("torch."),
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
            **{name: version for name in _KERNEL_PACKAGES if (version := installed(name))},
        }

    def close(self) -> None:
        self._model = None
        gc.collect()
        if self._machine.device.type == "cuda":
            torch.cuda.empty_cache()


def _without_thinking(reply: Written) -> Written:
    rest = reply.rpartition("</think>")[2].lstrip()
    answer, skipped = Written(rest.rstrip()), len(reply) - len(rest)
    answer.p_true = {place - skipped: p for place, p in reply.p_true.items()}
    return answer


def _shown(frames: Sequence[Frame]) -> str:
    return "".join("[image] " if frame.time is None else f"[{frame.time:.2f} s] " for frame in frames)
