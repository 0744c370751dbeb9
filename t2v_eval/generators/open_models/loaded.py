"""A diffusers pipeline that the user has loaded. It is called as it is: nothing is moved, cast or changed."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from t2v_eval.core import Prompt, digest
from t2v_eval.errors import InputError, ItemError
from t2v_eval.generators.base import Clip, ClipRequest, Generator, GeneratorInfo, GeneratorOptions
from t2v_eval.generators.open_models.frames import as_pixels
from t2v_eval.generators.open_models.presets import Preset, load_presets
from t2v_eval.generators.open_models.settings import (
    CALL_NAMES,
    PipelineSettings,
    call_arguments,
    call_defaults,
    check_shape,
    extra_arguments,
    other_defaults,
    with_own_names,
)
from t2v_eval.generators.open_models.tokens import TokenLimit, plan_clips
from t2v_eval.hardware import out_of_memory
from t2v_eval.utils import log
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.values import weights_digest
from t2v_eval.video.writer import write_video

_ALWAYS_TAKEN = {"fps", "max_tokens", "shots", "force"}


class LoadedPipeline(Generator):
    def __init__(self, pipeline: Any, options: GeneratorOptions) -> None:
        kind, given = type(pipeline).__name__, with_own_names(options.settings)
        self._pipeline, self._parameters = pipeline, inspect.signature(pipeline.__call__).parameters
        if "prompt" not in self._parameters or not self._parameters.keys() & CALL_NAMES["frames"]:
            raise InputError(f"The model is a {kind}, which is no text-to-video pipeline. Wrap it in a function.")
        taken = {name for name, aliases in CALL_NAMES.items() if self._parameters.keys() & aliases} | _ALWAYS_TAKEN
        for name in [
            *(given.keys() & PipelineSettings.model_fields) - taken,
            *(["checkpoint"] if options.checkpoint else []),
        ]:
            raise InputError(f"{name} does not apply to a loaded {kind}. Set it up on the pipeline itself.")
        alike = [one for one in load_presets().values() if one.pipeline == kind]
        preset = alike[0] if alike else Preset(kind, frame_step=1, size_step=1)
        defaults: dict[str, Any] = {
            key: preset.defaults[key] for key in ("fps", "max_tokens") if key in preset.defaults
        }
        defaults |= call_defaults(self._parameters)
        self._extras = extra_arguments(given, self._parameters)
        self._settings = settings = read_settings(PipelineSettings, defaults | given, "--set", others=True)
        if not settings.force:
            check_shape(settings, preset)
        if "fps" not in given:
            log.warning("A loaded pipeline does not say its frame rate, so %g is assumed. Set fps.", settings.fps)
        tokenizer, most = getattr(pipeline, preset.tokenizer, None), settings.max_tokens
        movable = "max_sequence_length" in self._parameters
        self._limit = TokenLimit(tokenizer, most, preset.template_tokens, movable) if tokenizer and most else None
        recorded = {key: value for key, value in settings.recorded().items() if key in taken}
        state = {"pipeline": kind, "weights": weights_digest(pipeline), "setup": _setup(pipeline)}
        self.info = GeneratorInfo(
            name=Path(pipeline.name_or_path or kind).name or kind,
            settings=state | recorded | other_defaults(self._parameters) | self._extras,
            assumed=other_defaults(self._parameters),
            note="" if self._limit else "The pipeline states no token limit, so a cut prompt goes unseen.",
        )

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        return plan_clips(prompt, self._limit, self._settings.shots)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        arguments = call_arguments(self._settings, self._parameters) | self._extras
        try:
            with _seeded(request.seed) as generator:
                output = self._pipeline(prompt=request.text, **arguments, generator=generator, output_type="np")
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory.is_out_of_memory(error):
                raise
            raise ItemError(f"{self.info.name} ran out of memory. Offload it, or make smaller clips.") from None
        videos = output[0]
        write_video(path, as_pixels(videos[0] if getattr(videos, "ndim", 5) == 5 else videos), self._settings.fps)
        return Clip(sent=request.text, details={"tokens": self._limit.count(request.text)} if self._limit else {})


@contextmanager
def _seeded(seed: int) -> Iterator[torch.Generator]:
    """Noise is drawn on the CPU, as for a preset. Some VAEs use the global generator, which is put back after."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        yield torch.Generator().manual_seed(seed)


def _setup(pipeline: Any) -> str:
    """A hash of what changes the videos but no weight: the scheduler, and the strength of each LoRA in use."""
    scheduler = getattr(pipeline, "scheduler", None)
    config = {key: value for key, value in getattr(scheduler, "config", {}).items() if not key.startswith("_")}
    models = (one for one in pipeline.components.values() if isinstance(one, torch.nn.Module))
    layers = (layer for model in models for layer in model.modules() if hasattr(layer, "lora_A"))
    loras = [(one.scaling, one.active_adapters, one.disable_adapters) for one in layers]
    return digest(type(scheduler).__name__, repr(sorted(config.items())), repr(loras))[:12]
