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
    check_shape,
    extra_argument_defaults,
    extra_arguments,
    signature_defaults,
    supported_settings,
    with_canonical_names,
)
from t2v_eval.generators.open_models.tokens import TokenLimit, plan_clips
from t2v_eval.hardware import out_of_memory
from t2v_eval.utils import log
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.values import weights_digest
from t2v_eval.video.writer import write_video

_ALWAYS_SUPPORTED = {"fps", "max_tokens", "shots", "force"}


class LoadedPipeline(Generator):
    """A generator that calls a diffusers pipeline which the user has already loaded and placed."""

    def __init__(self, pipeline: Any, options: GeneratorOptions) -> None:
        class_name, given = type(pipeline).__name__, with_canonical_names(options.settings)
        self._pipeline, self._call_parameters = pipeline, inspect.signature(pipeline.__call__).parameters
        if "prompt" not in self._call_parameters or not self._call_parameters.keys() & CALL_NAMES["frames"]:
            raise InputError(f"The model is a {class_name}, which is no text-to-video pipeline. Wrap it in a function.")
        supported = supported_settings(self._call_parameters) | _ALWAYS_SUPPORTED
        unsupported = sorted((given.keys() & PipelineSettings.model_fields) - supported)
        if options.checkpoint:
            unsupported.append("checkpoint")
        if unsupported:
            raise InputError(
                f"{unsupported[0]} does not apply to a loaded {class_name}. Set it up on the pipeline itself."
            )
        matching_presets = [preset for preset in load_presets().values() if preset.pipeline == class_name]
        preset = matching_presets[0] if matching_presets else Preset(class_name, frame_step=1, size_step=1)
        defaults: dict[str, Any] = {
            key: preset.defaults[key] for key in ("fps", "max_tokens") if key in preset.defaults
        }
        defaults |= signature_defaults(self._call_parameters)
        self._extra_arguments = extra_arguments(given, self._call_parameters)
        self._settings = settings = read_settings(PipelineSettings, defaults | given, "--set", others=True)
        if not settings.force:
            check_shape(settings, preset)
        if "fps" not in given:
            log.warning("A loaded pipeline does not say its frame rate, so %g is assumed. Set fps.", settings.fps)
        tokenizer, max_tokens = getattr(pipeline, preset.tokenizer, None), settings.max_tokens
        is_adjustable = "max_sequence_length" in self._call_parameters
        self._token_limit = (
            TokenLimit(tokenizer, max_tokens, preset.template_tokens, is_adjustable)
            if tokenizer and max_tokens
            else None
        )
        recorded = {key: value for key, value in settings.recorded().items() if key in supported}
        state = {"pipeline": class_name, "weights": weights_digest(pipeline), "setup": _setup_hash(pipeline)}
        self.info = GeneratorInfo(
            name=Path(pipeline.name_or_path or class_name).name or class_name,
            settings=state | recorded | extra_argument_defaults(self._call_parameters) | self._extra_arguments,
            assumed=extra_argument_defaults(self._call_parameters),
            note="" if self._token_limit else "The pipeline states no token limit, so a cut prompt goes unseen.",
        )

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the text of each clip, fitted to the pipeline's token limit."""
        return plan_clips(prompt, self._token_limit, self._settings.shots)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Call the pipeline with the request's text and seed, and write its frames to `path`."""
        arguments = call_arguments(self._settings, self._call_parameters) | self._extra_arguments
        try:
            with _seeded(request.seed) as generator:
                output = self._pipeline(prompt=request.text, **arguments, generator=generator, output_type="np")
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory.is_out_of_memory(error):
                raise
            raise ItemError(f"{self.info.name} ran out of memory. Offload it, or make smaller clips.") from None
        videos = output[0]
        write_video(path, as_pixels(videos[0] if getattr(videos, "ndim", 5) == 5 else videos), self._settings.fps)
        return Clip(
            sent=request.text, details={"tokens": self._token_limit.count(request.text)} if self._token_limit else {}
        )


@contextmanager
def _seeded(seed: int) -> Iterator[torch.Generator]:
    """Seed torch's global CPU generator for the block and restore it afterwards, and yield a seeded generator.

    Noise is drawn on the CPU, as for a preset. Some VAEs draw from the global generator.
    """
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        yield torch.Generator().manual_seed(seed)


def _setup_hash(pipeline: Any) -> str:
    """Hash what changes the videos besides the weights: the scheduler, and the strength of each LoRA in use."""
    scheduler = getattr(pipeline, "scheduler", None)
    config = {key: value for key, value in getattr(scheduler, "config", {}).items() if not key.startswith("_")}
    loras = []
    for component in pipeline.components.values():
        if isinstance(component, torch.nn.Module):
            for layer in component.modules():
                if hasattr(layer, "lora_A"):
                    loras.append((layer.scaling, layer.active_adapters, layer.disable_adapters))
    return digest(type(scheduler).__name__, repr(sorted(config.items())), repr(loras))[:12]
