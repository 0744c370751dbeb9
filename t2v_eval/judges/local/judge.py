"""The judge: probabilities read from a local model's logits."""

import gc
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from t2v_eval.core.verdict import Exchange
from t2v_eval.errors import InputError, ItemError, Stopped
from t2v_eval.judges.base import Choice, Judge, Parsed, Transcript
from t2v_eval.judges.local import chat
from t2v_eval.judges.local.machine import GB, Machine
from t2v_eval.judges.local.model import Model
from t2v_eval.judges.local.settings import Settings
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.utils import hub, log
from t2v_eval.video.frame import Frame

_SMALL = 3 * 10**9  # parameters
_HEADROOM = 1.1  # memory needed, over the weights alone
_ATTEMPTS = 3
_RETRY_TEMPERATURE = 0.7  # greedy decoding would only repeat the unusable reply


class LocalJudge(Judge):
    def __init__(self, model: str, machine: Machine, settings: Settings) -> None:
        folder = Path(model).expanduser()
        if folder.exists() and not (folder / "config.json").is_file():
            raise InputError(f"{model} holds no config.json. Name the folder that `save_pretrained` wrote.")
        self.name = f"hf:{model}"
        self.revision = hub.revision(model)
        self.settings = {
            "chat": chat.VERSION,
            **settings.model_dump(include={"dtype", "max_tokens"}, exclude_defaults=True),
        }
        self._source = str(folder) if folder.exists() else model
        self._machine = machine
        self._options = settings
        self._model: Model | None = None
        self._lock = threading.Lock()
        architecture, self._parameters = self._read_config()
        self.profile = PROFILES.get(f"{architecture}:{self._parameters}", PROFILES["local"])
        if self._parameters < _SMALL:
            self.note = (
                f"This is a small judge ({self._parameters / 1e9:.1f}B parameters), good for a first look. For numbers "
                "to publish, use a larger or hosted one, and measure it with the audit command."
            )

    def _read_config(self) -> tuple[str, int]:
        """The architecture and the number of parameters."""
        with self._loading():
            config = AutoConfig.from_pretrained(self._source, revision=self.revision, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or config.is_encoder_decoder:
            raise InputError(
                f"{self._source} is a {config.model_type} model, but a judge must chat about images, "
                "as Qwen3-VL, LLaVA-OneVision and SmolVLM2 do."
            )
        with torch.device("meta"):
            return config.model_type, int(AutoModelForImageTextToText.from_config(config).num_parameters())

    @property
    def _need(self) -> float:
        return float(self._parameters * self._machine.dtype.itemsize * _HEADROOM)

    def check(self) -> None:
        if self._need > self._machine.pooled:
            raise InputError(
                f"{self._source} needs about {self._need / GB:.0f} GB, and {self._machine.label} has "
                f"{self._machine.pooled / GB:.0f} GB. Use --judge auto, or serve it elsewhere and use openai:MODEL."
            )

    @property
    def model(self) -> Model:
        """The weights, loaded on first use."""
        if self._model is None:
            self.check()
            log.info("Loading %s on %s", self._source, self._machine.label)
            with self._loading():
                processor = AutoProcessor.from_pretrained(
                    self._source, revision=self.revision, trust_remote_code=False, local_files_only=self._downloaded()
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
                )
            if missing := sorted(report["missing_keys"]):  # transformers would fill them in at random
                raise InputError(f"{self._source} lacks {len(missing)} weights, such as {missing[0]}. Fetch it again.")
            self._model = Model(network, processor, self._options)
        return self._model

    def _downloaded(self) -> bool:
        """Whether the weights are here. The processor then is too, which saves a dozen requests to the hub."""
        names = ("model.safetensors", "model.safetensors.index.json")
        return Path(self._source).is_dir() or any(
            isinstance(try_to_load_from_cache(self._source, name, revision=self.revision), str) for name in names
        )

    @contextmanager
    def _loading(self) -> Iterator[None]:
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()
        try:
            with hub.fetching(self._source):
                yield
        except InputError:
            raise
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(f"Cannot load the judge {self._source}: {str(error).strip().splitlines()[0]}") from error
        finally:
            transformers.logging.set_verbosity(verbosity)

    @contextmanager
    def _running(self) -> Iterator[Model]:
        with self._lock:
            try:
                yield self.model
            except torch.OutOfMemoryError as error:
                raise Stopped(
                    f"{self._machine.label} ran out of memory for {self._source}. Free it, lower --judge-set batch=N "
                    "or frames=N, or choose a smaller judge."
                ) from error

    def choose(
        self, frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript
    ) -> list[tuple[float, ...]]:
        if not choices:
            return []
        with self._running() as model:
            turns, tokens = zip(*map(model.chat.pose, choices), strict=True)
            scores = model.next_token(frames, turns)
        answers = []
        for choice, turn, options, row in zip(choices, turns, tokens, scores, strict=True):
            weights = torch.stack([row[option].logsumexp(0) for option in options]).double()
            if not weights.logsumexp(0).isfinite():
                raise ItemError(f"{self.name} overflowed in {self._machine.dtype}. Use --judge-set dtype=float32.")
            answers.append(tuple(weights.softmax(0).tolist()))
            received = ", ".join(f"{option} {p:.3f}" for option, p in zip(choice.options, answers[-1], strict=True))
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
        for attempt in range(_ATTEMPTS):
            warmth = temperature or (_RETRY_TEMPERATURE if attempt else 0.0)
            seed = transcript.vote * _ATTEMPTS + attempt
            with self._running() as model:
                reply = model.generate(frames, chat.Turn(text), self._options.max_tokens, warmth, seed).strip()
            transcript.exchanges.append(Exchange(sent=_shown(frames) + text, received=reply))
            try:
                return parse(reply)
            except ValueError as error:
                problem = error
        raise ItemError(f"{self.name} gave no usable reply in {_ATTEMPTS} tries: {problem}")

    def environment(self) -> dict[str, Any]:
        return {
            "device": self._machine.label,
            "dtype": str(self._machine.dtype).removeprefix("torch."),
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
        }

    def close(self) -> None:
        self._model = None
        gc.collect()
        if self._machine.device.type == "cuda":
            torch.cuda.empty_cache()


def _shown(frames: Sequence[Frame]) -> str:
    return "".join("[image] " if frame.time is None else f"[{frame.time:.2f} s] " for frame in frames)
