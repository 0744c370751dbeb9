"""One generator for every diffusers text-to-video pipeline."""

import inspect
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from PIL import ImageOps

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, ItemError, require_extra, unknown
from t2v_eval.generators.base import CHAIN, Clip, ClipRequest, Generator, GeneratorInfo, Workload
from t2v_eval.generators.open_models import machine, preparing
from t2v_eval.generators.open_models.checkpoint import INDEX, Checkpoint, WeightFiles, lora_file
from t2v_eval.generators.open_models.frames import as_pixels
from t2v_eval.generators.open_models.presets import Preset
from t2v_eval.generators.open_models.settings import (
    CALL_NAMES,
    PipelineSettings,
    call_arguments,
    call_defaults,
    check_shape,
    extra_arguments,
    other_defaults,
)
from t2v_eval.generators.open_models.tokens import TokenLimit, forbid_truncation, load_tokenizer, plan_clips
from t2v_eval.generators.open_models.workload import pixels_of, short_frames, workload_of
from t2v_eval.generators.weights import load_strictly
from t2v_eval.hardware import out_of_memory
from t2v_eval.utils import hub, log
from t2v_eval.utils.arguments import read_settings
from t2v_eval.video.writer import write_video

# Rough and on the high side. A job that runs out of memory all the same moves to a leaner placement.
DECODING_BYTES_PER_PIXEL = 1200
_UNSET = dict.fromkeys(("negative_prompt", "flow_shift", "scheduler"))
_REWRITERS = ("enable_prompt_enhancement", "expand_prompts")  # arguments with which a pipeline rewords the prompt
_LIBRARIES = {"diffusers": diffusers, "transformers": transformers}
_NO_LIMIT = 100_000  # tokenizers without a limit report a huge one


class DiffusersGenerator(Generator):
    """Makes clips with a diffusers pipeline. `given` holds the user's settings, under our names."""

    def __init__(self, name: str, preset: Preset, checkpoint: Checkpoint, given: Mapping[str, Any]) -> None:
        self._name, self._preset, self._checkpoint, self._given = name, preset, checkpoint, given
        self._pipeline: Any = None
        self._placed: Any = None  # the pipeline, for text or for a picture, that last had the weights placed
        self.takes_image = bool(preset.image_pipeline)
        self._parameters = inspect.signature(self._pipeline_class().__call__).parameters
        self._is_published = checkpoint.source == preset.model
        defaults = call_defaults(self._parameters) | preset.defaults
        defaults["variant"] = preset.variant if self._is_published else None
        self._extras = extra_arguments(defaults | preset.pinned | dict(given), self._parameters)
        self._settings = read_settings(PipelineSettings, defaults | dict(given), "--set", others=True)
        self._check_settings()
        self._loras = {key: lora_file(spec) for key in ("lora", "lora_2") if (spec := getattr(self._settings, key))}
        if self._loras:
            require_extra("generate", "A LoRA", "peft")
        weights = self._weights_revision()
        self._fit_checkpoint()
        if self._settings.lora_2 and "transformer_2" not in self._parts:
            raise InputError(f"--set lora_2 is for a model with two experts, and {name} has one.")
        loras = {key: hub.revision(file) for key, file in self._loras.items()}
        changes = [
            *loras,
            *(f"{key}={value}" for key in ("cache", "quantize") if (value := getattr(self._settings, key))),
        ]
        self.info = GeneratorInfo(
            name=name,
            settings={"pipeline": preset.pipeline, "weights": weights}
            | self._settings.recorded()
            | other_defaults(self._parameters)
            | self._extras
            | loras,
            assumed=other_defaults(self._parameters) | _UNSET | ({CHAIN: False} if self.takes_image else {}),
            note=f"{name} ran with {', '.join(changes)}, which changes the picture." if changes else "",
        )

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        return plan_clips(prompt, self._limit, self._settings.shots)

    def workload(self) -> Workload:
        download = 0 if self._checkpoint.has_weights() else 2 * sum(self._counts.values())
        return workload_of(self._preset, self._settings, self._counts, download)

    def short_clip(self) -> dict[str, Any]:
        return {"frames": short_frames(self._preset, self._settings)}

    def check(self) -> None:
        if reason := machine.why_cannot_run(self._job, self._machine, self._settings):
            raise InputError(f"{self._name} cannot run here. {reason}")

    def make(self, request: ClipRequest, path: Path) -> Clip:
        started = time.monotonic()
        while (frames := self._frames_if_memory_allows(request)) is None:
            self.close()
            tried = self._placements[0]
            if len(self._placements) == 1:
                raise ItemError(f"Out of memory on {self._machine.device} with {tried}. {out_of_memory.ADVICE}")
            del self._placements[0]
            log.warning("Out of memory with %s. Going on with %s.", tried, self._placements[0])
        write_video(path, as_pixels(frames), self._settings.fps)
        details = {
            "device": self._machine.device,
            "dtype": self._dtype_name("default"),
            **vars(self._placements[0]),
            "compile": self._settings.compile,
            "tokens": self._limit.count(request.text) if self._limit else None,
            "start_only": [name for name, limit in self._summarisers.items() if not limit.fits(request.text)],
            "seconds": round(time.monotonic() - started, 2),
        }
        if any(self.info.settings.get(name) for name in _REWRITERS):
            details["rewriting"] = "on"
        return Clip(sent=request.text, details=details)

    def close(self) -> None:
        self._pipeline = self._placed = None
        out_of_memory.release_memory()

    # Before anything is loaded

    def _pipeline_class(self) -> Any:
        return getattr(diffusers, self._preset.pipeline)

    def _check_settings(self) -> None:
        settings, given = self._settings, self._given
        if not settings.force:
            check_shape(settings, self._preset)
        if settings.cache and not self._preset.cacheable:
            raise InputError(f"--set cache: diffusers has no step cache for {self._name}.")
        if settings.chain is not None and not self.takes_image:
            raise InputError(f"--set chain: {self._name} cannot start a shot from a picture.")
        if settings.scheduler and not (
            settings.scheduler.endswith("Scheduler") and hasattr(diffusers, settings.scheduler)
        ):
            raise unknown(
                "scheduler", settings.scheduler, (name for name in dir(diffusers) if name.endswith("Scheduler"))
            )
        if "lora_scale" in given and not (settings.lora or settings.lora_2):
            raise InputError("--set lora_scale does nothing without --set lora.")
        taken = {name for name, aliases in CALL_NAMES.items() if self._parameters.keys() & aliases}
        if "guider" in inspect.signature(self._pipeline_class()).parameters:
            taken.add("guidance")
        for name in (given.keys() & CALL_NAMES) - taken - {"fps", "cache", "max_tokens"}:
            raise InputError(f"--set {name}: {self._preset.pipeline} has no such setting.")
        true_guidance = (other_defaults(self._parameters) | self._extras).get("true_cfg_scale")
        guidance = settings.guidance if true_guidance is None else true_guidance
        if given.get("negative_prompt") and guidance is not None and guidance <= 1:
            name = "guidance" if true_guidance is None else "true_cfg_scale"
            raise InputError(f"--set negative_prompt does nothing unless --set {name} is above 1.")
        if "true_cfg_scale" in given and (true_guidance or 0) > 1 and settings.negative_prompt is None:
            raise InputError("--set true_cfg_scale does nothing without --set negative_prompt.")
        fixed = None if "max_tokens" in taken else self._preset.defaults.get("max_tokens")
        if fixed and not 0 < (settings.max_tokens or 0) <= fixed:
            raise InputError(f"--set max_tokens: {self._preset.pipeline} always cuts a prompt at {fixed} tokens.")

    def _weights_revision(self) -> str:
        """The checkpoint's revision. If published weights cannot be had, the error adds any hardware shortfall."""
        try:
            return self._checkpoint.revision
        except InputError as error:
            if not self._is_published:
                raise
            access = f" It is gated: accept its terms at https://huggingface.co/{self._preset.model} first."
            message = f"{error}{access if self._preset.gated and 'Accept' not in str(error) else ''}"
            message += " If you have the weights in a folder, pass it as --checkpoint."
            if reason := machine.why_cannot_run(self._job, self._machine, self._settings):
                message += f"\nNor could this machine make the videos. {reason}"
            raise type(error)(message) from error

    def _fit_checkpoint(self) -> None:
        """Check the settings against the checkpoint's small files."""
        index = self._checkpoint.config(INDEX)
        if not self._is_published and index.get("_class_name") != self._preset.pipeline:
            raise InputError(
                f"{self._checkpoint.source} holds a {index.get('_class_name')}, and {self._name} is a "
                f"{self._preset.pipeline}. Pass the folder as --model to run it as what it is."
            )
        shifted = self._settings.flow_shift is not None and "scheduler" in self._parts
        if shifted and self._checkpoint.config("scheduler/scheduler_config.json").get("use_dynamic_shifting"):
            if "flow_shift" in self._given:
                raise InputError(f"--set flow_shift does nothing: {self._name} takes its shift from the clip's size.")
            self._settings = self._settings.model_copy(update={"flow_shift": None})

    @cached_property
    def _parts(self) -> list[str]:
        index = self._checkpoint.config(INDEX)
        return [name for name, kind in index.items() if name[:1] != "_" and isinstance(kind, list) and any(kind)]

    @cached_property
    def _weights(self) -> dict[str, WeightFiles]:
        found = self._checkpoint.weights(self._parts, self._settings.variant)
        for part in self._parts:
            if part not in found and (part == "vae" or part.startswith("text_encoder") or machine.is_denoiser(part)):
                raise InputError(f"{self._checkpoint.source} has no weights in {part}/. Finish the download.")
        return found

    @cached_property
    def _limit(self) -> TokenLimit | None:
        """The prompt's token limit, or None if it is unknown; `forbid_truncation` still prevents a cut then."""
        if self._preset.tokenizer not in self._parts:
            return None
        tokenizer = load_tokenizer(self._checkpoint.part(self._preset.tokenizer))
        if (limit := self._settings.max_tokens or tokenizer.model_max_length) > _NO_LIMIT:
            return None
        found = TokenLimit(tokenizer, limit, self._preset.template_tokens, "max_sequence_length" in self._parameters)
        if not found.fits(negative := self._settings.negative_prompt or ""):
            raise InputError(
                f"The negative prompt takes {found.count(negative)} tokens, and the model reads {limit}. Give a "
                "shorter one with --set negative_prompt."
            )
        return found

    @cached_property
    def _summarisers(self) -> dict[str, TokenLimit]:
        tokenizers = {name: load_tokenizer(self._checkpoint.part(name)) for name in self._preset.summarisers}
        return {name: TokenLimit(tokenizer, tokenizer.model_max_length) for name, tokenizer in tokenizers.items()}

    @cached_property
    def _machine(self) -> machine.Machine:
        return machine.this_machine(self._settings.device)

    @cached_property
    def _placements(self) -> list[machine.Placement]:
        return machine.placements(self._job, self._machine, self._settings)

    @cached_property
    def _counts(self) -> dict[str, int]:
        """The parameters of each part."""
        if self._is_published:
            return {part: int(billions * 1e9) for part, billions in self._preset.billions.items()}
        return {part: self._checkpoint.parameters(files) for part, files in self._weights.items()}

    @cached_property
    def _job(self) -> machine.ClipEstimate:
        settings, preset, counts = self._settings, self._preset, self._counts
        weights: dict[str, float] = {
            part: count * (1 if settings.quantize and machine.is_denoiser(part) else self._dtype(part).itemsize)
            for part, count in counts.items()
        }
        denoiser = max((count for part, count in counts.items() if machine.is_denoiser(part)), default=0)
        pixels = pixels_of(settings)
        tokens = pixels / preset.pixels_per_token
        working = tokens * preset.bytes_per_token * self._dtype("default").itemsize / 2
        flop = 2 * denoiser * tokens * (settings.steps or 50)  # one pass a step and no attention: a lower bound
        return self._sized_job(machine.ClipEstimate(weights, working, pixels * DECODING_BYTES_PER_PIXEL, flop))

    def _sized_job(self, estimate: machine.ClipEstimate) -> machine.ClipEstimate:
        return estimate

    def _dtype_name(self, part: str) -> str:
        """The type that was asked for, widened where the device is slow at it, unless the user insists."""
        name = self._settings.dtype
        slow = self._machine.is_cpu or (name == "bfloat16" and not self._machine.bfloat16)
        if part in self._preset.float32 or (slow and "dtype" not in self._given):
            return "float32"
        return "float16" if name == "bfloat16" and part in self._preset.float16 else name

    def _dtype(self, part: str) -> torch.dtype:
        return getattr(torch, self._dtype_name(part))

    # Making a clip

    def _frames_if_memory_allows(self, request: ClipRequest) -> Any:
        try:
            return self._frames(request)
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory.is_out_of_memory(error):
                raise
            return None

    def _frames(self, request: ClipRequest) -> Any:
        arguments = call_arguments(self._settings, self._parameters) | self._extras
        arguments |= self._text_arguments(request.text)
        if self._pipeline is None:
            pipeline = self._loaded()
            preparing.add_loras(pipeline, self._loras, self._settings.lora_scale)
            preparing.apply_settings(pipeline, self._settings, arguments)
            self._pipeline = pipeline
        pipeline = self._pipeline_for(from_image=request.image is not None)
        if request.image is not None:
            size = (self._settings.width or request.image.width, self._settings.height or request.image.height)
            arguments["image"] = ImageOps.fit(request.image, size)  # the pipeline would stretch it
        preparing.report_steps(pipeline, request.progress)
        # Noise is drawn on the CPU, so that a seed means the same on every device. Some VAEs use the global one.
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            torch.manual_seed(request.seed)
            output = pipeline(**arguments, generator=torch.Generator().manual_seed(request.seed), output_type="np")
        videos = next((output[name] for name in ("frames", "videos", "video") if name in output), None)
        if videos is None:
            raise InputError(f"{self._preset.pipeline} returns no frames. Run it as a plug-in instead.")
        return videos[0] if getattr(videos, "ndim", 5) == 5 else videos

    def _pipeline_for(self, from_image: bool) -> Any:
        """The pipeline that starts from text, or the one that starts from a picture. They share their weights."""
        if self._placed is None or (self._placed is not self._pipeline) != from_image:
            pipeline = preparing.sibling(self._pipeline, self._preset.image_pipeline) if from_image else self._pipeline
            preparing.place(pipeline, self._machine.device, self._placements[0])  # offloading hooks belong to one
            self._placed = pipeline
        return self._placed

    def _text_arguments(self, text: str) -> dict[str, Any]:
        return {"prompt": text}

    def _loaded(self) -> Any:
        folder, models = self._fetched(), {}
        with preparing.as_input_error(f"Cannot load {self._checkpoint.source}"):
            for part, weights in self._weights.items():
                library, name = self._checkpoint.config(INDEX)[part]
                if kind := getattr(_LIBRARIES.get(library), name, None):  # diffusers knows where the others are
                    models[part] = load_strictly(kind, folder / part, self._dtype(part), weights.variant)
            pipeline = self._pipeline_class().from_pretrained(folder, dtype=self._dtype("default"), **models)
        if (tokenizer := getattr(pipeline, self._preset.tokenizer, None)) is not None:
            forbid_truncation(getattr(tokenizer, "tokenizer", tokenizer))  # a processor holds one
        return pipeline

    def _fetched(self) -> Path:
        self.check()
        for library in _LIBRARIES.values():  # their bars would break into the run's
            library.utils.logging.disable_progress_bar()
        return self._checkpoint.fetch(self._parts, self._weights.values())
